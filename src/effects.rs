//! What the plugin keeps for a machine type, and the work that needs the whole world.
//!
//! Callbacks run with only their own entity at hand. All else that follows from a call is an
//! [`Effect`], and waits in a queue until commands are applied.

mod apply;
mod attach;
mod calls;
mod effect;
mod feedback;
mod output;
mod queue;
mod runtime;
#[cfg(feature = "studio")]
mod sightings;
mod surges;
mod tables;

pub(crate) use self::{
    apply::{Drain, report},
    attach::{Of, find_changed, find_watched, inserted, settle_soon, watch_soon},
    calls::{EarlyCalls, change, offer, open, submit},
    effect::{Effect, Work},
    output::{Output, Telling, Wanted},
    queue::Order,
    runtime::{Clock, Runtime, Settings},
    tables::Tables,
};
#[cfg(feature = "studio")]
pub(crate) use sightings::Sighting;
