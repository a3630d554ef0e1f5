//! Actions, tags, final states, chance, timers, held events and parallel states, through a real `App`.

mod actions;
mod finals;
#[path = "../plugin/game.rs"]
#[allow(dead_code, reason = "the plugin's own tests use the rest")]
mod game;
mod held;
mod hero;
#[path = "../plugin/logs.rs"]
mod logs;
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
