//! What takes the place of a game's functions: a switch for each guard, and a number for each delay.

use std::collections::{BTreeMap, BTreeSet};

use detent_chart::{
    Checked, Files, Registry,
    tools::{self, FunctionKind},
};
use detent_core::prelude::*;
use serde::Serialize;

/// What a delay or a weight gives until it is set.
const NUMBER: u32 = 1000;

states! {
    /// Every state is the file's own.
    pub enum Simulated {}
}

impl Fsm for Simulated {
    type Data = Plain<Switches>;
    type Event = ();
}

/// By the text of each function, with its arguments, what it answers.
#[derive(Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Switches {
    pub guards: BTreeMap<String, bool>,
    pub numbers: BTreeMap<String, u32>,
}

/// A `Machine` needs a table that is never freed, so each table and function is made only once.
#[derive(Default)]
pub struct StandIns {
    registry: Registry<Simulated>,
    made: BTreeSet<(u8, String)>,
    /// By the names and texts of a chart's files.
    tables: BTreeMap<Vec<(String, Vec<u8>)>, &'static Table<Simulated>>,
}

impl StandIns {
    /// The table of a chart. `switches` become its own, and keep the settings that they have.
    pub fn table(
        &mut self,
        files: &Files,
        checked: Checked,
        switches: &mut Switches,
    ) -> &'static Table<Simulated> {
        let old = std::mem::take(switches);
        for kind in [FunctionKind::Callback, FunctionKind::Guard, FunctionKind::Delay] {
            for text in tools::functions(&checked, kind) {
                self.make(kind, &text);
                match kind {
                    FunctionKind::Callback => {}
                    FunctionKind::Guard => {
                        let is_on = old.guards.get(&text) == Some(&true);
                        switches.guards.insert(text, is_on);
                    }
                    FunctionKind::Delay => {
                        let number = old.numbers.get(&text).copied().unwrap_or(NUMBER);
                        switches.numbers.insert(text, number);
                    }
                }
            }
        }
        let key = files.iter().map(|(name, bytes)| (name.into(), bytes.into())).collect();
        let new = || &*Box::leak(Box::new(tools::table(&self.registry, files.path(), checked)));
        self.tables.entry(key).or_insert_with(new)
    }

    fn make(&mut self, kind: FunctionKind, text: &str) {
        if !self.made.insert((kind as u8, text.into())) {
            return;
        }
        let (registry, key) = (std::mem::take(&mut self.registry), text.to_owned());
        self.registry = match kind {
            FunctionKind::Callback => registry.callback(text, |_, _| {}),
            FunctionKind::Guard => registry.guard(text, move |switches, _| switches.guards[&key]),
            FunctionKind::Delay => registry.delay(text, move |switches, _| switches.numbers[&key]),
        };
    }
}
