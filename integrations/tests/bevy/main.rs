//! The plugin with Bevy's own tools and with other crates, which are too large for the main workspace.

mod animation;
mod game;
mod headless;
mod input;
mod physics;
mod remote;
mod rollback;
mod scenes;
mod world_saves;
