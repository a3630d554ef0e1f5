//! What is known of one game, board or file.

mod breakpoints;
mod chart;
mod control;
mod crowd;
mod history;
mod intake;
mod manifests;
mod pose;
mod session;
mod tape;

#[cfg(test)]
pub mod samples;
#[cfg(test)]
mod tests;

pub use self::{
    breakpoints::Spot,
    chart::{Chart, Rule},
    crowd::{Crowd, Tally},
    history::{Cursor, Entity, Entry, Happening, History, MachineId},
    pose::Pose,
    session::{Kind, Session, Table},
};
