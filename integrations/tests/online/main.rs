//! A server and its clients in one process, over links with delay, jitter and loss.

mod game;
mod lightyear;
mod link;
mod replicon;
