//! What is known of one game, board or file.

mod board;
mod breakpoints;
mod chart;
mod configuration;
mod control;
mod crowd;
mod history;
mod intake;
mod manifests;
mod priority;
mod session;
mod tape;

#[cfg(test)]
pub mod samples;
#[cfg(test)]
mod tests;

pub use self::{
    breakpoints::Spot,
    chart::{Chart, Rule},
    configuration::Configuration,
    crowd::{Crowd, Tally},
    history::{Cursor, Entity, Entry, Happening, History, MachineId},
    session::{Kind, Session, Table},
};
