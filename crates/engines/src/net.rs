//! The net as a player.

use std::path::Path;
use std::sync::Arc;

use inarow_game::spec::Spec;
use inarow_game::{Cell, Position, Rules};
use inarow_net::{FloatNet, Int8Net, Model, Network};
use inarow_search::{Cached, EvalError, Evaluator, Selection, Settings};
use inarow_support::{Error, Result, files};

use crate::registry::MS;
use crate::searcher::Effort;
use crate::{Blueprint, Kind, OptionInfo, Searcher, shipped};

/// Makes one evaluator for each thread.
pub type NetSource = Arc<dyn Fn() -> Box<dyn Evaluator + Send> + Send + Sync>;

/// Opens a TorchScript file for a game.
pub type ModelLoader = fn(&Path, Rules) -> Result<NetSource>;

pub(crate) fn refuse_torchscript(path: &Path, _: Rules) -> Result<NetSource> {
    Err(Error::in_file(path, "a TorchScript model needs libtorch, and this build is without it"))
}

/// A network as an `Evaluator`.
#[derive(Clone)]
pub struct NetEvaluator<N>(pub N);

impl<N: Network> Evaluator for NetEvaluator<N> {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        Ok(self.0.evaluate(at, moves, logits).value())
    }
}

/// Reads a model file, or the model of a run folder, and its fingerprint.
pub fn read_model(path: &Path) -> Result<(Model, String)> {
    let path = if path.is_dir() { &path.join("model.safetensors") } else { path };
    let bytes = files::read(path, Model::LARGEST_FILE_MB)?;
    let model = Model::from_bytes(&bytes).map_err(|cause| Error::in_file(path, cause))?;
    Ok((model, files::fingerprint(&bytes)))
}

pub(crate) const MODEL: OptionInfo =
    OptionInfo("model", "the shipped one", "a model file, a run folder, or a TorchScript .pt file");

/// What a `net` engine searches with, for a caller that runs the searches itself.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NetSearch {
    pub model: Model,
    pub settings: Settings,
    pub simulations: u32,
}

/// The evaluator that `model=` and `precision=` name, its fingerprint, and the model if it is ours.
pub(crate) fn source(
    spec: &Spec,
    rules: Rules,
    loader: ModelLoader,
) -> Result<(NetSource, String, Option<Model>)> {
    fn boxed<N: Network + Clone + Send + Sync + 'static>(net: N) -> NetSource {
        Arc::new(move || Box::new(NetEvaluator(net.clone())))
    }
    let in_floats = spec.choice("precision", &[("int8", false), ("f32", true)])?.unwrap_or(false);
    let (model, fingerprint) = match spec.text(MODEL.0).map(Path::new) {
        Some(path) if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pt")) => {
            let fingerprint = files::fingerprint_file(path)?;
            return Ok((loader(path, rules)?, fingerprint, None));
        }
        Some(path) => {
            let (model, fingerprint) = read_model(path)?;
            model.check_plays(rules).map_err(|cause| Error::in_file(path, cause))?;
            (model, fingerprint)
        }
        None => shipped::model(rules)?,
    };
    Ok((
        if in_floats { boxed(FloatNet::new(&model)) } else { boxed(Int8Net::new(&model)) },
        fingerprint,
        Some(model),
    ))
}

fn settings(spec: &Spec) -> Result<Settings> {
    fn set<T>(setting: &mut T, given: Option<T>) {
        given.into_iter().for_each(|value| *setting = value);
    }
    let mut settings = Settings::default();
    (settings.softness, settings.optimism) = (1.5, 8.0);
    let searches = [("puct", Selection::Puct), ("gumbel", Selection::Gumbel)];
    set(&mut settings.selection, spec.choice("search", &searches)?);
    set(&mut settings.exploration, spec.number("exploration", 0.0..=100.0)?);
    set(&mut settings.first_play_reduction, spec.number("first_play", 0.0..=10.0)?);
    set(&mut settings.softness, spec.number("softness", 0.1..=10.0)?);
    set(&mut settings.children, spec.number("children", 1..=1000)?);
    set(&mut settings.noise, spec.number("noise", 0.0..=1.0)?);
    set(&mut settings.dirichlet_total, spec.number("dirichlet", 0.01..=1000.0)?);
    set(&mut settings.considered, spec.number("considered", 2..=1000)?);
    set(&mut settings.value_scale, spec.number("value_scale", 0.0..=100.0)?);
    set(&mut settings.tactics, spec.flag("tactics")?);
    set(&mut settings.fours, spec.number("fours", 0..=1_000_000)?);
    set(&mut settings.graph, spec.flag("graph")?);
    set(&mut settings.optimism, spec.number("optimism", 0.0..=1000.0)?);
    set(&mut settings.reuse_tree, spec.flag("reuse")?);
    Ok(settings)
}

pub(crate) fn kind(loader: ModelLoader) -> Kind {
    let options = [
        MODEL,
        OptionInfo("sims", "400 without a clock", "simulations a move; 0 is the bare policy"),
        MS,
        OptionInfo("search", "puct", "puct, or gumbel for sequential halving at the root"),
        OptionInfo(
            "noise",
            "0",
            "puct: the share of Dirichlet noise; gumbel: the scale of its noise",
        ),
        OptionInfo(
            "temperature",
            "0",
            "draws the move from the search policy to this inverse power",
        ),
        OptionInfo("exploration", "1.5", "PUCT's constant"),
        OptionInfo("first_play", "0.3", "how much worse an unvisited move is taken to be"),
        OptionInfo(
            "softness",
            "1.5",
            "divides the policy's logits; above 1, more moves get a look",
        ),
        OptionInfo("children", "20", "moves kept below the root"),
        OptionInfo("dirichlet", "10", "the Dirichlet concentration, summed over the moves"),
        OptionInfo("considered", "16", "gumbel: root moves that enter sequential halving"),
        OptionInfo("value_scale", "0.5", "gumbel: the weight of values against logits"),
        OptionInfo("tactics", "true", "settle wins in one and forced blocks without the net"),
        OptionInfo("fours", "50", "with tactics: nodes at each leaf for a win by fours"),
        OptionInfo("graph", "true", "search positions reached by different move orders as one"),
        OptionInfo("optimism", "8", "with graph: how much less worse moves count in a value"),
        OptionInfo("reuse", "true", "keep the tree between moves"),
        OptionInfo("threads", "1", "threads for one search; above 1, its moves do not repeat"),
        OptionInfo("cache", "16", "megabytes of evaluation cache for each thread"),
        OptionInfo("precision", "int8", "int8, or f32 for the slow reference"),
    ];
    Kind::new("net", "the policy/value net with MCTS", &options, move |spec, rules| {
        let (settings, effort) = (settings(spec)?, Effort::from_spec(spec)?);
        let cache_bytes = spec.number("cache", 0..=2048usize)?.unwrap_or(16) << 20;
        let threads = spec.number("threads", 1..=64)?.unwrap_or(1);
        let (source, fingerprint, model) = source(spec, rules, loader)?;
        let search = model.zip(effort.plain_simulations()).map(|(model, simulations)| NetSearch {
            model,
            settings: settings.clone(),
            simulations,
        });
        let build = move || {
            let evaluators = (0..threads).map(|_| Cached::new(source(), cache_bytes));
            Searcher::with_effort(evaluators.collect(), settings.clone(), effort)
        };
        Ok(Blueprint::new(build).with_fingerprint(fingerprint).with_net_search(search))
    })
}
