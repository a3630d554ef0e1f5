//! Stands in for time.
//!
//! Where a machine keeps milliseconds, the search has it keep the number of a variable, and updates
//! it by 0. So the engine itself clears and copies clocks, and only their comparisons come here.
//! Ticks are counted as they are.

use detent_core::host::{
    Position,
    chart::{Length, Unit},
    search::{Instance, Lasting, NO_SLOT, Slots, Test, TimerSlots},
};

use super::{
    model::{LONGEST, lengths},
    path::{Input, Note, Path, Sum},
    zone::{Bound, UNBOUNDED, Variable, ZERO},
};

/// In the word of an `every`, says that the periods which have passed are yet to be taken off.
pub(super) const HAS_FIRED: u32 = 1 << 16;

/// In the word of a guard's `for`, says that it has a clock, which may be [`ZERO`].
const IS_COUNTING: u32 = HAS_FIRED;

/// What a timer keeps for its length if that is not decided, and once it has run out in ticks.
const OPEN: u32 = u32::MAX;
const RUN_OUT: u32 = 1;

/// The period of an `every`, if it has just one in this visit.
pub(super) fn period(timer: &TimerSlots, memory: &[u8]) -> Option<u32> {
    match timer.length {
        Length::Fixed(period) => Some(period),
        _ => Some(memory.word(timer.value)).filter(|&it| it != OPEN && timer.value != NO_SLOT),
    }
}

/// Answers the engine's questions about time, on one path.
pub(super) struct Timers<'a, 'i> {
    pub(super) path: &'a mut Path,
    pub(super) instance: &'a mut Instance<'i>,
    /// Whether a period that is drawn or read is its shortest or its longest. Otherwise it is
    /// anything, anew for each period.
    pub(super) is_strict: bool,
}

impl Timers<'_, '_> {
    fn clock(&self) -> Variable {
        self.instance.clock(self.instance.state) as Variable
    }

    /// What a timer keeps for a visit, in place of what it would draw or read.
    pub(super) fn begin_visit(&mut self, timer: &TimerSlots) -> Option<u32> {
        if timer.value == NO_SLOT {
            return None;
        }
        let (least, most) = lengths(timer);
        let (kept, length) = if timer.repeats && self.is_strict {
            let period = if self.path.either() { most } else { least };
            (period, period.into())
        } else if timer.repeats || timer.unit == Unit::Ticks {
            (OPEN, most.into())
        } else {
            // A clock of its own, which starts ahead by as much as the length is short of the longest.
            let clock = self.clock();
            let ahead = self.path.offset(clock, 0, (most - least).into());
            (ahead.into(), Sum { base: most, plus: clock, minus: ahead })
        };
        self.path.note(Note::Length(self.instance.state, *timer, length));
        Some(kept)
    }

    /// Whether a clause is true, unless the engine can tell. `carries` says whether its rule does.
    pub(super) fn test(&mut self, test: &Test, carries: bool) -> Option<bool> {
        let unit = match test {
            Test::Timer(timer) => timer.unit,
            Test::Lasted(lasting) => lasting.unit,
            _ => test.turning_points().map_or(Unit::Ms, |(_, unit)| unit),
        };
        Some(match *test {
            _ if unit == Unit::Ticks && self.path.action.input == Input::Glance => false,
            Test::After(ms) => self.after(self.clock(), ms, carries),
            Test::AfterRead(function) => self.after_read(function, carries),
            Test::During(window) if unit == Unit::Ms => {
                let clock = self.clock();
                self.path.has_reached(clock, window.first)
                    && (window.last == u32::MAX || !self.path.has_reached(clock, window.last + 1))
            }
            Test::Lasted(lasting) if unit == Unit::Ms => self.has_lasted(lasting),
            Test::Timer(timer) if timer.repeats => self.every(&timer),
            Test::Timer(timer) if self.instance.memory.word(timer.progress) == 0 => {
                match (timer.length, unit) {
                    (Length::Read(function), _) => self.after_read(function, carries),
                    (Length::Fixed(_), Unit::Ticks) => return None,
                    (Length::Fixed(ms), Unit::Ms) => self.after(self.clock(), ms, carries),
                    (_, Unit::Ticks) => self.after_some_ticks(&timer),
                    (_, Unit::Ms) => {
                        let own = self.instance.memory.word(timer.value) as Variable;
                        self.after(own, lengths(&timer).1, carries)
                    }
                }
            }
            _ => return None,
        })
    }

