//! Crowds take shortcuts that a lone machine does not. A recorder keeps a machine off them, so the
//! same crowd with and without one must do the same.

#![expect(clippy::duplicate_mod, reason = "each kind of data has shortcuts of its own")]

#[path = "crowds"]
mod in_groups {
    use bevy_detent::Ecs as Data;

    mod cases;
}

#[path = "crowds"]
mod one_at_a_time {
    use bevy_detent::EcsMut as Data;

    mod cases;
}
