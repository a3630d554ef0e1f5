//! Breakpoints. They go by names, so that they outlast a reload of the chart and a restart of the game.

use detent_trace::studio::Place;
use serde::{Deserialize, Serialize};

use super::{Chart, history::Entity};

/// A state or a rule of some chart, as the page names it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Spot {
    State(u8),
    Rule(u16),
}

#[derive(Clone)]
pub struct Breakpoint {
    pub id: u32,
    pub type_name: String,
    pub table: String,
    /// `None` for any entity.
    pub owner: Option<Owner>,
    /// What it waits for, in words.
    pub text: String,
    named: Named,
}

/// The one entity that a breakpoint is for.
#[derive(Clone)]
pub struct Owner {
    /// `None` until a game that has restarted has one of that name.
    pub entity: Option<Entity>,
    pub name: String,
}

#[derive(Clone)]
enum Named {
    State(String),
    /// `place` is its place among the rules that join the same two states.
    Rule {
        ends: (Option<String>, Option<String>),
        label: String,
        place: usize,
    },
}

impl Breakpoint {
    pub fn new(id: u32, chart: &Chart, spot: Spot, owner: Option<Owner>) -> Option<Self> {
        let (named, text) = match spot {
            Spot::State(row) => {
                let name = &chart.state(row)?.name;
                (Named::State(name.clone()), format!("Enter {name}"))
            }
            Spot::Rule(index) => {
                let rule = chart.rule(index)?;
                let name = |row: Option<u8>| row.map(|row| chart.name_of(row).to_owned());
                let ends = (name(rule.state), name(rule.target));
                let place = between(chart, &ends).position(|it| it == index)?;
                let text = format!("{}: {}", ends.0.as_deref().unwrap_or("any"), chart.line(index));
                (Named::Rule { ends, label: rule.label.clone(), place }, text)
            }
        };
        let (type_name, table) = (chart.type_name.clone(), chart.name.clone());
        Some(Self { id, type_name, table, owner, text, named })
    }

    /// `Some(None)` for any, and `None` while its own has not been found.
    pub fn entity(&self) -> Option<Option<Entity>> {
        self.owner.as_ref().map_or(Some(None), |owner| owner.entity.map(Some))
    }

    /// Where it is in `chart`, if it is.
    pub fn spot(&self, chart: &Chart) -> Option<Spot> {
        if (&self.type_name, &self.table) != (&chart.type_name, &chart.name) {
            return None;
        }
        match &self.named {
            Named::State(name) => chart.row_named(name).map(Spot::State),
            Named::Rule { ends, label, place } => {
                let has_label =
                    |&index: &u16| chart.rule(index).is_some_and(|it| it.label == *label);
                let at_place = between(chart, ends).nth(*place);
                let moved = || between(chart, ends).find(has_label);
                at_place.filter(has_label).or_else(moved).or(at_place).map(Spot::Rule)
            }
        }
    }

    /// What a game is to wait for. It tells only of the branch that a choice takes.
    pub fn places(&self, chart: &Chart) -> Vec<Place> {
        match self.spot(chart) {
            None => Vec::new(),
            Some(Spot::State(row)) => vec![Place::State(row)],
            Some(Spot::Rule(index)) => (chart.indexed_rules())
                .filter(|(at, rule)| !rule.is_choice() && chart.choices(*at).any(|it| it == index))
                .map(|(at, _)| Place::Rule(at))
                .collect(),
        }
    }
}

/// The rules of one state that have one target.
fn between(chart: &Chart, ends: &(Option<String>, Option<String>)) -> impl Iterator<Item = u16> {
    let name = |row: Option<u8>| row.map(|row| chart.name_of(row));
    let joins = move |rule: &super::Rule| {
        (name(rule.state), name(rule.target)) == (ends.0.as_deref(), ends.1.as_deref())
    };
    chart.indexed_rules().filter(move |(_, rule)| joins(rule)).map(|(index, _)| index)
}