    fn after(&mut self, clock: Variable, ms: u32, carries: bool) -> bool {
        let has_reached = self.path.has_reached(clock, ms);
        if has_reached && carries {
            let ms = i64::from(ms);
            self.instance.timer_value = self.path.offset(clock, -ms, -ms).into();
        }
        has_reached
    }

    fn has_lasted(&mut self, Lasting { length, slot, .. }: Lasting) -> bool {
        let word = self.instance.memory.word(slot);
        let has_lasted = word != 0 && self.path.has_reached(word as Variable, length);
        if has_lasted || word == 0 {
            self.instance.memory.set_word(slot, IS_COUNTING | u32::from(ZERO));
        }
        has_lasted
    }

    fn after_read(&mut self, function: u16, carries: bool) -> bool {
        let has_reached = self.path.either();
        let mut length = Sum::from(if has_reached { 0 } else { LONGEST });
        if has_reached && carries {
            length.plus = self.clock();
            length.minus = self.path.offset(length.plus, -UNBOUNDED, 0);
            self.instance.timer_value = length.minus.into();
        }
        self.path.note(Note::Gave(function, length));
        has_reached
    }

    /// Each try is at a later tick, so the length can be left open until it runs out.
    fn after_some_ticks(&mut self, timer: &TimerSlots) -> bool {
        let state = self.instance.state;
        let (least, most) = lengths(timer);
        let ticks = self.instance.view().elapsed(state, Unit::Ticks);
        if self.instance.memory.word(timer.value) == OPEN
            && ticks >= least
            && (ticks >= most || self.path.either())
        {
            self.instance.memory.set_word(timer.value, RUN_OUT);
            self.path.note(Note::RanOut(state, *timer));
        }
        self.instance.memory.word(timer.value) == RUN_OUT
    }

    fn every(&mut self, timer: &TimerSlots) -> bool {
        let mut period = period(timer, self.instance.memory);
        if let (Length::Read(function), true) = (timer.length, self.is_strict) {
            let given = if self.path.either() { 1 } else { LONGEST };
            self.path.note(Note::Gave(function, given.into()));
            period = Some(given);
        }
        let (least, most) = period.map_or(lengths(timer), |period| (period, period));
        self.path.action.is_loose |= period.is_none();
        let since = self.instance.memory.word(timer.progress);
        if since & HAS_FIRED != 0 && timer.unit == Unit::Ms {
            // It has fired in an earlier update of a stutter.
            return false;
        }
        let has_reached = |path: &mut Path, time: u32| match timer.unit {
            _ if time == LONGEST => false,
            Unit::Ms => path.has_reached(since as Variable, time),
            Unit::Ticks => since >= time,
        };
        let fires =
            has_reached(self.path, least) && (has_reached(self.path, most) || self.path.either());
        if fires {
            let rest = match (timer.unit, period) {
                (_, Some(1)) => 0,
                (Unit::Ms, Some(_)) => since | HAS_FIRED,
                (Unit::Ticks, Some(period)) => since % period,
                (Unit::Ms, None) => {
                    let rest = self.path.offset(since as Variable, -UNBOUNDED, -i64::from(least));
                    self.path.action.bounds.extend(Bound::between(
                        rest,
                        ZERO,
                        0,
                        (most - 1).into(),
                    ));
                    rest.into()
                }
                (Unit::Ticks, None) => self.path.fork((since - least).min(most - 1) + 1),
            };
            self.instance.memory.set_word(timer.progress, rest);
        }
        fires
    }
}
