//! The engines of a folder. A name stands for one player, whatever becomes of the defaults and the code.

use inarow_base::{Error, Result};
use inarow_data::store::Folder;
use inarow_engines::{Blueprint, Entrant};

use super::manifest::Manifest;
use crate::Ledger;

pub(super) struct Field {
    /// Those of this command, with their recorded options.
    pub engines: Vec<Blueprint>,
    /// Those of earlier commands too.
    pub entrants: Vec<Entrant>,
    /// A sentence for each that this command found changed.
    pub retirements: Vec<String>,
}

fn unused_name(name: &str, entrants: &[Entrant]) -> String {
    let numbered = (2..).map(|number| format!("{name} (former {number})"));
    let mut names = std::iter::once(format!("{name} (former)")).chain(numbered);
    names.find(|name| entrants.iter().all(|entrant| entrant.name != *name)).unwrap_or_default()
}

/// Adds `asked` to the `manifest`, and saves it. An engine that has not played yet is free to change.
pub(super) fn enter(
    folder: &Folder<Manifest>,
    mut manifest: Manifest,
    ledger: &mut Ledger,
    asked: &[Blueprint],
) -> Result<Field> {
    manifest.engines.retain(|entrant| ledger.has_played(&entrant.name));
    let mut engines = Vec::new();
    let mut changed = Vec::new();
    for engine in asked {
        let is_named = |old: &Entrant| {
            old.name == engine.name() || old.also_named.as_deref() == Some(engine.name())
        };
        let Some(place) = manifest.engines.iter().position(is_named) else {
            manifest.engines.push(Entrant::of(engine));
            engines.push(engine.clone());
            continue;
        };
        let old = &mut manifest.engines[place];
        let (today, has_changed) =
            old.go_on(engine, manifest.conditions.game).map_err(|cause| {
                Error::failed(format!(
                    "{:?} has already played in {}, and {cause}; give the new one another name=",
                    old.name,
                    folder.path().display()
                ))
            })?;
        match has_changed {
            true => changed.push((place, Entrant::of(&today))),
            false => old.hash = today.fingerprint(),
        }
        engines.push(today);
    }
    check_names_differ(&engines)?;
    let threads = manifest.conditions.controls.threads_for(&Vec::from_iter(&engines))?;
    manifest.threads = manifest.threads.max(threads);

    let mut retirements = Vec::new();
    for (place, mut today) in changed {
        let mut former = manifest.engines[place].clone();
        today.also_named = former.also_named.take();
        former.name = unused_name(&today.name, &manifest.engines);
        retirements.push(format!(
            "{:?} has changed since it played here, by a release's new search, model or book. Its earlier games stand under the name {:?}.",
            today.name, former.name
        ));
        // Both names are on record before any game moves, so that a kill leaves no game unexplained.
        manifest.engines.push(former.clone());
        folder.save(&manifest)?;
        ledger.rename(&today.name, &former.name)?;
        manifest.engines[place] = today;
    }
    folder.save(&manifest)?;
    Ok(Field { engines, entrants: manifest.engines, retirements })
}

pub(super) fn check_names_differ(engines: &[Blueprint]) -> Result<()> {
    let names: Vec<_> = engines.iter().map(Blueprint::name).collect();
    match (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
        Some(at) => Err(Error::usage(format!(
            "two engines are named {:?}; tell them apart with name=",
            names[at]
        ))),
        None => Ok(()),
    }
}
