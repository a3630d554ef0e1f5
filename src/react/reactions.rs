//! From one call's entries in the log to what is done for it, in order.

use bevy_ecs::world::CommandQueue;
use detent_core::{
    host::{Change, Move, NONE, Stage},
    limits::LEAVES,
};
use smallvec::SmallVec;

use super::{bindings::NetChange, mask::Mask, registry::Type};
use crate::{
    state_ref::Label,
    transitions::{Item, Job, Jump},
};

pub(super) enum Reaction {
    /// It is `None` once it has been taken, as are a job and a jump.
    Commands(Option<Box<CommandQueue>>),
    Job(Option<Job>),
    Exited(Label, Change),
    /// The state's scoped entities go.
    EndScope(Label),
    /// Those of the state's tag with this index go.
    EndTag(Label, usize),
    Bind(NetChange),
    Entered(Label, Change),
    Finished(Label),
    /// What commands have inserted for these bindings goes, if their states are over.
    RemoveStrays(Mask),
    Jumped(Option<Box<Jump>>),
}

impl Reaction {
    /// What calls can share stays.
    #[inline(always)]
    pub(super) fn take(&mut self) -> Self {
        match self {
            Self::Commands(queue) => Self::Commands(queue.take()),
            Self::Job(job) => Self::Job(job.take()),
            Self::Jumped(jump) => Self::Jumped(jump.take()),
            Self::Exited(state, change) => Self::Exited(state.clone(), *change),
            Self::EndScope(state) => Self::EndScope(state.clone()),
            Self::EndTag(state, at) => Self::EndTag(state.clone(), *at),
            Self::Bind(change) => Self::Bind(change.clone()),
            Self::Entered(state, change) => Self::Entered(state.clone(), *change),
            Self::Finished(state) => Self::Finished(state.clone()),
            Self::RemoveStrays(crossed) => Self::RemoveStrays(crossed.clone()),
        }
    }
}

/// Turns a call's entries into reactions. It leaves out those that nobody wants.
pub(super) struct Planner<'a> {
    reactions: &'a mut Vec<Reaction>,
    observers: bool,
    scopes: bool,
    bindings: Option<&'a Type>,
    /// The first reaction of the last transition, and the place of [`Reaction::Bind`].
    transition: usize,
    bind: Option<usize>,
    change: NetChange,
    /// The exited states that have tags, if scopes count.
    tagged: SmallVec<[Label; 1]>,
    /// The rows that have been entered, if the chart lists components.
    entered: Vec<u8>,
    /// A state of the machine, if it has moved, and its leaves since.
    states: Option<Label>,
    leaves: [u8; LEAVES],
    has_commands: bool,
}

impl<'a> Planner<'a> {
    #[inline]
    pub(super) fn new(
        reactions: &'a mut Vec<Reaction>,
        observers: bool,
        scopes: bool,
        bindings: Option<&'a Type>,
    ) -> Self {
        Self {
            transition: reactions.len(),
            reactions,
            observers,
            scopes,
            bindings,
            bind: None,
            change: NetChange::default(),
            tagged: SmallVec::new(),
            entered: Vec::new(),
            states: None,
            leaves: [NONE; LEAVES],
            has_commands: false,
        }
    }

    #[inline]
    pub(super) fn plan(mut self, items: impl Iterator<Item = Item>) {
        let mut moves = SmallVec::<[Move; 2]>::new();
        for item in items {
            match item {
                Item::Moved(states, step) => {
                    if !step.is_joined {
                        self.transition(&mut moves);
                    }
                    self.states = Some(states);
                    self.leaves[0] =
                        if step.is_late_entry() { step.exit.to } else { step.enter.to };
                    moves.push(step);
                }
                Item::Leaves(leaves) => self.leaves = leaves,
                Item::Commands(queue, stage) => {
                    self.has_commands = true;
                    self.transition(&mut moves);
                    self.insert(Reaction::Commands(Some(queue)), stage);
                }
                Item::Job(job) => {
                    self.transition(&mut moves);
                    self.reactions.push(Reaction::Job(Some(job)));
                }
                Item::Jumped(jump) => self.reactions.push(Reaction::Jumped(Some(jump))),
                _ => {}
            }
        }
        self.transition(&mut moves);
        self.finish();
    }

