//! Counting the polled guards that keep saying no, and the scores that keep being asked, so that they do
//! not flood a live trace.

use super::recorder::What;

/// How many are counted, and not sent one by one.
const COUNTED: usize = 8;
/// How often the counts are sent.
pub const COUNT_MS: u32 = 1000;

/// Stands for the clause of a score.
const SCORE: u16 = u16::MAX;

/// A polled rule that has said no since the last transition, or a branch that has had a score.
#[derive(Clone, Copy)]
struct Refusal {
    current: u8,
    rule: u16,
    clause: u16,
    score: [u8; 4],
    /// How often it has done so again, and the reader has not been told.
    times: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Refusals {
    places: [Refusal; COUNTED],
    len: u8,
}

impl Refusals {
    pub(super) const NONE: Self = Self {
        places: [Refusal { current: 0, rule: 0, clause: 0, score: [0; 4], times: 0 }; COUNTED],
        len: 0,
    };

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Counts what has been sent before. If it has not, it gives false, and the next is counted if there
    /// is a place for it.
    pub(super) fn count(&mut self, current: u8, what: &What) -> bool {
        let (rule, clause, score) = match *what {
            What::SaidNo(rule, None, clause) => (rule, clause, [0; 4]),
            What::Scored(branch, score) => (branch, SCORE, score),
            _ => return false,
        };
        for (at, it) in self.places.iter_mut().enumerate() {
            if at == usize::from(self.len) {
                *it = Refusal { current, rule, clause, score, times: 0 };
                self.len += 1;
                break;
            } else if (it.current, it.rule, it.clause) == (current, rule, clause) {
                it.score = score;
                it.times = it.times.saturating_add(1);
                return true;
            }
        }
        false
    }

    /// The state, the record and the count of one that has been counted. Its count then begins again.
    pub(super) fn take_count(&mut self) -> Option<(u8, What, u16)> {
        // Counts are taken before a transition clears them, so a place that is not in use has none.
        let it = self.places.iter_mut().find(|it| it.times > 0)?;
        let what = match it.clause {
            SCORE => What::Scored(it.rule, it.score),
            clause => What::SaidNo(it.rule, None, clause),
        };
        Some((it.current, what, core::mem::take(&mut it.times)))
    }
}
