use std::env::consts::{ARCH, OS};

use clap::Args;
use inarow_base::Result;
use inarow_base::text::table::Table;
use inarow_net::CpuPath;

use crate::console::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// How to print the findings
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// What was looked at, what was found, and what to do about it.
type Finding = (&'static str, String, Option<String>);

fn cpu() -> Finding {
    let chosen = CpuPath::chosen();
    let paths = CpuPath::available();
    let names: Vec<_> = paths.iter().map(CpuPath::to_string).collect();
    let advice = match CpuPath::from_environment() {
        Err(cause) => Some(format!("{cause}; unset it")),
        Ok(_) if chosen != paths[0] => Some(format!(
            "unset {} to use {}, which is faster and gives the same results",
            CpuPath::VARIABLE,
            paths[0]
        )),
        Ok(_) => (paths.len() == 1).then(|| {
            "the fast kernels need AVX2 or NEON, so self-play will be several times slower here"
                .to_owned()
        }),
    };
    ("cpu path", format!("{chosen} (this CPU has {})", names.join(", ")), advice)
}

fn threads() -> Finding {
    let used = rayon::current_num_threads();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let advice = (used != cores)
        .then(|| format!("leave out --threads and unset RAYON_NUM_THREADS to use {cores}"));
    ("threads", format!("{used} on {cores} cores"), advice)
}

#[cfg(not(feature = "torch"))]
fn libtorch() -> Vec<Finding> {
    let advice = "run, sweep, train, batched self-play and .pt models need the full archive, or a build with the default features";
    vec![
        ("libtorch", "not in this build".to_owned(), Some(advice.to_owned())),
        ("cuda", "not in this build".to_owned(), None),
    ]
}

#[cfg(feature = "torch")]
fn libtorch() -> Vec<Finding> {
    use inarow_torch::{Device, LIBTORCH_VERSION};

    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let loaded = maps
        .lines()
        .filter_map(|line| Some(std::path::Path::new(&line[line.find('/')?..])))
        .find(|path| path.ends_with("libtorch_cpu.so"));
    let version = loaded.and_then(|path| {
        let text = std::fs::read_to_string(
            path.ancestors().nth(2)?.join("share/cmake/Torch/TorchConfigVersion.cmake"),
        )
        .ok()?;
        Some(text.split_once("set(PACKAGE_VERSION \"")?.1.split(['"', '+']).next()?.to_owned())
    });
    let mismatch = version.filter(|version| version != LIBTORCH_VERSION);
    let place = loaded.map(|path| format!(", loaded from {}", path.display())).unwrap_or_default();
    let advice = mismatch.map(|version| format!("that is libtorch {version}; unset LIBTORCH and LD_PRELOAD, run `cargo xtask setup`, and build again"));
    let mut findings = vec![("libtorch", format!("built for {LIBTORCH_VERSION}{place}"), advice)];
    let has_driver = std::path::Path::new("/proc/driver/nvidia").exists();
    findings.push(match Device::cuda() {
        Ok(_) => ("cuda", "available; use --device cuda".to_owned(), None),
        Err(cause) if has_driver => (
            "cuda",
            "not available, though there is an NVIDIA driver".to_owned(),
            Some(cause.to_string()),
        ),
        Err(_) => ("cuda", "not available, and no NVIDIA driver was found".to_owned(), None),
    });
    for device in [Device::CPU].into_iter().chain(Device::cuda()) {
        findings.push(match try_training(device) {
            Ok(()) => ("training", format!("works on {device}"), None),
            Err(cause) => (
                "training",
                format!("fails on {device}"),
                Some(format!("{cause}; try --set train.precision=f32")),
            ),
        });
    }
    findings
}

/// Learns one game by heart, which must lower the loss.
#[cfg(feature = "torch")]
fn try_training(device: inarow_torch::Device) -> Result<()> {
    use inarow::train::{Learner, ReplayBuffer, Settings};

    let rules = inarow_game::Rules::TICTACTOE;
    let mut buffer = ReplayBuffer::default();
    let mut settings = Settings::default();
    settings.batch = 16;
    let mut table = inarow::registry().prepare("table", rules)?.build();
    buffer.add(
        &inarow_zero::selfplay::play(
            &inarow_zero::selfplay::Recipe::new(rules),
            table.as_mut(),
            0,
        )?,
        0.0,
    );
    let mut learner = Learner::new(rules, Default::default(), &settings, 0)?;
    learner.move_to(device);
    let before = learner.validate(&buffer).policy();
    let rng = &mut inarow::stream("doctor", &[]);
    (0..30).try_for_each(|_| learner.step_on_sample(&[&buffer], 0.0, rng).map(drop))?;
    (learner.validate(&buffer).policy() < before)
        .then_some(())
        .ok_or_else(|| inarow_base::Error::failed("the loss does not fall"))
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let program = ("inarow", format!("{} for {OS} on {ARCH}", env!("CARGO_PKG_VERSION")), None);
        let mut table = Table::new(["check", "found", "advice"]);
        let mut text = String::new();
        for (check, found, advice) in [program, cpu(), threads()].into_iter().chain(libtorch()) {
            text += &format!("{check:9} {found}\n");
            text.extend(advice.as_ref().map(|advice| format!("{:9} -> {advice}\n", "")));
            table.push([check.to_owned(), found, advice.unwrap_or_default()]);
        }
        if self.format == Format::Table {
            console::print(&text)
        } else {
            console::print_table(&table, self.format)
        }
    }
}
