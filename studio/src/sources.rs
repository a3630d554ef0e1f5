//! Where trace comes from. Each source opens a session, and gives it bytes.

pub mod file;
pub mod game;
pub mod serial;
