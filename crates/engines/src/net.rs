//! The net as a player.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use inarow_base::settings::{Section, Unused, leaves, with_options};
use inarow_base::spec::Spec;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_net::Int8Net;
use inarow_search::{Batching, Cached, Evaluators, Settings};

use crate::blueprint::{Blueprint, FixedSearch, NetSearch};
use crate::kind::{Kind, MS, OptionInfo};
use crate::models::{LoadedModel, MODEL, Models, Weights, evaluators_of};
use crate::proving::LEAST_TO_PROVE;
use crate::searcher::{Effort, Searcher, TREE, tree_bytes};
use crate::{revisions, shipped};

pub const DEFAULT_CACHE_MB: usize = 16;
const USUAL_PROVING_SHARE: f64 = 0.05;

const BEFORE_THE_SEARCH_OPTIONS: [OptionInfo; 4] = [
    MODEL,
    OptionInfo("sims", "400 without a clock", "simulations a move; 0 is the bare policy"),
    MS,
    OptionInfo("temperature", "0", "draws the move from the search policy to this inverse power"),
];

const AFTER_THE_SEARCH_OPTIONS: [OptionInfo; 5] = [
    OptionInfo(
        "prove",
        "0.05 at five in a row, else 0",
        "the share of a move's effort for proving a win by threats, from 100 simulations up",
    ),
    TREE,
    OptionInfo("threads", "1", "threads for one search; above 1, its moves do not repeat"),
    OptionInfo("cache", "16", "megabytes of evaluation cache for each thread"),
    OptionInfo("precision", "int8", "int8, or f32 for the slow reference"),
];

/// Each setting's key, and its value as it is typed.
fn as_options(settings: &Settings) -> impl Iterator<Item = (String, String)> {
    let typed = |json: String| json.trim_matches('"').trim_end_matches(".0").to_owned();
    leaves(settings).into_iter().map(move |(key, value)| (key, typed(value.to_string())))
}

/// An option for each declared setting of the search.
fn search_options() -> impl Iterator<Item = OptionInfo> {
    static TEXTS: LazyLock<Vec<[String; 3]>> = LazyLock::new(|| {
        let declarations = Settings::declarations();
        let describe = |(key, default): (String, String)| {
            let declaration = declarations.iter().find(|declaration| declaration.key == key)?;
            Some([key, default, declaration.help.replace('`', "")])
        };
        as_options(&Settings::default()).filter_map(describe).collect()
    });
    TEXTS.iter().map(|[key, default, help]| OptionInfo(key, default, help))
}

/// How a `net` engine searches, whatever its model is.
#[derive(Clone)]
struct NetOptions {
    settings: Settings,
    effort: Effort,
    cache_mb: usize,
    threads: usize,
}

impl NetOptions {
    fn of(search: FixedSearch, cache_mb: usize) -> NetOptions {
        let effort = Effort::simulations(search.simulations);
        NetOptions { settings: search.settings, effort, cache_mb, threads: 1 }
    }

    fn unused(&self) -> Vec<Unused> {
        let simulations = self.effort.simulations.unwrap_or(u32::MAX);
        let mut of_the_search: Vec<_> = search_options().map(|option| option.0).collect();
        of_the_search.extend(["ms", "tree", "threads"]);
        [
            Unused::unless(simulations > 0, &of_the_search, "with sims=0 there is no search"),
            Unused::unless(simulations >= LEAST_TO_PROVE, &["prove"], "it needs 100 sims"),
            self.settings.unused(),
        ]
        .concat()
    }

    fn resolved(&self) -> Spec {
        let mut spec = Spec::new("net");
        if let Some(simulations) = self.effort.simulations {
            spec.set("sims", &simulations.to_string());
        }
        spec.set("temperature", &self.effort.temperature.to_string());
        as_options(&self.settings).for_each(|(key, value)| spec.set(&key, &value));
        spec.set("prove", &self.effort.proving.to_string());
        spec.set("tree", &(self.settings.tree_bytes >> 20).to_string());
        spec.set("threads", &self.threads.to_string());
        let unused = self.unused();
        spec.retain(|key| Unused::reason_for(key, &unused).is_none());
        spec
    }

    fn over(&self, evaluators: Evaluators) -> Blueprint {
        let NetOptions { settings, effort, cache_mb, threads } = self.clone();
        let net = evaluators.clone();
        let mut blueprint = Blueprint::new(move || {
            let cached = (0..threads).map(|_| Cached::new(evaluators(), cache_mb << 20));
            Searcher::with_effort(cached.collect(), settings.clone(), effort)
        });
        blueprint.revision = revisions::NET;
        blueprint.evaluators = Some(net);
        blueprint.fixed_search = effort
            .fixed_simulations()
            .map(|simulations| FixedSearch { settings: self.settings.clone(), simulations });
        blueprint.resolved_as(self.resolved()).with_unused(self.unused())
    }

