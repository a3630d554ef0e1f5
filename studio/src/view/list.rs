//! The machines of a source, by table.

use std::{cmp::Reverse, collections::BTreeMap};

use detent_trace::studio::{Listed, Search};
use serde::Serialize;

use super::Focus;
use crate::model::{Chart, Cursor, Entity, Happening, Kind, MachineId, Session, Table};

/// The most machines that are listed for a table.
const ROWS: usize = 60;
/// The most of those that are gone, while a game runs and nothing is searched for.
const GONE: usize = 3;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Group<'a> {
    #[serde(rename = "type")]
    type_name: &'a str,
    table: &'a str,
    /// How many its chart has.
    states: usize,
    machines: u32,
    /// How many more match the search. Only a running game can search those that are not watched.
    more: usize,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    entity: Entity,
    name: &'a str,
    /// Its active leaves, or why it has none.
    states: String,
    /// Whether its past is known.
    is_watched: bool,
    /// In a list of the stuck or the flapping, the time or the rate.
    figure: u32,
}

impl<'a> Row<'a> {
    pub fn listed(listed: &'a Listed, chart: &Chart) -> Self {
        let states = leaves(chart, listed.leaves.iter().copied());
        let (entity, figure) = (Entity(listed.entity), listed.figure);
        Self { entity, name: &listed.name, states, is_watched: false, figure }
    }
}

fn leaves(chart: &Chart, rows: impl Iterator<Item = u8>) -> String {
    let names: Vec<_> = rows.map(|row| chart.name_of(row)).collect();
    if names.is_empty() { "not running".into() } else { names.join(", ") }
}

/// How well a machine whose leaves are `active` matches, if it does.
fn rank(search: &Search, row: &Row<'_>, chart: &Chart, active: &[u8]) -> Option<Reverse<u32>> {
    let has_keyword = |word: &str| {
        let states =
            active.iter().flat_map(|&it| chart.outwards(it)).filter_map(|it| chart.state(it));
        let mut keywords = states.flat_map(|state| state.tags.iter().chain([&state.name]));
        Search::type_keyword(&chart.type_name).contains(word)
            || keywords.any(|it| it.to_lowercase().contains(word))
    };
    search.rank(&row.name.to_lowercase(), row.entity, has_keyword).map(Reverse)
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct List<'a> {
    groups: Vec<Group<'a>>,
    /// The machine that matches the search best.
    best: Option<MachineId>,
    /// Whether the game is yet to answer the search.
    is_searching: bool,
}

pub fn list<'a>(session: &'a Session, focus: &Focus, at: Cursor) -> List<'a> {
    let search = Search::new(&focus.search);
    let is_live = session.kind == Kind::Game && session.is_open && focus.at.is_none();
    let mut rows: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for Table { chart, crowd, .. } in &session.tables {
        let rows = rows.entry((&*chart.type_name, &*chart.name)).or_default();
        for listed in crowd.found.listed.iter().filter(|_| is_live) {
            let row = Row::listed(listed, chart);
            if let Some(rank) = rank(&search, &row, chart, &listed.leaves) {
                rows.insert((None, rank, row.entity.0 as u32, row.entity), row);
            }
        }
    }

    for (id, history) in &session.machines {
        let place = history.place_of(Cursor { serial: None, ..at });
        let entry = &history.entries[place.unwrap_or(0)];
        let (config, chart) = (&entry.config, &*entry.config.chart);
        let (states, is_absent) = match entry.happening {
            Happening::Unwatched if is_live => continue,
            _ if place.is_none() => ("not seen yet".into(), true),
            Happening::Unwatched => ("not watched".into(), true),
            Happening::Gone => ("gone".into(), true),
            _ if !config.is_known => ("not known".into(), false),
            _ => (leaves(chart, config.leaves()), false),
        };
        let row =
            Row { entity: id.entity, name: &history.name, states, is_watched: true, figure: 0 };
        let rows = rows.entry((&*chart.type_name, &*chart.name)).or_default();
        rows.retain(|key, _| key.3 != id.entity);
        let active: Vec<_> = config.leaves().filter(|_| !is_absent).collect();
        if let Some(rank) = rank(&search, &row, chart, &active) {
            // The best first, and then those that are absent, the last to go first.
            let absence = is_absent.then_some(Reverse(entry.time_ms));
            rows.insert((absence, rank, id.entity.0 as u32, id.entity), row);
        }
    }

    let firsts =
        rows.iter().filter_map(|((type_name, _), rows)| Some((rows.keys().next()?, type_name)));
    let best = firsts.min_by_key(|(key, _)| (key.1, key.0));
    let best =
        best.map(|(key, &type_name)| MachineId { type_name: type_name.into(), entity: key.3 });
    let mut is_searching = false;
    let groups = rows.into_iter().filter_map(|((type_name, name), rows)| {
        let table = session.table(type_name, name, at.time_ms)?;
        // A board that has been given other firmware has left this table behind.
        let tally = (!(table.is_alone && rows.is_empty())).then(|| table.crowd.at(at.time_ms))?;
        let totals = tally.map(|tally| tally.totals).unwrap_or_default();
        let present = rows.keys().filter(|(gone, ..)| gone.is_none()).count();
        let matching = match table.crowd.matching(&search) {
            _ if search.is_empty() => totals.machines as usize,
            Some(found) if is_live => found as usize,
            answer => {
                is_searching |= is_live && answer.is_none();
                present
            }
        };
        let room = if is_live && search.is_empty() { present + GONE } else { ROWS };
        let rows = rows.into_values().take(room.min(ROWS)).collect();
        Some(Group {
            type_name,
            table: name,
            states: table.chart.states.len(),
            machines: totals.machines,
            more: matching.saturating_sub(present.min(ROWS)),
            rows,
        })
    });
    let groups = groups.collect();
    List { groups, best, is_searching: is_searching && !session.is_silent() }
}
