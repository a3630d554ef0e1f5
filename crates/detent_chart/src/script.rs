//! What the checker does to a machine, in the engine's terms.

use detent_core::{
    Cause,
    host::{Op, Pending, Position, View},
};

/// What it takes to repeat a step, besides its answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Script {
    pub(crate) input: Input,
    /// The length of an update.
    pub(crate) ms: u32,
    /// The branch that each `random` drew.
    pub(crate) branches: Vec<u16>,
}

/// What is done to a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    #[default]
    Start,
    Event(u8),
    Update,
    Request(u8),
    Push(u8),
    Pop,
    /// No call: one period is taken off the time of an `every` that has fired, if that many have passed.
    Beat,
    /// No call: a few updates in which no time passes and no guard changes its mind.
    Stutter,
    /// No call: an update that counts no tick, to see whether the machine has to move.
    Glance,
}

impl Input {
    /// Whether it is code that moves the machine, and no rule.
    pub(crate) fn is_by_code(self) -> bool {
        matches!(self, Self::Request(_) | Self::Push(_) | Self::Pop)
    }

    pub(crate) fn event(self) -> Option<u8> {
        if let Self::Event(kind) = self { Some(kind) } else { None }
    }

    /// What the engine is to do for it, on a machine that allows it. An update is by `ms`.
    pub(crate) fn op(self, view: &View<'_>, ms: u32) -> Op {
        Op::Transition(match self {
            Self::Start => Pending::new(view.chart.initial, Cause::Start),
            Self::Request(row) => view.request(row),
            Self::Push(row) => view.push(row).expect("the stack has room"),
            Self::Pop => view.pop().expect("the stack is not empty"),
            Self::Event(_) => return Op::Event,
            Self::Update | Self::Beat | Self::Stutter | Self::Glance => return Op::Update(ms),
        })
    }
}
