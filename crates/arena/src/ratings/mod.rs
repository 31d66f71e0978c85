//! Elo ratings by maximum likelihood.
//!
//! Finite ratings exist only within a tier: players who are linked, in both directions, by having
//! taken points from each other. So the tiers are fitted first, untouched. Then they are placed
//! against each other as if each swept tier had taken half a point, and those figures are bounds.

mod fit;
mod results;
mod table;

use std::collections::HashMap;

use inarow_base::{Error, Result};
use inarow_game::spec::SpecError;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use serde::Serialize;

use crate::elo::{Estimate, normal_cdf};
use fit::{Edge, Fit};

pub use results::Results;

/// Marks a rating that only clean sweeps tie to its anchor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The true rating may be any amount higher.
    Lower,
    Upper,
    /// The sweeps run both ways, through other players.
    Either,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rating {
    pub name: String,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub bound: Option<Bound>,
    /// From 1, the anchor's. Groups never met, so each has its own zero.
    pub group: usize,
    /// The likelihood that it is stronger than the next player of its group.
    pub superiority: Option<f64>,
    pub games: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// Games that repeat earlier ones, and are not in the fit.
    pub repeats: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ratings {
    /// By group, strongest first.
    pub players: Vec<Rating>,
    /// The player at zero in each group.
    pub anchors: Vec<String>,
    /// `None` when it was not asked for, or the games cannot tell it apart from strength.
    pub advantage: Option<Estimate>,
}

/// Both stages of the fit.
struct Model {
    /// An arrow leads from a player to each that it took points from.
    took_points: DiGraph<(), ()>,
    tier: Vec<usize>,
    /// The lowest-numbered player of each player's group.
    group: Vec<usize>,
    within: Fit,
    between: Fit,
    has_advantage: bool,
}

impl Model {
    fn new(results: &Results, with_advantage: bool) -> Option<Model> {
        let count = results.players.len();
        let mut took_points = DiGraph::new();
        let mut met = UnionFind::new(count);
        let nodes: Vec<_> = (0..count).map(|_| took_points.add_node(())).collect();
        let mut edges = Vec::new();
        for (&(a, b), counts) in &results.pairings {
            let edge =
                Edge { units: [a, b], offsets: [0.0; 2], clusters: counts.clusters().collect() };
            for (from, to, nothing) in [(a, b, 0.0), (b, a, 1.0)] {
                if edge.clusters.iter().flat_map(|cluster| &cluster.1).any(|game| game.1 != nothing)
                {
                    took_points.add_edge(nodes[from], nodes[to], ());
                }
            }
            met.union(a, b);
            edges.push(edge);
        }
        let tiers = kosaraju_scc(&took_points);
        let mut tier = vec![0; count];
        tiers.iter().enumerate().for_each(|(number, members)| {
            members.iter().for_each(|node| tier[node.index()] = number)
        });
        let mut leaders = HashMap::new();
        let group: Vec<_> =
            (0..count).map(|player| *leaders.entry(met.find(player)).or_insert(player)).collect();

        let (inner, mut sweeps): (Vec<_>, Vec<_>) =
            edges.into_iter().partition(|edge| tier[edge.units[0]] == tier[edge.units[1]]);
        let pinned: Vec<_> = tiers.iter().map(|members| members[0].index()).collect();
        let advantaged = with_advantage.then(|| Fit::new(count, &inner, &pinned, true)).flatten();
        let has_advantage = advantaged.is_some();
        let within = advantaged.or_else(|| Fit::new(count, &inner, &pinned, false))?;

        let mut swept_games = HashMap::<[usize; 2], f64>::new();
        let sorted = |[a, b]: [usize; 2]| [a.min(b), a.max(b)];
        for edge in &mut sweeps {
            let lead = within.difference(edge.units[0], edge.units[1]).0;
            let advantage = within.advantage().0;
            edge.units = edge.units.map(|player| tier[player]);
            edge.offsets = [lead - advantage, lead + advantage];
            *swept_games.entry(sorted(edge.units)).or_default() +=
                edge.clusters.iter().map(|(n, games)| n * games.len() as f64).sum::<f64>();
        }
        for edge in &mut sweeps {
            // Counted as at least two games, so that a lone win is still a lead.
            let gift = 0.5 / swept_games[&sorted(edge.units)].max(2.0);
            edge.clusters
                .iter_mut()
                .flat_map(|cluster| &mut cluster.1)
                .for_each(|game| game.1 = game.1.clamp(gift, 1.0 - gift));
        }
        let pinned: Vec<_> = leaders.values().map(|&player| tier[player]).collect();
        let between = Fit::new(tiers.len(), &sweeps, &pinned, false)?;
        Some(Model { took_points, tier, group, within, between, has_advantage })
    }

    /// The difference and its variance.
    fn difference(&self, one: usize, other: usize) -> (f64, f64) {
        let inner = self.within.difference(one, other);
        let outer = self.between.difference(self.tier[one], self.tier[other]);
        (inner.0 + outer.0, inner.1 + outer.1)
    }

    fn bound(&self, player: usize, anchor: usize) -> Option<Bound> {
        let is_above = |a, b| {
            has_path_connecting(&self.took_points, NodeIndex::new(a), NodeIndex::new(b), None)
        };
        (self.tier[player] != self.tier[anchor]).then(|| {
            match (is_above(player, anchor), is_above(anchor, player)) {
                (true, _) => Bound::Lower,
                (_, true) => Bound::Upper,
                _ => Bound::Either,
            }
        })
    }
}

impl Ratings {
    /// Without an `anchor`, zero is `table` if it played, and otherwise the first player named.
    pub fn fit(results: &Results, anchor: Option<&str>, with_advantage: bool) -> Result<Ratings> {
        let names: Vec<_> = results.names().collect();
        let place = |wanted: &str| names.iter().position(|&name| name == wanted);
        let anchor = match anchor {
            _ if names.is_empty() => {
                return Ok(Ratings { players: Vec::new(), anchors: Vec::new(), advantage: None });
            }
            Some(name) => place(name).ok_or_else(|| SpecError::unknown("anchor", name, &names))?,
            None => place("table").unwrap_or(0),
        };
        let model = Model::new(results, with_advantage)
            .ok_or_else(|| Error::failed("the ratings do not converge"))?;
        let other_groups = (0..names.len())
            .filter(|&player| model.group[player] == player && model.group[anchor] != player);
        let anchors: Vec<_> = std::iter::once(anchor).chain(other_groups).collect();
        let mut players = Vec::new();
        for (group, &zero) in (1..).zip(&anchors) {
            let mut members: Vec<_> = (0..names.len())
                .filter(|&player| model.group[player] == model.group[zero])
                .collect();
            members.sort_by(|&a, &b| {
                model.difference(b, zero).0.total_cmp(&model.difference(a, zero).0)
            });
            players.extend(members.iter().enumerate().map(|(rank, &player)| {
                let record = &results.players[player];
                let [losses, draws, wins] = record.games;
                let lead = members.get(rank + 1).map(|&next| model.difference(player, next));
                Rating {
                    name: record.name.clone(),
                    estimate: Estimate::from_nats(model.difference(player, zero)),
                    bound: model.bound(player, zero),
                    group,
                    superiority: lead
                        .map(|(lead, variance)| normal_cdf(lead / variance.sqrt().max(1e-12))),
                    games: wins + draws + losses,
                    wins,
                    draws,
                    losses,
                    repeats: record.repeats,
                }
            }));
        }
        Ok(Ratings {
            players,
            anchors: anchors.iter().map(|&player| names[player].to_owned()).collect(),
            advantage: model.has_advantage.then(|| Estimate::from_nats(model.within.advantage())),
        })
    }

    pub fn get(&self, name: &str) -> Option<&Rating> {
        self.players.iter().find(|player| player.name == name)
    }
}
