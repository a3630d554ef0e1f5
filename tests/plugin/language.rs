//! Actions, tags, final states, chance, timers, held events and parallel states, through a real `App`.

mod actions;
mod finals;
mod held;
mod hero;
mod parallel;
#[cfg(feature = "bevy_asset")]
mod reloads;
mod seeds;
mod tags;
mod timers;
mod twins;
#[cfg(feature = "bevy_reflect")]
mod whole;
mod work;
