//! What is bound to a state never drifts from it, however the machine got there and whoever asked.

mod commands;
mod components;
mod lockstep;
mod panics;
mod random;
mod recorder;
mod reloads;
mod saves;
mod soldier;
mod submachines;
