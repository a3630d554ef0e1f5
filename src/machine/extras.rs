//! What the plugin keeps with a machine beside its state. Most machines have none of it.

use std::collections::VecDeque;

use bevy_ecs::entity::Entity;
use detent_core::{
    Error, Fsm, SaveWithEvents,
    host::{Resident, Tenant},
};

use super::{Call, StateMachine, submachine::Gate};
use crate::state_ref::OwnedKey;

#[derive(Clone)]
pub(crate) struct Extras<M: Fsm> {
    settled: Settled,
    /// Whether its transitions are logged.
    logs: bool,
    /// Whether Studio wants all that its rules say, which a crowd does not tell.
    #[cfg(feature = "studio")]
    is_followed: bool,
    /// It is a submachine of another machine's state.
    pub(super) gate: Option<Gate>,
    /// A refusal that had no caller to return to. The next update logs it.
    mistake: Option<Box<Error>>,
    waiting: Option<Box<Waiting<M>>>,
    /// Commands that came too early: during `Startup`, or before its chart.
    calls: VecDeque<Call<M>>,
}

/// Whether the bindings know of every change to the machine.
#[derive(Clone, Copy, PartialEq)]
enum Settled {
    /// They have never seen it, and its type may have none.
    Unseen,
    /// Those of this entity have, and it has changed only by transitions since.
    On(Entity),
    /// It came, with the components beside it, from this entity.
    CopiedFrom(Entity),
    /// It has since been restored, reloaded or cloned.
    No,
}

/// A machine whose table is known only by name so far.
#[derive(Clone)]
pub(crate) struct Waiting<M: Fsm> {
    /// What it is to become.
    pub(crate) save: SaveWithEvents<M::Event>,
    #[cfg(feature = "bevy_asset")]
    pub(crate) chart: Option<bevy_asset::UntypedHandle>,
    pub(crate) deferred: Option<OwnedKey<M>>,
    /// Its seed, if its table turns out to need one and its save has none.
    pub(crate) default_seed: Option<u64>,
    /// The plugin has looked for its table, and will again when a chart loads.
    pub(crate) is_seen: bool,
}

impl<M: Fsm> Default for Extras<M> {
    fn default() -> Self {
        Self {
            settled: Settled::Unseen,
            logs: false,
            #[cfg(feature = "studio")]
            is_followed: false,
            gate: None,
            mistake: None,
            waiting: None,
            calls: VecDeque::new(),
        }
    }
}

impl<M: Fsm> Tenant for Extras<M> {
    fn is_ordinary(&self) -> bool {
        #[cfg(feature = "studio")]
        if self.is_followed {
            return false;
        }
        matches!(self.settled, Settled::Unseen | Settled::On(_))
            && !self.logs
            && self.gate.as_ref().is_none_or(Gate::is_ordinary)
            && self.mistake.is_none()
            && self.waiting.is_none()
            && self.calls.is_empty()
    }

    fn is_blank(&self) -> bool {
        self.is_ordinary() && self.settled == Settled::Unseen && self.gate.is_none()
    }
}

impl<M: Fsm> StateMachine<M> {
    /// Whether a crowd can start it with nothing done for it first.
    #[inline]
    pub(crate) fn is_ready(&self) -> bool {
        self.0.crowd_table().is_some() && !self.0.lacks_seed()
    }

    /// Whether the bindings of `entity` know where it is.
    #[inline]
    pub(crate) fn is_settled_on(&self, entity: Entity) -> bool {
        self.0.tenant().is_some_and(|extras| extras.settled == Settled::On(entity))
    }

    pub(crate) fn settle_on(&mut self, entity: Entity) {
        self.0.change_tenant(|extras| extras.settled = Settled::On(entity));
    }

    pub(super) fn clone_for_a_copy_of(&self, source: Entity) -> Self {
        let mut clone = self.clone();
        if self.0.tenant().is_some_and(|extras| extras.settled != Settled::Unseen) {
            clone.0.change_tenant(|extras| extras.settled = Settled::CopiedFrom(source));
        }
        clone
    }

    /// The entity that its own is a new copy of.
    pub(crate) fn copied_from(&self) -> Option<Entity> {
        if let Settled::CopiedFrom(source) = self.0.tenant()?.settled { Some(source) } else { None }
    }

    /// Notes that it has changed by something other than a transition.
    #[inline]
    pub(crate) fn unsettle(&mut self) {
        if self.0.tenant().is_some_and(|extras| extras.settled != Settled::Unseen) {
            self.0.change_tenant(|extras| extras.settled = Settled::No);
        }
    }

    #[inline]
    pub(crate) fn logs(&self) -> bool {
        self.0.crowd_table().is_none() && self.0.tenant().is_some_and(|extras| extras.logs)
    }

    pub(crate) fn set_logs(&mut self, logs: bool) {
        if logs != self.logs() {
            self.0.change_tenant(|extras| extras.logs = logs);
        }
    }

    #[cfg(feature = "studio")]
    pub(crate) fn set_followed(&mut self, is_followed: bool) {
        if is_followed != self.0.tenant().is_some_and(|extras| extras.is_followed) {
            self.0.change_tenant(|extras| extras.is_followed = is_followed);
        }
    }

    /// Keeps the first error of a method that cannot return one, for the log.
    pub(crate) fn report_later(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.0.change_tenant(|extras| _ = extras.mistake.get_or_insert(Box::new(error)));
        }
    }

    pub(crate) fn take_mistake(&mut self) -> Option<Box<Error>> {
        self.0.tenant()?.mistake.as_ref()?;
        self.0.change_tenant(|extras| extras.mistake.take())
    }

    pub(super) fn waiting_for(save: SaveWithEvents<M::Event>) -> Self {
        let mut machine = Resident::<M, Extras<M>>::named(save.save().table_name());
        machine.reset();
        machine.set_pace(save.save().pace());
        let waiting = Waiting {
            save,
            #[cfg(feature = "bevy_asset")]
            chart: None,
            deferred: None,
            default_seed: None,
            is_seen: false,
        };
        machine.change_tenant(|extras| extras.waiting = Some(Box::new(waiting)));
        Self(machine)
    }

    #[inline]
    pub(crate) fn waiting(&self) -> Option<&Waiting<M>> {
        self.0.tenant()?.waiting.as_deref()
    }

    /// Changes what it waits for, if it waits.
    pub(crate) fn change_waiting<R>(
        &mut self,
        change: impl FnOnce(&mut Waiting<M>) -> R,
    ) -> Option<R> {
        self.waiting()?;
        self.0.change_tenant(|extras| extras.waiting.as_deref_mut().map(change))
    }

    pub(super) fn stop_waiting(&mut self) -> Option<Box<Waiting<M>>> {
        self.waiting()?;
        self.0.change_tenant(|extras| extras.waiting.take())
    }

    #[inline]
    pub(crate) fn queued_calls(&self) -> usize {
        self.0.tenant().map_or(0, |extras| extras.calls.len())
    }

    #[inline]
    pub(crate) fn has_queued_calls(&self) -> bool {
        self.queued_calls() > 0
    }

    pub(crate) fn queue_call(&mut self, call: Call<M>) {
        self.0.change_tenant(|extras| extras.calls.push_back(call));
    }

    /// The oldest command that came too early, unless the machine still waits for its table.
    #[inline]
    pub(crate) fn take_queued_call(&mut self) -> Option<Call<M>> {
        if !self.has_queued_calls() || self.is_waiting() {
            return None;
        }
        self.0.change_tenant(|extras| extras.calls.pop_front())
    }
}
