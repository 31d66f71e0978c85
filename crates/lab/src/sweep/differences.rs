//! How a sweep's settings differ, by what their runs recorded. To name one key may change another,
//! as `net.blocks` turns its growth off, and so the sweep's file does not tell.

use inarow_base::settings::{changes, leaves};
use inarow_base::text::table::{Table, text_cell};

use super::plan::Plan;
use super::rating::Point;
use crate::config::Config as RunConfig;

/// The keys that the settings name, and all others that differ between any two runs.
pub fn varied_keys(plan: &Plan, points: &[Point]) -> Vec<String> {
    let named = plan.settings.iter().flat_map(|setting| &setting.changes);
    let mut keys: Vec<_> = named.map(|(key, _)| key.clone()).collect();
    for point in points.iter().filter(|point| point.number == 1) {
        keys.extend(changes(&points[0].config, &point.config).into_iter().map(|change| change.key));
    }
    keys.retain(|key| key != "seed");
    keys.sort();
    keys.dedup();
    keys
}

/// As cells of a table.
pub fn values_of(config: &RunConfig, keys: &[String]) -> Vec<String> {
    let values = serde_json::Map::from_iter(leaves(config));
    let cell = |key| values[key].as_str().map_or_else(|| values[key].to_string(), text_cell);
    keys.iter().map(cell).collect()
}

/// A row for each varied key, and a column for each setting.
pub fn table(plan: &Plan, points: &[Point]) -> Table {
    let keys = varied_keys(plan, points);
    let mut cells = vec![vec![Vec::<String>::new(); plan.settings.len()]; keys.len()];
    for point in points {
        for (row, value) in cells.iter_mut().zip(values_of(&point.config, &keys)) {
            // Seeds of one setting differ only if they were begun by different programs.
            let of_seeds = &mut row[point.trial.setting];
            if !of_seeds.contains(&value) {
                of_seeds.push(value);
            }
        }
    }
    let names = plan.settings.iter().map(|setting| setting.name.as_str());
    let mut table = Table::new(std::iter::once("key").chain(names));
    for (key, row) in keys.into_iter().zip(cells) {
        table.push(std::iter::once(key).chain(row.iter().map(|values| values.join(" or "))));
    }
    table
}
