//! When to give back the memory that a surge of effects took, such as a crowd's first frame.

/// Updates in one spell.
const SPELL: u32 = 64;
/// Buffers for this many effects are not worth freeing.
const FEW: usize = 4096;

#[derive(Default)]
pub(super) struct Surges {
    updates: u32,
    /// The most effects at once in this spell, and since memory was last given back.
    lately: usize,
    most: usize,
}

impl Surges {
    pub(super) fn count(&mut self, effects: usize) {
        self.lately = self.lately.max(effects);
    }

    /// Call once for each update. True if a whole spell has needed under a quarter of the buffers.
    pub(super) fn has_ebbed(&mut self) -> bool {
        self.updates = (self.updates + 1) % SPELL;
        if self.updates != 0 {
            return false;
        }
        let lately = std::mem::take(&mut self.lately);
        let ebbed = self.most > FEW && lately < self.most / 4;
        self.most = if ebbed { lately } else { self.most.max(lately) };
        ebbed
    }
}
