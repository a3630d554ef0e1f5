//! The `detent` command.

fn main() {}