    fn over_both(&self, evaluators: Evaluators, batching: Batching) -> Blueprint {
        // There are many games then, and each has a cache.
        let cache_mb = self.cache_mb.div_ceil(DEFAULT_CACHE_MB);
        let batched = NetOptions { cache_mb, ..self.clone() }.over(batching.evaluators);
        self.over(evaluators).batched_as(batched, batching.games_at_once)
    }
}

/// The `net` engine over any evaluators. With no simulations it plays their bare policy.
pub fn net_engine(evaluators: Evaluators, search: FixedSearch, cache_mb: usize) -> Blueprint {
    NetOptions::of(search, cache_mb).over(evaluators)
}

/// The same with a `time` for each move, in place of a count.
pub fn timed_net_engine(
    evaluators: Evaluators,
    settings: Settings,
    time: Duration,
    cache_mb: usize,
) -> Blueprint {
    let options = NetOptions { settings, effort: Effort::time(time), cache_mb, threads: 1 };
    let mut resolved = options.resolved();
    resolved.set(MS.0, &time.as_millis().to_string());
    options.over(evaluators).resolved_as(resolved).watching_a_clock()
}

/// The counted one, which plays in batches wherever many games can be played at once.
pub fn batching_net_engine(
    evaluators: Evaluators,
    batching: Batching,
    search: FixedSearch,
    cache_mb: usize,
) -> Blueprint {
    NetOptions::of(search, cache_mb).over_both(evaluators, batching)
}

/// The net whose value says how even an opening is, if the game has one.
pub fn opening_judge(rules: Rules) -> Result<Option<Blueprint>> {
    let Some(model) = shipped::judge(rules)? else { return Ok(None) };
    let bare = FixedSearch { settings: Settings::default(), simulations: 0 };
    Ok(Some(net_engine(evaluators_of(Int8Net::new(&model)), bare, 0)))
}

fn prepare(spec: &Spec, rules: Rules, models: &Models) -> Result<Blueprint> {
    let mut effort = Effort::from_spec(spec)?;
    let is_five_in_a_row = rules.k() == 5 && !rules.gravity();
    let usual_share = if is_five_in_a_row { USUAL_PROVING_SHARE } else { 0.0 };
    effort.proving = spec.number("prove", 0.0..=0.9)?.unwrap_or(usual_share);
    let mut settings = with_options(Settings::default(), spec)?;
    settings.tree_bytes = tree_bytes(spec)?;
    let options = NetOptions {
        settings,
        effort,
        cache_mb: spec.number("cache", 0..=2048)?.unwrap_or(DEFAULT_CACHE_MB),
        threads: spec.number("threads", 1..=64)?.unwrap_or(1),
    };
    if cfg!(target_family = "wasm") && options.threads > 1 {
        return Err(Error::usage("net: WebAssembly has one thread"));
    }
    let LoadedModel { evaluators, fingerprint, weights } = models.load(spec, rules)?;
    let is_ours = matches!(weights, Weights::Ours(_));
    let mut blueprint = options.over(evaluators.clone());
    match weights {
        Weights::Ours(model) => {
            let mut resolved = options.resolved();
            resolved.set("precision", &spec.text("precision").unwrap_or("int8").to_lowercase());
            blueprint = blueprint.resolved_as(resolved);
            blueprint.net_search = blueprint.fixed_search.clone().map(|search| {
                let FixedSearch { settings, simulations } = search;
                Arc::new(NetSearch { model, settings, simulations })
            });
        }
        Weights::TorchScript(bytes) => blueprint.torchscript = Some(bytes),
        Weights::Unseen(batching) => blueprint = options.over_both(evaluators, batching),
    }
    let unused = Unused::unless(is_ours, &["precision"], "it needs an inarow model");
    Ok(blueprint.with_unused(unused).with_fingerprint(fingerprint))
}

pub(crate) fn kind(models: Models) -> Kind {
    let mut options = BEFORE_THE_SEARCH_OPTIONS.to_vec();
    options.extend(search_options());
    options.extend(AFTER_THE_SEARCH_OPTIONS);
    let about = "the policy/value net with MCTS";
    Kind::new("net", about, &options, move |spec, rules| prepare(spec, rules, &models))
}
