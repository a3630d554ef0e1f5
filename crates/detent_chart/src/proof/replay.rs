//! Takes a real machine through a step of a run, with the answers and the draws that the run has.

use detent_core::host::{
    Chart, Cursor, Trace, Tracer, View,
    chart::Length,
    search::{Decision, HeldOp, Host, Instance, Program, Test},
};

use super::{path::Input, stepper::STUTTER};
use crate::{
    run::{Answer, Step},
    script::Script,
};

/// Does a step to the machine that has this `cursor` and `memory`. No function of the chart is called.
///
/// # Panics
///
/// It may, unless the run was found in this chart, and a new machine has done just the steps before.
pub fn replay(
    step: &Step,
    chart: &Chart,
    cursor: &mut Cursor,
    memory: &mut [u8],
    tracer: &mut dyn Tracer,
) {
    let Script { input, ms, ref branches } = step.script;
    let program = Program::of(chart.clone());
    let mut host = Prompter {
        chart,
        event: input.event(),
        answers: &step.answers,
        given: 0,
        branches: branches.iter(),
        tracer,
    };
    for _ in 0..if input == Input::Stutter { STUTTER } else { 1 } {
        let op = input.op(&View::new(*cursor, chart, memory), ms);
        program.run_with(cursor, memory, &mut host, op);
    }
}

struct Prompter<'a> {
    chart: &'a Chart,
    /// The event that is sent, until the engine takes it.
    event: Option<u8>,
    answers: &'a [Answer],
    given: usize,
    branches: std::slice::Iter<'a, u16>,
    tracer: &'a mut dyn Tracer,
}

impl Prompter<'_> {
    /// The next answer, if it is this function's. A chain that does not end outlasts the answers,
    /// and then each function keeps to its last.
    fn answer(&mut self, function: u16) -> u32 {
        let asked = self.chart.function_name(function);
        let value = |answer: &Answer| match answer {
            Answer::Guard(name, said) if name == asked => Some(u32::from(*said)),
            Answer::Number(name, number) if name == asked => Some(*number),
            _ => None,
        };
        self.given += usize::from(self.answers.get(self.given).and_then(value).is_some());
        self.answers[..self.given].iter().rev().find_map(value).unwrap_or(0)
    }

    /// The random number that makes a range of times come out as the next answer.
    fn number_for(&mut self, start: u32, end: u32) -> Option<u32> {
        let &Answer::Drawn(_, length) = self.answers.get(self.given)? else { return None };
        self.given += 1;
        let number = (u64::from(length - start) << 32).div_ceil((end - start).into());
        Some((number as u32).max(1))
    }
}

impl Host for Prompter<'_> {
    fn call(&mut self, _: &mut Instance<'_>, function: u16) -> u32 {
        let clauses = self.chart.rules.iter().flat_map(|rule| self.chart.clauses_of(rule));
        let mut tests = clauses.map(|clause| clause.test);
        // A callback may have the name of a guard.
        if tests.any(|test| calls(test, function)) { self.answer(function) } else { 0 }
    }

    fn open_event(&mut self) -> Option<u8> {
        self.event.take()
    }

    fn close_event(&mut self) {}

    fn waiting_events(&self) -> u16 {
        self.event.is_some().into()
    }

    fn held(&mut self, _: HeldOp) {}

    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>) {
        self.tracer.trace(&instance.view(), trace);
    }

    fn decide(&mut self, _: &mut Instance<'_>, decision: Decision<'_>) -> Option<u32> {
        match decision {
            Decision::Length(timer) if let Length::Drawn(start, end) = timer.length => {
                self.number_for(start, end)
            }
            Decision::Draw(choice) => {
                let chart = self.chart;
                for (_, branch) in chart.branches(choice) {
                    if let Some(Length::Read(function)) = chart.weight(branch) {
                        self.answer(function);
                    }
                }
                self.branches.next().map(|&branch| branch.into())
            }
            _ => None,
        }
    }
}

/// Whether a clause takes its answer from this function.
fn calls(test: Test, function: u16) -> bool {
    match test {
        Test::Guard(it)
        | Test::Pattern(it)
        | Test::AfterRead(it)
        | Test::Weight(Length::Read(it)) => it == function,
        Test::Timer(timer) => {
            matches!(timer.length, Length::Read(it) | Length::ReadOnce(it) if it == function)
        }
        _ => false,
    }
}
