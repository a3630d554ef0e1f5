//! Recipes for Detent beside other crates. The manual shows them, and `tests/bevy` runs them.

// A recipe's items are public only for its tests, and the manual explains them.
#![allow(missing_docs)]

pub mod animation;
pub mod input;
pub mod physics;
pub mod scenes;
