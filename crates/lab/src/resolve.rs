//! From what a user asks to the settings of a new run.

use std::path::Path;

use inarow_base::settings::{Unused, leaves, refuse_unused};
use inarow_base::{Error, Result};
use inarow_engines::model_named;
use inarow_net::{Architecture, Model};
use inarow_search::{Selection, Settings as Search};
use inarow_zero::SelfPlay;
use inarow_zero::train::Backend;

use crate::config::{Config, Machine};
use crate::effort;

/// For a model whose file does not say how many games taught it: about an hour's.
const GAMES_OF_AN_UNKNOWN_MODEL: u64 = 100_000;

/// Gives every setting its final value, and refuses a named one that would do nothing.
pub(crate) fn resolve(asked: &Config, machine: Machine, backend: &dyn Backend) -> Result<Config> {
    asked.check().map_err(Error::Usage)?;
    if asked.origin.is_resolved {
        return Ok(asked.clone());
    }
    let mut config = asked.with_changed_fields_named();
    let Config { rating, origin, .. } = &mut config;
    effort::keep_named(&mut rating.sims, &mut rating.ms, |key| origin.names(key))
        .map_err(Error::Usage)?;
    machine.fill_in(&mut config, backend);
    let SelfPlay { opponent, opponent_share, earlier_share, .. } = &config.selfplay;
    if !opponent.is_empty() && opponent_share + earlier_share > 1.0 {
        return Err(Error::usage(
            "selfplay.opponent_share and selfplay.earlier_share add up to more than 1",
        ));
    }
    if !config.rating.ms.is_empty() && config.selfplay.lag > 0 {
        return Err(Error::usage(
            "rating.ms needs selfplay.lag=0, or self-play would take the cores while the clock runs",
        ));
    }
    grow_as_named(&mut config);
    if let Some((model, _)) = first_model(&config.init)? {
        go_on_from(&mut config, &model);
        if let Some((teacher, _)) = first_model(&config.init_teacher)? {
            check_teacher(teacher.architecture(), config.net)?;
        }
    }

    // A file may name what an override then turns off.
    let unused_by_file = unused(&config.after_file(), backend);
    let origin = &config.origin;
    let is_idle_in_file = |key: &&String| Unused::reason_for(key, &unused_by_file).is_some();
    let of_file = origin.in_file.chosen().filter(|key| !origin.set.contains(key));
    let named = of_file.filter(is_idle_in_file).chain(origin.set.chosen());
    refuse_unused(named, &unused(&config, backend))?;
    refuse_unused(origin.set.chosen(), &steps_out_of_reach(&config))?;
    config.origin.is_resolved = true;
    Ok(config)
}

/// The model that a setting names, if it names one, with its hash.
pub(crate) fn first_model(name: &str) -> Result<Option<(Model, String)>> {
    (!name.is_empty()).then(|| model_named(Path::new(name))).transpose()
}

/// It must be a net that the `student` could grow into.
fn check_teacher(teacher: Architecture, student: Architecture) -> Result<()> {
    let mut grown = student;
    grown.blocks = student.blocks.max(teacher.blocks);
    grown.channels = student.channels.max(teacher.channels);
    if teacher == grown && teacher != student {
        return Ok(());
    }
    Err(Error::usage(format!(
        "init_teacher must have more blocks or channels than init, and be alike otherwise; it has {teacher}, and init has {student}"
    )))
}

/// A setting that the user names stays as it is, and steps that the user names are all taken.
fn grow_as_named(config: &mut Config) {
    let Config { origin, grow, init, .. } = config;
    for (steps, key, is_fixed) in [
        (&mut grow.blocks, "grow.blocks", origin.names("net.blocks") || !init.is_empty()),
        (&mut grow.channels, "grow.channels", origin.names("net.channels") || !init.is_empty()),
        (&mut grow.sims, "grow.sims", origin.names("selfplay.sims")),
        (&mut grow.considered, "grow.considered", origin.names("selfplay.considered")),
        (&mut grow.batch, "grow.batch", origin.names("train.batch")),
    ] {
        if is_fixed && !origin.names(key) {
            steps.clear();
        }
    }
    let mut chosen = origin.in_file.chosen().chain(origin.set.chosen());
    if chosen.any(|key| key == "grow.blocks" || key == "grow.channels")
        && !origin.names("grow.until")
    {
        grow.until = 1.0;
    }
}

/// The search and the batch begin where they would be after the model's games, since a shallow
/// search has nothing to teach a strong net.
fn go_on_from(config: &mut Config, model: &Model) {
    config.net = model.architecture();
    if !config.origin.names("init_games") {
        config.init_games = games_behind(model).unwrap_or(GAMES_OF_AN_UNKNOWN_MODEL);
    }
    // A model's file has no auxiliary heads, and the gradients of new ones would tear at its trunk.
    if !config.origin.names("train.auxiliary_weight") {
        config.train.auxiliary_weight = 0.0;
    }
    let games = config.init_games;
    let method = config.method();
    let skip_passed = |steps: &mut Vec<[u64; 2]>| {
        steps.retain(|&[from, _]| from > games);
        steps.iter_mut().for_each(|[from, _]| *from -= games);
    };
    if !config.origin.names("grow.sims") {
        config.selfplay.sims = method.sims_after(games);
        skip_passed(&mut config.grow.sims);
    }
    if !config.origin.names("grow.considered") {
        config.selfplay.search.considered = method.considered_after(games);
        skip_passed(&mut config.grow.considered);
    }
    if !config.origin.names("grow.batch") {
        config.train.batch = method.batch_after(games);
        skip_passed(&mut config.grow.batch);
    }
}

