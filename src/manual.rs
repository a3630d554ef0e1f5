//! The pages of the manual, so that `cargo test` runs their Rust blocks.
//! `tests/manual.rs` fails if a page is missing here.

#[doc = include_str!("../docs/behaviour.md")]
mod behaviour {}

#[doc = include_str!("../docs/chart-format.md")]
mod chart_format {}

#[doc = include_str!("../docs/saves-format.md")]
mod saves_format {}
