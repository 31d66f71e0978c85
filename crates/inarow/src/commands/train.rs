use std::path::PathBuf;

use clap::Args;
use inarow_base::Result;

#[derive(Args)]
#[cfg_attr(not(feature = "torch"), allow(dead_code))]
pub struct Arguments {
    /// Dataset folders or shards, all of one game
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    data: Vec<PathBuf>,

    /// The model to write; metrics and the checkpoint go into NAME.train beside it
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,

    /// A TOML file of settings; flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// A model to fine-tune, or a game's name for its shipped one; it may be for another board size,
    /// decides the net's shape, and makes the default rates smaller
    #[arg(long, value_name = "MODEL")]
    init: Option<PathBuf>,

    /// Passes over the data; a larger number later extends the training [default: 5]
    #[arg(long, value_name = "N")]
    epochs: Option<String>,

    /// The kind of net: lines or plain [default: lines]
    #[arg(long, value_name = "NAME")]
    kind: Option<String>,

    /// Residual blocks [default: 4]
    #[arg(long, value_name = "N")]
    blocks: Option<String>,

    /// Channels, a multiple of 16 [default: 32]
    #[arg(long, value_name = "N")]
    channels: Option<String>,

    /// muon or adamw [default: muon]
    #[arg(long, value_name = "NAME")]
    optimizer: Option<String>,

    /// AdamW's rate; Muon's is train.muon_rate [default: 0.006]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<String>,

    /// Positions a step [default: 256]
    #[arg(long, value_name = "N")]
    batch: Option<String>,

    /// The share of games held out [default: 0.05]
    #[arg(long, value_name = "SHARE")]
    validation: Option<String>,

    /// Stops after this many epochs without a better validation loss; 0 never does [default: 3]
    #[arg(long, value_name = "N")]
    patience: Option<String>,

    /// The most megabytes of positions in memory at once [default: 256]
    #[arg(long, value_name = "MB")]
    memory_mb: Option<String>,

    /// Decides the first weights and the order of the data [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<String>,

    /// Changes any setting, such as train.weight_decay=0.1
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Leaves out shards that cannot be read, and names them
    #[arg(long)]
    skip_damaged: bool,
    /// Where to train
    #[arg(long, value_enum, default_value = "cpu")]
    device: super::device::DeviceName,
}

#[cfg(not(feature = "torch"))]
impl Arguments {
    pub fn run(self) -> Result<()> {
        super::arguments::needs_libtorch("train")
    }
}

#[cfg(feature = "torch")]
impl Arguments {
    /// The flags as `KEY=VALUE`.
    fn overrides(&self) -> Vec<String> {
        let flags = [
            ("epochs", &self.epochs),
            ("net.kind", &self.kind),
            ("net.blocks", &self.blocks),
            ("net.channels", &self.channels),
            ("train.optimizer", &self.optimizer),
            ("train.learning_rate", &self.learning_rate),
            ("train.batch", &self.batch),
            ("validation", &self.validation),
            ("patience", &self.patience),
            ("memory_mb", &self.memory_mb),
            ("seed", &self.seed),
        ];
        let given =
            flags.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?)));
        given.chain(self.set.iter().cloned()).collect()
    }

    pub fn run(self) -> Result<()> {
        use inarow_base::Error;
        use inarow_base::text::grouped;
        use inarow_zero::epochs::{Event, Job};

        use crate::console;
        use crate::ctrl_c::CANCEL;

        let mut settings = Job::settings(&self.out, self.init.is_some())?;
        inarow_data::store::read::settings(
            &mut settings,
            self.config.as_deref(),
            &self.overrides(),
        )?;
        let dataset = inarow_data::Dataset::open(&self.data)?.cancelled_by(&CANCEL);
        let backend = inarow_torch::BuiltIn(self.device.find()?);
        let init = Job::init_named(self.init.as_deref(), &self.out)?;
        let mut job = Job::open(&dataset, &settings, init, &self.out, &backend, |damage| {
            if !self.skip_damaged {
                return Err(Error::failed(format!("{damage}; --skip-damaged trains without it")));
            }
            console::note(&format!("warning: skipped {damage}"));
            Ok(())
        })?;
        let (training, validation) = job.positions();
        console::note(&format!(
            "{} positions to train on, and {} held out.",
            grouped(training),
            grouped(validation)
        ));
        if job.is_finished() {
            console::note("This training is finished. A larger --epochs or --patience extends it.");
        } else if job.steps() > 0 {
            console::note(&format!("Going on from step {}.", job.steps()));
        }
        let bar = console::bar(0, "samples");
        job.run(&CANCEL, |event| match event {
            Event::Samples(done, planned) => {
                bar.set_length(planned);
                bar.set_position(done);
            }
            Event::Epoch(epoch) => bar.suspend(|| console::note(&epoch.to_string())),
            _ => {}
        })?;
        bar.finish_and_clear();
        if job.ran_out_of_patience() {
            console::note("Stopped early: the validation loss no longer falls.");
        }
        let kept = job.epochs().iter().rfind(|epoch| epoch.kept).map_or(0, |epoch| epoch.number);
        if let Some(losses) = job.init_validation().filter(|_| validation > 0) {
            console::note(&format!("Held out, before this training: {losses}"));
            if kept == 0 {
                console::note("No epoch did better, so the model is that of --init.");
            }
        }
        let metrics = Job::folder_of(&self.out).join("metrics.csv");
        console::print(&format!(
            "Model:   {} (epoch {kept})\nMetrics: {}\n",
            self.out.display(),
            metrics.display()
        ))
    }
}
