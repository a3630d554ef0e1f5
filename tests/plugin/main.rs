//! The plugin, through a real `App`. It is one binary because linking Bevy is slow.

mod change_detection;
mod despawning;
mod game;
mod logs;
mod machine_types;
mod mistakes;
mod nesting;
mod npc;
mod observers;
mod requests;
mod scoped_entities;
mod starting;
mod state_components;
mod threads;
mod time;
