//! What is bound to a state never drifts from it, however the machine got there and whoever asked.

mod commands;
mod components;
#[path = "../plugin/game.rs"]
#[allow(dead_code, reason = "it is shared with the plugin's other tests")]
mod game;
mod lockstep;
#[path = "../plugin/logs.rs"]
mod logs;
mod panics;
mod random;
mod recorder;
mod reloads;
mod saves;
mod soldier;
mod submachines;
