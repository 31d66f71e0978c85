//! The net as a player.

use std::sync::LazyLock;

use inarow_base::settings::{Section, leaves, with_options};
use inarow_base::spec::Spec;
use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_search::{Batching, Cached, Evaluators, Settings};

use crate::blueprint::{Blueprint, FixedSearch};
use crate::kind::{Kind, MS, OptionInfo};
use crate::models::{LoadedModel, MODEL, Models, Weights};
use crate::searcher::{Effort, Searcher, TREE, tree_bytes};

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

/// The search that the `net` engine plays with, unless its options say otherwise.
pub fn play_settings() -> Settings {
    let mut settings = Settings::default();
    settings.policy_temperature = 1.5;
    settings.optimism = 8.0;
    settings
}

/// The defaults at five in a row for a search that only the clock limits. They win more games,
/// but a counted search keeps `play_settings`, since stored datasets and tournaments must repeat.
fn wide_settings() -> Settings {
    let mut settings = play_settings();
    settings.policy_temperature = 2.2;
    settings.exploration = 1.2;
    settings.first_play_reduction = 0.13;
    settings.fours = 100;
    settings
}

/// An option for each declared setting of the search.
fn search_options() -> impl Iterator<Item = OptionInfo> {
    static TEXTS: LazyLock<Vec<[String; 3]>> = LazyLock::new(|| {
        let declarations = Settings::declarations();
        let describe = |(key, default): (String, serde_json::Value)| {
            let declaration = declarations.iter().find(|declaration| declaration.key == key)?;
            let default = default.to_string();
            let default = default.trim_matches('"').trim_end_matches(".0");
            Some([key, default.to_owned(), declaration.help.replace('`', "")])
        };
        leaves(&play_settings()).into_iter().filter_map(describe).collect()
    });
    TEXTS.iter().map(|[key, default, help]| OptionInfo(key, default, help))
}

fn search_settings(defaults: Settings, spec: &Spec) -> Result<Settings> {
    let mut settings = with_options(defaults, spec)?;
    settings.tree_bytes = tree_bytes(spec)?;
    Ok(settings)
}

/// How a `net` engine searches, whatever its model is.
#[derive(Clone)]
struct NetOptions {
    settings: Settings,
    timed_settings: Settings,
    effort: Effort,
    cache_mb: usize,
    threads: usize,
}

impl NetOptions {
    fn over(self, evaluators: Evaluators) -> Blueprint {
        let NetOptions { settings, timed_settings, effort, cache_mb, threads } = self;
        let fixed_search = effort
            .fixed_simulations()
            .map(|simulations| FixedSearch { settings: settings.clone(), simulations });
        let build = move || {
            let cached = (0..threads).map(|_| Cached::new(evaluators(), cache_mb << 20));
            Searcher::with_effort(cached.collect(), settings.clone(), effort)
                .with_timed_settings(timed_settings.clone())
        };
        Blueprint::new(build).with_fixed_search(fixed_search)
    }

    fn over_both(self, evaluators: Evaluators, batching: Batching) -> Blueprint {
        // There are many games then, and each has a cache.
        let cache_mb = self.cache_mb.div_ceil(DEFAULT_CACHE_MB);
        let batched = NetOptions { cache_mb, ..self.clone() }.over(batching.evaluators);
        self.over(evaluators).batched_as(batched, batching.games_at_once)
    }

    fn of(search: FixedSearch, cache_mb: usize) -> NetOptions {
        let effort = Effort::simulations(search.simulations);
        let timed_settings = search.settings.clone();
        NetOptions { settings: search.settings, timed_settings, effort, cache_mb, threads: 1 }
    }
}

/// The `net` engine over any evaluators. With no simulations it plays their bare policy.
pub fn net_engine(evaluators: Evaluators, search: FixedSearch, cache_mb: usize) -> Blueprint {
    NetOptions::of(search, cache_mb).over(evaluators)
}

/// The same, which plays in batches wherever many games can be played at once.
pub fn batching_net_engine(
    evaluators: Evaluators,
    batching: Batching,
    search: FixedSearch,
    cache_mb: usize,
) -> Blueprint {
    NetOptions::of(search, cache_mb).over_both(evaluators, batching)
}

fn prepare(spec: &Spec, rules: Rules, models: &Models) -> Result<Blueprint> {
    let mut effort = Effort::from_spec(spec)?;
    let is_five_in_a_row = rules.k() == 5 && !rules.gravity();
    let usual_share = if is_five_in_a_row { USUAL_PROVING_SHARE } else { 0.0 };
    effort.proving = spec.number("prove", 0.0..=0.9)?.unwrap_or(usual_share);
    let timed_defaults = if is_five_in_a_row { wide_settings() } else { play_settings() };
    let options = NetOptions {
        settings: search_settings(play_settings(), spec)?,
        timed_settings: search_settings(timed_defaults, spec)?,
        effort,
        cache_mb: spec.number("cache", 0..=2048)?.unwrap_or(DEFAULT_CACHE_MB),
        threads: spec.number("threads", 1..=64)?.unwrap_or(1),
    };
    if cfg!(target_family = "wasm") && options.threads > 1 {
        return Err(Error::usage("net: WebAssembly has one thread"));
    }
    let LoadedModel { evaluators, fingerprint, weights } = models.load(spec, rules)?;
    let blueprint = match weights {
        Weights::Ours(model) => options.over(evaluators).with_model(model),
        Weights::TorchScript(bytes) => options.over(evaluators).with_torchscript(bytes),
        Weights::Unseen(batching) => options.over_both(evaluators, batching),
    };
    Ok(blueprint.with_fingerprint(fingerprint))
}

pub(crate) fn kind(models: Models) -> Kind {
    let mut options = BEFORE_THE_SEARCH_OPTIONS.to_vec();
    options.extend(search_options());
    options.extend(AFTER_THE_SEARCH_OPTIONS);
    let about = "the policy/value net with MCTS";
    Kind::new("net", about, &options, move |spec, rules| prepare(spec, rules, &models))
}
