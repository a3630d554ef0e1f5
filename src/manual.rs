//! The pages of the manual, so that `cargo test` runs their Rust blocks.
//! `tests/manual.rs` fails if a page is missing here.
