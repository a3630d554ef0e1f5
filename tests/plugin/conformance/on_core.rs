//! Scenarios on `Machine` and `NamedMachine`.

use detent_core::{MaybeMemory, MaybeRecorder, limits::MEMORY, prelude::*};
use serde_json::Value;

use crate::conformance::{
    replay::{Host, Subject, report},
    scenario::{Kind, Op, Scenario},
    script::{Event, Script, Scripted, event, table},
};

every_id!(Id);

impl Fsm for Id {
    type Data = Plain<Script>;
    type Event = Event;
}

impl Scripted for Id {
    fn script<'a>(me: &'a Me<Self>) -> &'a Script {
        me
    }

    fn script_mut<'a>(me: &'a mut Me<Self>) -> &'a mut Script {
        me
    }
}

pub struct Core;

impl Host for Core {
    fn subjects(&self, scenario: &Scenario) -> Vec<(&'static str, Box<dyn Subject>)> {
        fn boxed<T: Driven + 'static>(machine: T, scenario: &Scenario) -> Box<dyn Subject> {
            Box::new((machine, Script::new(scenario)))
        }
        if scenario.kind == Kind::Named {
            let named = || NamedMachine::<Id>::new("recorded");
            return vec![
                ("a named machine", boxed(named(), scenario)),
                ("a named machine with a recorder", boxed(named().with_recorder(4), scenario)),
            ];
        }
        // Each takes another path through the engine. A stack makes even a flat table a chart.
        let [plain, stacked] = [0, 1].map(|depth| table::<Id>(scenario).stack(depth).build());
        let machine = || Machine::new(plain.clone().unwrap());
        let roomy = |machine: Machine<Id>| machine.with_memory_of::<MEMORY>();
        let mut subjects = vec![
            ("a machine with memory", boxed(roomy(machine()), scenario)),
            (
                "a machine with memory and a recorder",
                boxed(roomy(machine()).with_recorder::<4>(), scenario),
            ),
            ("a table with a stack", boxed(roomy(Machine::new(stacked.unwrap())), scenario)),
        ];
        if scenario.states.iter().all(|row| row.parent.is_none()) {
            subjects.push(("a bare machine", boxed(machine(), scenario)));
        }
        subjects
    }
}

trait Driven: Status<Id> {
    fn perform(&mut self, script: &mut Script, op: &Op) -> Option<bool>;
}

impl<T: Driven> Subject for (T, Script) {
    fn perform(&mut self, op: &Op) -> Option<bool> {
        self.0.perform(&mut self.1, op)
    }

    fn report(&mut self, kind: Kind) -> Value {
        report(&self.0, kind)
    }

    fn script(&mut self) -> &mut Script {
        &mut self.1
    }
}

impl<S: MaybeMemory, R: MaybeRecorder> Driven for Machine<Id, S, R> {
    fn perform(&mut self, script: &mut Script, op: &Op) -> Option<bool> {
        match op {
            Op::Start { state: None } => return Some(self.start(script).is_ok()),
            Op::Start { state: Some(state) } => {
                return Some(self.start_in(script, state.key()).is_ok());
            }
            Op::Request { state } => return Some(self.request(script, state.key()).is_ok()),
            Op::Send { event: name } => return Some(self.send(script, event(name))),
            Op::Update { dt_ms } => self.update(script, *dt_ms),
            Op::Restart => self.restart(script),
            Op::Reset => self.reset(),
            other => panic!("a table cannot do {other:?}"),
        }
        None
    }
}

impl Driven for NamedMachine<Id> {
    fn perform(&mut self, script: &mut Script, op: &Op) -> Option<bool> {
        let result = match op {
            Op::Add(object) if object.make_current => {
                self.add_as_current(&object.state, object.clone())
            }
            Op::Add(object) => self.add(&object.state, object.clone()),
            Op::Request { state } => self.request(script, state.key()),
            Op::Delay { state } => self.defer(state.key()),
            Op::Update { dt_ms } => {
                self.update(script, *dt_ms);
                return None;
            }
            other => panic!("a named machine cannot do {other:?}"),
        };
        Some(result.is_ok())
    }
}
