//! A run of a machine, step by step, that shows what the checker found.

use std::fmt;

use detent_core::host::OneLine;

use crate::script::Script;

/// The calls that take a new machine to a fault. It prints a numbered line for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run(pub(crate) Vec<Step>);

/// One call of a [`Run`], and what came of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What is done to the machine.
    pub call: Call,
    /// What its functions and its random numbers gave, in the order in which they were asked.
    pub answers: Vec<Answer>,
    /// The states that it entered, in order.
    pub entered: Vec<String>,
    /// The states that are active afterwards, in written order.
    pub active: Vec<String>,
    pub(crate) script: Script,
}

/// What a [`Step`] does to a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Starts it.
    Start,
    /// Sends it this event.
    Send(String),
    /// Updates it once, by these milliseconds.
    Update(u32),
    /// Asks for this state.
    Request(String),
    /// Pushes this state.
    Push(String),
    /// Pops its stack.
    Pop,
}

/// Something that the chart leaves open, and how it came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// What this guard said, or whether this pattern matched.
    Guard(String, bool),
    /// What this delay or weight gave.
    Number(String, u32),
    /// What was drawn from this range of times.
    Drawn(String, u32),
}

impl Run {
    /// Its steps, of which the first starts the machine.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }
}

/// Of a long run, the middle is left out.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AT_EACH_END: usize = 20;

        let middle = AT_EACH_END..self.0.len().saturating_sub(AT_EACH_END);
        for (at, step) in self.0.iter().enumerate() {
            if !middle.contains(&at) {
                write!(f, "{}{:3}. {}", if at == 0 { "" } else { "\n" }, at + 1, OneLine(step))?;
            } else if at == middle.start {
                write!(f, "\n     ... {} more", middle.len())?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.call {
            Call::Start => f.write_str("the machine starts"),
            Call::Send(event) => write!(f, "`{event}` comes"),
            Call::Update(0) => f.write_str("an update comes"),
            Call::Update(ms) => write!(f, "{ms} ms pass"),
            Call::Request(state) => write!(f, "code asks for `{state}`"),
            Call::Push(state) => write!(f, "code pushes `{state}`"),
            Call::Pop => f.write_str("code pops"),
        }?;
        for answer in self.answers.chunk_by(PartialEq::eq).map(|same| &same[0]) {
            match answer {
                Answer::Guard(guard, true) => write!(f, ", `{guard}` says yes"),
                Answer::Guard(guard, false) => write!(f, ", `{guard}` says no"),
                Answer::Number(function, number) => write!(f, ", `{function}` gives {number}"),
                Answer::Drawn(range, number) => write!(f, ", {number} is drawn from {range}"),
            }?;
        }
        match &self.entered[..] {
            [] => Ok(()),
            entered => write!(f, ": it enters `{}`", entered.join("`, `")),
        }
    }
}
