//! `StudioPlugin`, against a stand-in for Studio. `studio/check` has the real one.

mod counting;
mod game;
mod link;
mod orders;
mod stand_in;
