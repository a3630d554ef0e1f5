//! The game's rules, played with no window.

mod guards;
mod harness;
mod rounds;
mod saves;
