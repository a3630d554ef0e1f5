//! Components that make an entity's machines explain themselves.

use bevy_ecs::prelude::*;
#[cfg(feature = "bevy_reflect")]
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

/// Makes each machine on this entity keep its last transitions and refusals, for
/// [`StateMachine::recording`](crate::StateMachine::recording). Removing it drops them.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component, Default, Clone))]
pub struct RecordTransitions {
    pub(crate) capacity: u16,
}

impl RecordTransitions {
    /// Keeps the last `capacity` records. The default is 32.
    pub const fn last(capacity: u16) -> Self {
        Self { capacity }
    }
}

impl Default for RecordTransitions {
    fn default() -> Self {
        Self::last(32)
    }
}

/// Makes each machine on this entity log its transitions, at the `info` level.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component, Default, Clone))]
pub struct LogTransitions;
