//! The machines of a source, by table.

use std::{cmp::Reverse, collections::BTreeMap};

use detent_trace::studio::{Listed, Search};
use serde::Serialize;

use super::Focus;
use crate::model::{Chart, Cursor, Entity, Happening, Kind, Session, Table};

/// The most machines that are listed for a table.
const ROWS: usize = 60;
/// The most of those that are gone, while a game runs and nothing is searched for.
const GONE: usize = 3;

#[derive(Serialize)]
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

/// The same as a game does, for the machines that Studio knows of itself.
fn matches(
    words: &[String],
    row: &Row<'_>,
    chart: &Chart,
    active: impl Iterator<Item = u8>,
) -> bool {
    if words.is_empty() {
        return true;
    }
    let states = active.flat_map(|leaf| chart.outwards(leaf)).filter_map(|row| chart.state(row));
    let keywords = states.flat_map(|state| state.tags.iter().chain([&state.name]));
    let text = keywords.fold(row.name.to_owned(), |text, word| text + " " + word).to_lowercase();
    let is_id = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit()) && row.entity.to_string().contains(word)
    };
    words.iter().all(|word| text.contains(word) || is_id(word))
}

pub fn groups<'a>(session: &'a Session, focus: &Focus, at: Cursor) -> Vec<Group<'a>> {
    let words = Search(focus.search.clone()).words();
    let is_live = session.kind == Kind::Game && session.is_open && focus.at.is_none();
    let mut rows: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for Table { chart, crowd, .. } in &session.tables {
        let rows = rows.entry((&*chart.type_name, &*chart.name)).or_default();
        for listed in crowd.found.iter().filter(|_| is_live) {
            let row = Row::listed(listed, chart);
            if matches(&words, &row, chart, listed.leaves.iter().copied()) {
                rows.insert((None, row.entity.0 as u32, row.entity), row);
            }
        }
    }

    for (id, history) in &session.machines {
        let place = history.place_of(Cursor { serial: None, ..at });
        let entry = &history.entries[place.unwrap_or(0)];
        let (pose, chart) = (&entry.pose, &*entry.pose.chart);
        let (states, is_absent) = match entry.happening {
            Happening::Unwatched if is_live => continue,
            _ if place.is_none() => ("not seen yet".into(), true),
            Happening::Unwatched => ("not watched".into(), true),
            Happening::Gone => ("gone".into(), true),
            _ => (leaves(chart, pose.leaves()), false),
        };
        let row =
            Row { entity: id.entity, name: &history.name, states, is_watched: true, figure: 0 };
        let rows = rows.entry((&*chart.type_name, &*chart.name)).or_default();
        // By index, and then those that are absent, the last to go first.
        let key = (is_absent.then_some(Reverse(entry.time_ms)), id.entity.0 as u32, id.entity);
        rows.remove(&key);
        if matches(&words, &row, chart, pose.leaves().filter(|_| !is_absent)) {
            rows.insert(key, row);
        }
    }

    let groups = rows.into_iter().filter_map(|((type_name, name), rows)| {
        let table = session.table(type_name, name, at.time_ms)?;
        // A board that has been given other firmware has left this table behind.
        let tally = (!(table.is_alone && rows.is_empty())).then(|| table.crowd.at(at.time_ms))?;
        let totals = tally.map(|tally| tally.totals).unwrap_or_default();
        let present = rows.keys().filter(|(gone, ..)| gone.is_none()).count();
        let matching = match (is_live, words.is_empty()) {
            (true, _) => totals.found as usize,
            (false, true) => totals.machines as usize,
            (false, false) => present,
        };
        let room = if is_live && words.is_empty() { present + GONE } else { ROWS };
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
    groups.collect()
}
