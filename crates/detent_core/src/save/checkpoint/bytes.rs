//! The fields of a checkpoint, as postcard would have them. Serde would take several times the flash.

use crate::{
    definition::Unit,
    engine::HeldEvent,
    limits::MEMORY,
    save::{
        counters::{CounterKind, RuleKey, SavedCounter},
        saved::{Entry, Head, List},
    },
};

/// Says that a held event's time is in ticks. 1 is for milliseconds, and 0 for none.
const TICKS: u8 = 2;

/// A held event.
pub(super) struct SavedEvent<'a> {
    pub(super) name: &'a str,
    pub(super) left: Option<(u32, Unit)>,
    pub(super) data: &'a [u8],
}

/// Reads fields in turn. After one that makes no sense, all are empty and there is no [`rest`](Self::rest).
#[derive(Clone, Copy, Debug)]
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    is_sound: bool,
    /// It reads version 1.
    pub(super) is_old: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8], is_old: bool) -> Self {
        Self { bytes, is_sound: true, is_old }
    }

    pub(super) fn rest(&self) -> Option<&'a [u8]> {
        self.is_sound.then_some(self.bytes)
    }

    fn or_fail<T>(&mut self, value: Option<T>, instead: T) -> T {
        if value.is_none() {
            self.is_sound = false;
            self.bytes = &[];
        }
        value.unwrap_or(instead)
    }

    #[inline(never)]
    fn byte(&mut self) -> u8 {
        let byte = self.bytes.split_off_first().copied();
        self.or_fail(byte, 0)
    }

    #[inline(never)]
    fn long_number(&mut self) -> u64 {
        let (mut number, mut place) = (0_u64, 1_u64);
        loop {
            let byte = self.byte();
            number |= place.wrapping_mul((byte & 0x7f).into());
            place <<= 7;
            if byte < 0x80 {
                return number;
            }
        }
    }

    fn number(&mut self) -> u32 {
        self.long_number() as u32
    }

    /// The length of a list. Each thing in one takes at least a byte of a machine's memory.
    pub(super) fn count(&mut self) -> usize {
        let count = Some(self.number() as usize).filter(|&count| count <= MEMORY);
        self.or_fail(count, 0)
    }

    #[inline(never)]
    fn slice(&mut self) -> &'a [u8] {
        let len = self.number() as usize;
        let parts = self.bytes.split_at_checked(len);
        let (slice, rest) = self.or_fail(parts, (&[], &[]));
        self.bytes = rest;
        slice
    }

    #[inline(never)]
    fn text(&mut self) -> &'a str {
        let text = str::from_utf8(self.slice()).ok();
        self.or_fail(text, "")
    }

    #[inline(never)]
    fn optional_text(&mut self) -> Option<&'a str> {
        (self.byte() != 0).then(|| self.text())
    }

    #[inline(never)]
    pub(super) fn head(&mut self) -> Head<'a> {
        Head {
            table: self.text(),
            previous: self.optional_text(),
            starts_in: self.optional_text(),
            deferred: self.optional_text(),
            overflows: self.byte(),
            is_entering: !self.is_old && self.byte() != 0,
            random: self.long_number(),
        }
    }

    pub(super) fn entry(&mut self, list: List) -> Entry<'a> {
        Entry {
            name: self.text(),
            last: if list == List::History { self.text() } else { "" },
            time_ms: if list == List::Active { self.number() } else { 0 },
        }
    }

    pub(super) fn counter(&mut self) -> SavedCounter<'a> {
        let state = self.optional_text();
        let kind = CounterKind::ALL.get(usize::from(self.byte())).copied();
        SavedCounter {
            state,
            kind: self.or_fail(kind, CounterKind::Ticks),
            index: self.number() as u16,
            value: self.number(),
            rule: (!self.is_old && self.byte() != 0).then(|| RuleKey {
                does: self.number(),
                to: self.optional_text(),
                time: self.number(),
            }),
        }
    }

    /// `None` for one of version 1 that carried data, which was never stored.
    pub(super) fn event(&mut self) -> Option<SavedEvent<'a>> {
        let name = self.text();
        let unit = self.byte();
        let left = (unit != 0)
            .then(|| (self.number(), if unit == TICKS { Unit::Ticks } else { Unit::Ms }));
        let data = if self.is_old { (self.byte() == 0).then_some(&[][..])? } else { self.slice() };
        Some(SavedEvent { name, left, data })
    }
}

/// Counts bytes, and keeps those that it has places for.
pub(super) struct Writer<'b> {
    pub(super) places: &'b mut [u8],
    pub(super) len: usize,
}

impl Writer<'_> {
    #[inline(never)]
    pub(super) fn byte(&mut self, byte: u8) {
        if let Some(place) = self.places.get_mut(self.len) {
            *place = byte;
        }
        self.len += 1;
    }

    #[inline(never)]
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.byte(byte));
    }

    #[inline(never)]
    pub(super) fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    #[inline(never)]
    pub(super) fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes(text.as_bytes());
    }

    #[inline(never)]
    fn optional_text(&mut self, text: Option<&str>) {
        self.byte(text.is_some().into());
        if let Some(text) = text {
            self.text(text);
        }
    }

    pub(super) fn head(&mut self, head: &Head<'_>) {
        self.text(head.table);
        self.optional_text(head.previous);
        self.optional_text(head.starts_in);
        self.optional_text(head.deferred);
        self.bytes(&[head.overflows, head.is_entering.into()]);
        self.number(head.random);
    }

    pub(super) fn entry(&mut self, list: List, entry: &Entry<'_>) {
        self.text(entry.name);
        match list {
            List::History => self.text(entry.last),
            List::Active => self.number(entry.time_ms.into()),
            _ => {}
        }
    }

    pub(super) fn counter(&mut self, counter: &SavedCounter<'_>) {
        self.optional_text(counter.state);
        self.byte(counter.kind as u8);
        self.number(counter.index.into());
        self.number(counter.value.into());
        self.byte(counter.rule.is_some().into());
        if let Some(rule) = counter.rule {
            self.number(rule.does.into());
            self.optional_text(rule.to);
            self.number(rule.time.into());
        }
    }

    /// All of an event but its data.
    pub(super) fn event(&mut self, name: &str, event: &HeldEvent) {
        self.text(name);
        self.byte(event.left.map_or(0, |(_, unit)| if unit == Unit::Ticks { TICKS } else { 1 }));
        if let Some((left, _)) = event.left {
            self.number(left.into());
        }
    }
}
