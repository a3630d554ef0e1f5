//! What takes the place of a game's functions: a switch for each guard, and a number for each delay.

use std::collections::BTreeMap;

use detent_chart::{
    Answer, Checked, Registry,
    tools::{self, FunctionKind},
};
use detent_core::prelude::*;
use serde::Serialize;

/// What a delay, a weight or a score gives until it is set.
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

impl Switches {
    /// The table of a chart. They become its own, and keep the settings that they have.
    pub fn table(&mut self, name: &str, checked: Checked) -> Table<Simulated> {
        let (old, mut registry) = (std::mem::take(self), Registry::<Simulated>::new());
        for text in tools::functions(&checked, FunctionKind::Callback) {
            registry = registry.callback(&text, |_, _| {});
        }
        for text in tools::functions(&checked, FunctionKind::Guard) {
            self.guards.insert(text.clone(), old.guards.get(&text) == Some(&true));
            registry = registry.guard(&text.clone(), move |switches, _| switches.guards[&text]);
        }
        for text in tools::functions(&checked, FunctionKind::Delay) {
            self.numbers.insert(text.clone(), old.numbers.get(&text).copied().unwrap_or(NUMBER));
            registry = registry.delay(&text.clone(), move |switches, _| switches.numbers[&text]);
        }
        tools::table(&registry, name, checked)
    }

    /// Makes a function give this answer from now on, if the chart has that function.
    pub fn set(&mut self, answer: Answer) {
        match answer {
            Answer::Guard(name, is_on) => _ = self.guards.entry(name).and_modify(|it| *it = is_on),
            Answer::Number(name, value) => {
                _ = self.numbers.entry(name).and_modify(|it| *it = value);
            }
            Answer::Drawn(..) => {}
        }
    }
}
