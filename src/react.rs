//! All that follows from a call, once the whole world is at hand.
//!
//! `apply` goes through the log of transitions. `messages` reads it in one batch. For the other
//! readers, `reactions` turns each call's entries into its exits and enters: `observers`, `scoped`, and
//! the `bindings`, which are state `components` and `submachines`. `jumps` follows a machine that has
//! changed by anything but a transition, and `replicas` turns such a change into transitions.

mod apply;
mod bindings;
mod births;
mod calls;
mod components;
mod difference;
mod feedback;
mod in_place;
mod jumps;
mod listed;
mod mask;
mod messages;
mod observers;
mod order;
mod queue;
mod reactions;
mod registry;
mod replicas;
mod runtime;
mod scoped;
mod submachines;
mod tables;
mod tasks;

#[cfg(feature = "studio")]
pub(crate) use self::runtime::Seen;
pub(crate) use self::{
    apply::{Drain, drain, is_listened_to, report},
    bindings::{Bindings, expect_copy, sync},
    births::{Births, time},
    calls::{EarlyCalls, call_now, change, offer, open, submit},
    in_place::{find_assigned, find_changed, find_watched},
    jumps::{Of, admit, attach, enabled, look, number_copies, watch},
    order::InOrder,
    registry::{Binding, TypeIndex},
    replicas::{advance_replicas, find_overwritten, take_over},
    runtime::{Buffers, CallKind, Clock, Runtime, Settings},
    scoped::{Scopes, scope_added, scope_discarded},
    tables::{Fallbacks, Tables},
    tasks::{forget_task, note_task, waits_for_task},
};
pub use self::{
    observers::for_state,
    scoped::{DespawnOnStateExit, ScopedEntities},
};
