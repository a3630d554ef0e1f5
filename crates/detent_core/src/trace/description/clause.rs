//! A clause as the four numbers that stand for it in a description, and back.

use crate::{
    definition::{Length, Unit},
    table::Test,
};

/// The first codes of the clauses that have a length. Its kind is added.
const TIMER: u32 = 12;
const WEIGHT: u32 = 16;

/// A clause's code, two values, and whether they are ticks.
pub(super) fn numbers_of(test: &Test) -> [u32; 4] {
    let with_length = |first_code, length, unit| {
        let (kind, first, second) = match length {
            Length::Fixed(length) => (0, length, 0),
            Length::Drawn(start, end) => (1, start, end),
            Length::Read(function) => (2, u32::from(function), 0),
            Length::ReadOnce(function) => (3, u32::from(function), 0),
        };
        [first_code + kind, first, second, u32::from(unit == Unit::Ticks)]
    };
    let (code, value) = match *test {
        Test::Timer(timer) => return with_length(TIMER, timer.length, timer.unit),
        Test::Weight(weight) => return with_length(WEIGHT, weight, Unit::Ms),
        Test::HoldFor(length, unit) => return [11, length, 0, u32::from(unit == Unit::Ticks)],
        Test::Lasted(it) => return [21, it.length, 0, u32::from(it.unit == Unit::Ticks)],
        Test::During(window) => {
            return [4, window.first, window.last, u32::from(window.unit == Unit::Ticks)];
        }
        Test::Event(kind) => (0, kind.into()),
        Test::Pattern(function) => (1, function.into()),
        Test::After(ms) => (2, ms),
        Test::AfterRead(function) => (3, function.into()),
        Test::Guard(function) => (5, function.into()),
        Test::In(row) => (6, row.into()),
        Test::HasTag(id) => (7, id.into()),
        Test::Not => (8, 0),
        Test::And => (9, 0),
        Test::Or => (10, 0),
        Test::Interrupt(_) => (20, 0),
        Test::Margin(margin) => (22, margin),
        Test::Latest => (23, 0),
    };
    [code, value, 0, 0]
}

/// The clause of a rule that `repeats` or not. It has no places in memory.
#[cfg(all(feature = "alloc", feature = "details"))]
pub(super) fn from_numbers(
    [code, first, second, is_ticks]: [u32; 4],
    repeats: bool,
) -> Option<Test> {
    use crate::{
        definition::Window,
        table::{Lasting, NO_SLOT, TimerSlots},
    };

    let unit = if is_ticks == 0 { Unit::Ms } else { Unit::Ticks };
    let index = first as u16;
    let lengths = [
        Length::Fixed(first),
        Length::Drawn(first, second),
        Length::Read(index),
        Length::ReadOnce(index),
    ];
    let length = |first_code: u32| lengths.get((code - first_code) as usize).copied();
    Some(match code {
        0 => Test::Event(first as u8),
        1 => Test::Pattern(index),
        2 => Test::After(first),
        3 => Test::AfterRead(index),
        4 => Test::During(Window { first, last: second, unit }),
        5 => Test::Guard(index),
        6 => Test::In(first as u8),
        7 => Test::HasTag(index),
        8 => Test::Not,
        9 => Test::And,
        10 => Test::Or,
        11 => Test::HoldFor(first, unit),
        TIMER..WEIGHT => Test::Timer(TimerSlots {
            length: length(TIMER)?,
            unit,
            repeats,
            value: NO_SLOT,
            progress: NO_SLOT,
        }),
        20 => Test::Interrupt(NO_SLOT),
        21 => Test::Lasted(Lasting { length: first, unit, slot: NO_SLOT }),
        22 => Test::Margin(first),
        23 => Test::Latest,
        WEIGHT.. => Test::Weight(length(WEIGHT)?),
    })
}
