//! The plugin, through a real `App`. It is one binary because linking Bevy is slow.

mod change_detection;
#[cfg(feature = "bevy_asset")]
mod chart_assets;
mod crowds;
mod debugging;
mod despawning;
mod echoes;
mod game;
mod kernels;
mod logs;
mod machine_types;
mod mistakes;
mod named;
mod nesting;
mod npc;
mod observers;
mod prelude;
#[cfg(feature = "bevy_reflect")]
mod reflection;
mod regions;
mod requests;
mod rollback;
#[cfg(feature = "serialize")]
mod saves;
mod scoped_entities;
#[cfg(feature = "serialize")]
mod shuffled_saves;
mod starting;
mod state_components;
mod threads;
mod time;
