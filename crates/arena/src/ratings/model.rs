//! Both stages of the fit.
//!
//! Finite ratings exist only within a tier: players who are linked, in both directions, by having
//! taken points from each other. So the tiers are fitted first, untouched. Then they are placed
//! against each other as if each swept tier had taken half a point, and those figures are bounds.

use std::collections::HashMap;

use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;

use super::fit::Fit;
use super::likelihood::{Edge, SIGNS};
use super::rating::{Bound, Leads};
use super::results::Results;

pub(super) struct Model {
    /// Anchors move together, so all are the first one's unit. Any other player is its own.
    unit: Vec<usize>,
    /// How far each player stands above its unit.
    offset: Vec<f64>,
    /// An arrow leads from a unit to each that it took points from.
    took_points: DiGraph<(), ()>,
    tier: Vec<usize>,
    /// The lowest-numbered player of each player's group.
    pub group: Vec<usize>,
    within: Fit,
    between: Fit,
    has_advantage: bool,
}

fn who_took_points(units: usize, edges: &[Edge]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = (0..units).map(|_| graph.add_node(())).collect();
    for edge in edges {
        let [one, other] = edge.units.map(|unit| nodes[unit]);
        let points = edge.total[0].points + edge.total[1].points;
        if points > 0.0 {
            graph.add_edge(one, other, ());
        }
        if points < edge.games() {
            graph.add_edge(other, one, ());
        }
    }
    graph
}

fn groups(unit: &[usize], edges: &[Edge]) -> Vec<usize> {
    let mut met = UnionFind::new(unit.len());
    edges.iter().for_each(|edge| _ = met.union(edge.units[0], edge.units[1]));
    let mut leaders = HashMap::new();
    let leader_of = |player: usize| *leaders.entry(met.find(unit[player])).or_insert(player);
    (0..unit.len()).map(leader_of).collect()
}

/// Turns clean sweeps between players into edges between their tiers.
fn between_tiers(mut sweeps: Vec<Edge>, tier: &[usize], within: &Fit) -> Vec<Edge> {
    let mut swept_games = HashMap::<[usize; 2], f64>::new();
    let sorted = |[a, b]: [usize; 2]| [a.min(b), a.max(b)];
    let advantage = within.advantage();
    for edge in &mut sweeps {
        let lead = edge.offsets[0] + within.lead(edge.units[0], edge.units[1]);
        edge.units = edge.units.map(|unit| tier[unit]);
        edge.offsets = SIGNS.map(|sign| lead + sign * advantage);
        *swept_games.entry(sorted(edge.units)).or_default() += edge.games();
    }
    for edge in &mut sweeps {
        // Counted as at least two games, so that a lone win is still a lead.
        let gift = 0.5 / swept_games[&sorted(edge.units)].max(2.0);
        let by_opening = edge.by_opening.iter_mut().flat_map(|entry| &mut entry.1);
        for score in by_opening.chain(&mut edge.total) {
            score.points = score.points.clamp(gift * score.games, (1.0 - gift) * score.games);
        }
    }
    sweeps
}

impl Model {
    /// `anchors` are players with their known ratings, in nats.
    pub fn new(results: &Results, anchors: &[(usize, f64)], with_advantage: bool) -> Option<Model> {
        let count = results.players.len();
        let mut unit = Vec::from_iter(0..count);
        let mut offset = vec![0.0; count];
        for &(player, rating) in anchors {
            unit[player] = anchors[0].0;
            offset[player] = rating - anchors[0].1;
        }
        let mut edges = results.edges();
        for edge in &mut edges {
            edge.offsets = [offset[edge.units[0]] - offset[edge.units[1]]; 2];
            edge.units = edge.units.map(|player| unit[player]);
        }
        let took_points = who_took_points(count, &edges);
        let group = groups(&unit, &edges);
        let tiers = kosaraju_scc(&took_points);
        let mut tier = vec![0; count];
        for (number, members) in tiers.iter().enumerate() {
            members.iter().for_each(|node| tier[node.index()] = number);
        }

        let (inner, sweeps): (Vec<_>, Vec<_>) =
            edges.into_iter().partition(|edge| tier[edge.units[0]] == tier[edge.units[1]]);
        let pinned: Vec<_> = tiers.iter().map(|members| members[0].index()).collect();
        let advantaged = with_advantage.then(|| Fit::new(count, &inner, &pinned, true)).flatten();
        let has_advantage = advantaged.is_some();
        let within = advantaged.or_else(|| Fit::new(count, &inner, &pinned, false))?;

        let leaders = group.iter().map(|&leader| unit[leader]);
        let unused_units = (0..count).filter(|&player| unit[player] != player);
        let mut pinned: Vec<_> = leaders.chain(unused_units).map(|unit| tier[unit]).collect();
        pinned.sort_unstable();
        pinned.dedup();
        let sweeps = between_tiers(sweeps, &tier, &within);
        let between = Fit::new(tiers.len(), &sweeps, &pinned, false)?;
        Some(Model { unit, offset, took_points, tier, group, within, between, has_advantage })
    }

    /// With its variance.
    pub fn advantage(&self) -> Option<(f64, f64)> {
        self.has_advantage.then(|| (self.within.advantage(), self.within.variance_of_advantage()))
    }

    pub fn bound(&self, player: usize, anchor: usize) -> Option<Bound> {
        let [player, anchor] = [self.unit[player], self.unit[anchor]];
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

impl Leads for Model {
    fn lead(&self, one: usize, other: usize) -> f64 {
        let known = self.offset[one] - self.offset[other];
        let [one, other] = [self.unit[one], self.unit[other]];
        known + self.within.lead(one, other) + self.between.lead(self.tier[one], self.tier[other])
    }

    fn variance_of_lead(&self, one: usize, other: usize) -> f64 {
        let [one, other] = [self.unit[one], self.unit[other]];
        let between = self.between.variance_of_lead(self.tier[one], self.tier[other]);
        self.within.variance_of_lead(one, other) + between
    }
}
