//! Counting the polled guards that keep saying no, so that they do not flood a live trace.

/// How many have their refusals counted, and not sent one by one.
const COUNTED: usize = 8;
/// How often the counts are sent.
pub const COUNT_MS: u32 = 1000;

/// A polled rule that has said no since the last transition.
#[derive(Clone, Copy)]
pub(super) struct Refusal {
    pub(super) current: u8,
    pub(super) rule: u16,
    pub(super) clause: u16,
    /// How often it has done so again, and the reader has not been told.
    pub(super) times: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Refusals {
    places: [Refusal; COUNTED],
    len: u8,
}

impl Refusals {
    pub(super) const NONE: Self =
        Self { places: [Refusal { current: 0, rule: 0, clause: 0, times: 0 }; COUNTED], len: 0 };

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Counts a refusal that has been sent before. If it has not, it gives false, and the next is
    /// counted if there is a place for it.
    pub(super) fn count(&mut self, current: u8, rule: u16, clause: u16) -> bool {
        for (at, it) in self.places.iter_mut().enumerate() {
            if at == usize::from(self.len) {
                *it = Refusal { current, rule, clause, times: 0 };
                self.len += 1;
                break;
            } else if (it.current, it.rule, it.clause) == (current, rule, clause) {
                it.times = it.times.saturating_add(1);
                return true;
            }
        }
        false
    }

    /// One that has been counted, whose count then begins again.
    pub(super) fn take_count(&mut self) -> Option<Refusal> {
        // Counts are taken before a transition clears them, so a place that is not in use has none.
        let refusal = self.places.iter_mut().find(|it| it.times > 0)?;
        Some(Refusal { times: core::mem::take(&mut refusal.times), ..*refusal })
    }
}
