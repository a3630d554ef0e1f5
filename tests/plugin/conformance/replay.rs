//! Plays a scenario on anything that can run a machine, and compares each step.

use detent_core::{States, Status};
use serde_json::{Value, json};

use crate::conformance::{
    scenario::{Kind, Op, Scenario},
    script::Script,
};

/// A machine under test, with the [`Script`] that its callbacks work on.
pub trait Subject {
    /// Makes a call. Returns whether it was accepted, for the calls that say.
    fn perform(&mut self, op: &Op) -> Option<bool>;
    /// The machine's [`report`].
    fn report(&mut self, kind: Kind) -> Value;
    fn script(&mut self) -> &mut Script;
}

/// A place where machines run.
pub trait Host {
    /// A fresh machine for each way in which this host can run the scenario, with a label.
    fn subjects(&self, scenario: &Scenario) -> Vec<(&'static str, Box<dyn Subject>)>;
}

/// What the recordings hold about a machine after each step.
pub fn report<M: States>(machine: &impl Status<M>, kind: Kind) -> Value {
    match kind {
        Kind::Table => json!({
            "current": machine.current().map(M::id),
            "previous": machine.previous().map(M::id),
            "time_ms": machine.time_in_state_ms(),
            "overflows": machine.overflows(),
        }),
        Kind::Named | Kind::Chart => json!({ "current": machine.current_name() }),
        Kind::Flow | Kind::Parallel => {
            json!({ "active": machine.active().map(|(name, _)| name).collect::<Vec<_>>() })
        }
    }
}

/// Replays a scenario in each of the host's ways. The error describes the first mismatch.
pub fn replay(host: &impl Host, scenario: &Scenario) -> Result<(), String> {
    for (label, mut subject) in host.subjects(scenario) {
        for (number, step) in (1..).zip(&scenario.steps) {
            let result = match &step.op {
                Op::Set { guard, value } => {
                    subject.script().set_guard(guard, *value);
                    None
                }
                // Only a table's requests were recorded with their answer.
                op => subject
                    .perform(op)
                    .filter(|_| scenario.kind == Kind::Table && matches!(op, Op::Request { .. })),
            };
            let calls = std::mem::take(&mut subject.script().calls);
            let after = subject.report(scenario.kind);
            if (result, &calls, &after) != (step.result, &step.calls, &step.after) {
                let Scenario { name, origin, .. } = scenario;
                return Err(format!(
                    "scenario `{name}` ({origin}) differs on {label} at step {number}: {:?}\n\
                     recorded: {}\n     got: {}",
                    step.op,
                    json!({ "result": step.result, "calls": step.calls, "after": step.after }),
                    json!({ "result": result, "calls": calls, "after": after }),
                ));
            }
        }
    }
    Ok(())
}
