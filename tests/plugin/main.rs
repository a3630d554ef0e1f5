//! The plugin, through a real `App`. It is one binary because linking Bevy is slow.

#[cfg(feature = "bevy_state")]
mod app_states;
#[cfg(all(feature = "bevy_asset", feature = "serialize"))]
mod assets;
#[cfg(all(feature = "bevy_asset", feature = "serialize"))]
mod bindings;
mod change_detection;
#[cfg(feature = "bevy_asset")]
mod chart_assets;
#[cfg(all(debug_assertions, feature = "bevy_asset"))]
mod checker;
mod claims;
mod conformance;
mod crowds;
mod debugging;
mod despawning;
mod echoes;
mod game;
mod handovers;
mod hit_stop;
mod inputs;
mod kernels;
mod language;
mod logs;
mod machine_types;
mod mistakes;
mod named;
mod names;
mod nesting;
mod npc;
mod observers;
#[cfg(feature = "serialize")]
mod packets;
mod prelude;
#[cfg(feature = "bevy_reflect")]
mod reflection;
mod replicas;
mod requests;
mod rig;
mod rollback;
#[cfg(feature = "serialize")]
mod saves;
mod scoped_entities;
#[cfg(feature = "serialize")]
mod shuffled_saves;
mod starting;
mod state_components;
#[cfg(feature = "studio")]
mod studio;
mod submachines;
mod tasks;
mod threads;
mod time;
mod visit_data;
mod writing;
