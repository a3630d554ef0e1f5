//! The optional parts of a [`Machine`](crate::Machine). `()` stands for one that is absent.

use crate::{Memory, Recorder};

/// [`Memory`] or `()`.
pub trait MaybeMemory: Copy {
    fn get(&self) -> Option<&Memory> {
        None
    }

    fn get_mut(&mut self) -> Option<&mut Memory> {
        None
    }
}

impl MaybeMemory for () {}

impl MaybeMemory for Memory {
    fn get(&self) -> Option<&Memory> {
        Some(self)
    }

    fn get_mut(&mut self) -> Option<&mut Memory> {
        Some(self)
    }
}

/// [`Recorder`] or `()`.
pub trait MaybeRecorder {
    fn advance(&mut self, _dt_ms: u32) {}
}

impl MaybeRecorder for () {}

impl<const N: usize> MaybeRecorder for Recorder<N> {
    fn advance(&mut self, dt_ms: u32) {
        self.0.advance(dt_ms);
    }
}
