//! The plugin with Bevy's own tools, which are too large for the main workspace.

mod game;
mod remote;
mod world_saves;