/// Those of the run that made it, and those behind that run's first model.
fn games_behind(model: &Model) -> Option<u64> {
    let own: u64 = model.notes().get("games")?.parse().ok()?;
    let config: toml::Table = model.notes().get("config")?.parse().ok()?;
    match config.get("init")?.as_str()? {
        "" => Some(own),
        _ => own.checked_add(config.get("init_games")?.as_integer()? as u64),
    }
}

/// The lists of steps that begin beyond a limit on games, and what needs them.
fn steps_out_of_reach(config: &Config) -> Vec<Unused> {
    let grow = &config.grow;
    let lists = [
        ("grow.blocks", &grow.blocks),
        ("grow.channels", &grow.channels),
        ("grow.sims", &grow.sims),
        ("grow.considered", &grow.considered),
        ("grow.batch", &grow.batch),
    ];
    let is_beyond = |&[from, _]: &[u64; 2]| config.total_games > 0 && from >= config.total_games;
    let beyond = lists.into_iter().filter(|(_, steps)| steps.first().is_some_and(is_beyond));
    let mut unused: Vec<_> = beyond
        .flat_map(|(key, _)| Unused::all(&[key], "its first step lies beyond the budget"))
        .collect();
    let gets_a_teacher =
        !config.init_teacher.is_empty() || !grow.blocks.iter().chain(&grow.channels).all(is_beyond);
    unused.extend(Unused::unless(
        gets_a_teacher,
        &["grow.student", "grow.teacher_share"],
        "the net does not grow within the budget",
    ));
    unused
}

fn of_our_search() -> Vec<Unused> {
    let options = leaves(&Search::default()).into_iter().map(|(key, _)| format!("selfplay.{key}"));
    let options: Vec<_> = options.collect();
    let mut keys = vec!["selfplay.sims", "grow.sims", "grow.considered"];
    keys.extend(options.iter().map(String::as_str));
    Unused::all(&keys, "the search is your own")
}

/// The settings that have no effect beside the others, or with this backend.
pub(crate) fn unused(config: &Config, backend: &dyn Backend) -> Vec<Unused> {
    let of_backend = backend.unused_settings(&config.start());
    let method = config.method();
    let last_net = method.net_after(u64::MAX);
    let can_grow = |key| config.grow.until > 0.0 && Unused::reason_for(key, &of_backend).is_none();
    let blocks_grow = last_net.blocks > config.net.blocks && can_grow("grow.blocks");
    let channels_grow = last_net.channels > config.net.channels && can_grow("grow.channels");
    let sims_grow = method.sims_after(u64::MAX) > config.selfplay.sims;
    let search = &config.selfplay.search;
    let considered_grows = method.considered_after(u64::MAX) > search.considered
        && search.selection == Selection::Gumbel;
    let batch_grows = method.batch_after(u64::MAX) > config.train.batch;
    // An empty list does something: it turns a preset's steps off.
    let steps = |key, steps: &[[u64; 2]], grows: bool| {
        Unused::unless(grows || steps.is_empty(), &[key], "none of its steps would be taken")
    };
    let net_may_grow = blocks_grow || channels_grow || config.grow.until == 0.0;
    let has_total = config.minutes > 0.0 || config.has_total();
    let is_rated = config.rating.games > 0.0;
    let of_rating =
        |key, is_empty| Unused::unless(is_rated || is_empty, &[key], "it needs rating.games");
    let has_init = !config.init.is_empty();
    let may_have_a_teacher = blocks_grow || channels_grow || !config.init_teacher.is_empty();
    [
        of_backend.clone(),
        match backend.own_search() {
            Some(_) => of_our_search(),
            None => Unused::unless(
                !config.selfplay.has_opponents(),
                &["selfplay.batch"],
                "games against others are played as in a tournament",
            ),
        },
        Unused::within("selfplay", config.selfplay.unused()),
        Unused::within("train", config.train.unused()),
        steps("grow.blocks", &config.grow.blocks, blocks_grow),
        steps("grow.channels", &config.grow.channels, channels_grow),
        steps("grow.sims", &config.grow.sims, sims_grow),
        steps("grow.considered", &config.grow.considered, considered_grows),
        steps("grow.batch", &config.grow.batch, batch_grows),
        Unused::unless(net_may_grow, &["grow.until"], "the net does not grow"),
        Unused::unless(
            may_have_a_teacher,
            &["grow.student", "grow.teacher_share"],
            "the net does not grow",
        ),
        Unused::unless(
            config.grow.student,
            &["grow.teacher_share", "init_teacher"],
            "it needs grow.student",
        ),
        Unused::unless(
            !config.game.gravity(),
            &["selfplay.middle", "selfplay.prove", "selfplay.draw_chance"],
            "it needs a game without gravity",
        ),
        Unused::unless(
            has_total,
            &["milestones"],
            "it needs a limit on time, games, evaluations or flops",
        ),
        Unused::unless(config.milestones > 1, &["spacing"], "it needs milestones"),
        Unused::unless(has_init, &["init_games", "init_teacher"], "it needs init"),
        Unused::unless(!has_init, &["net"], "init decides the net's shape"),
        of_rating("rating.sims", config.rating.sims.is_empty()),
        of_rating("rating.ms", config.rating.ms.is_empty()),
        of_rating("rating.ladder", config.rating.ladder.is_empty()),
        of_rating("rating.opponents", config.rating.opponents.is_empty()),
    ]
    .concat()
}