    /// Adds the exits and the enters of the moves that make one transition, and takes those away.
    #[inline]
    fn transition(&mut self, moves: &mut SmallVec<[Move; 2]>) {
        let Some(states) = self.states.take_if(|_| !moves.is_empty()) else { return };
        let chart = states.chart();
        if moves.len() > 1 {
            moves.sort_by_key(|step| step.lane(chart));
        }
        self.transition = self.reactions.len();
        for step in moves.iter().rev() {
            step.exits(chart).for_each(|row| self.exit(states.at(row), step.exit));
        }
        for step in moves.drain(..) {
            step.enters(chart).for_each(|row| self.enter(states.at(row), step.enter));
        }
        self.states = Some(states);
    }

    #[inline]
    fn exit(&mut self, state: Label, change: Change) {
        if let Some(bindings) = self.bindings {
            bindings.add_all(&state, &mut self.change.crossed);
        }
        if self.observers {
            self.reactions.push(Reaction::Exited(state.clone(), change));
        }
        if self.scopes {
            self.tagged.extend(state.tags().next().map(|_| state.clone()));
            self.reactions.push(Reaction::EndScope(state));
        }
    }

    #[inline]
    fn enter(&mut self, state: Label, change: Change) {
        if let Some(bindings) = self.bindings {
            bindings.add_all(&state, &mut self.change.crossed);
            bindings.add_own(&state, &mut self.change.renewed);
            self.entered.extend((!state.chart().components().is_empty()).then_some(state.row()));
            // The whole chain's net change comes before any `enter` can build on it.
            self.place_bind();
        }
        if self.observers {
            let finished = state.chart().finishes(state.row()).then(|| state.clone());
            self.reactions.push(Reaction::Entered(state, change));
            self.reactions.extend(finished.map(Reaction::Finished));
        }
    }

    fn place_bind(&mut self) -> usize {
        *self.bind.get_or_insert_with(|| {
            self.reactions.push(Reaction::Bind(NetChange::default()));
            self.reactions.len() - 1
        })
    }

    /// Puts a callback's commands ahead of the event of its state, and an action's ahead of the enters.
    fn insert(&mut self, commands: Reaction, stage: Stage) {
        let follows = |reaction: &Reaction| match (stage, reaction) {
            (Stage::Exit(row), Reaction::Exited(state, _))
            | (Stage::Enter(row), Reaction::Entered(state, _)) => state.row() == row,
            (Stage::Actions, Reaction::Bind(_) | Reaction::Entered(..)) => true,
            _ => false,
        };
        let later = self.reactions[self.transition..].iter().position(follows);
        let at = later.map_or(self.reactions.len(), |later| self.transition + later);
        self.reactions.insert(at, commands);
        self.bind.iter_mut().filter(|bind| **bind >= at).for_each(|bind| *bind += 1);
    }

    #[inline]
    fn finish(mut self) {
        let (mut strays, may_insert) =
            (Mask::default(), self.has_commands || self.states.is_some());
        if let Some(states) = self.states.take() {
            let (chart, leaves) = (states.chart(), self.leaves);
            let leaves = &leaves[..usize::from(chart.root.lanes)];
            let active = || leaves.iter().flat_map(|&leaf| chart.outwards(leaf));
            if let Some(bindings) = self.bindings {
                active().for_each(|row| bindings.add_all(&states.at(row), &mut self.change.wanted));
                // Regions have their ancestors in common.
                let mut rows: Vec<u8> =
                    active().take_while(|_| !chart.components().is_empty()).collect();
                rows.sort_unstable();
                rows.dedup();
                for row in rows {
                    self.change.lists.add(bindings, &states.at(row), self.entered.contains(&row));
                }
                strays = self.change.crossed.clone();
                let bind = self.place_bind();
                self.reactions[bind] = Reaction::Bind(std::mem::take(&mut self.change));
            }
            for state in &self.tagged {
                let is_over =
                    |tag: &str| !active().any(|row| chart.tags_of(row).any(|it| it == tag));
                let over = state.tags().enumerate().filter(|(_, tag)| is_over(tag));
                self.reactions.extend(over.map(|(at, _)| Reaction::EndTag(state.clone(), at)));
            }
        }
        if may_insert && self.observers && self.bindings.is_some() {
            self.reactions.push(Reaction::RemoveStrays(strays));
        }
    }
}
