//! The one order over many machines: by birth number, and of equals by entity.

use std::mem;

use bevy_ecs::prelude::*;

use crate::transitions::Entry;

/// For so few, counting costs more than comparing.
const FEW: usize = 64;

/// Sorts entries stably, by something of their entities.
pub(crate) type UserOrder = fn(&World, &mut [Entry]);

/// Entities by the birth numbers of their machines, each with a number of the caller's own.
#[derive(Default)]
#[doc(hidden)]
pub struct InOrder {
    entries: Vec<Entry>,
    sorter: Sorter,
}

impl InOrder {
    /// Takes each entity with its birth number and the caller's.
    #[inline]
    pub(crate) fn fill(&mut self, all: impl Iterator<Item = (Entity, u32, u32)>) {
        self.entries.clear();
        all.for_each(|(entity, call, record)| self.entries.push(Entry { entity, call, record }));
        self.sorter.by_birth(&mut self.entries);
    }

    pub(crate) fn sort_with(&mut self, world: &World, sort: UserOrder) {
        sort(world, &mut self.entries);
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, u32)> {
        self.entries.iter().map(|entry| (entry.entity, entry.record))
    }
}

/// Sorts entries, and keeps the memory for that.
#[derive(Default)]
pub(super) struct Sorter {
    copy: Vec<Entry>,
    starts: Vec<u32>,
}

impl Sorter {
    /// Sorts stably by [`Entry::call`].
    pub(super) fn by_birth(&mut self, entries: &mut [Entry]) {
        if entries.is_sorted_by(|a, b| a.call < b.call) {
            return;
        }
        if entries.len() > FEW && !entries.is_sorted_by_key(|entry| entry.call) {
            self.radix_sort(entries);
        }
        // Clones of one machine have its number.
        let key = |entry: &Entry| (entry.call, entry.entity.index_u32());
        if !entries.is_sorted_by(|a, b| a.call < b.call) && !entries.is_sorted_by_key(key) {
            entries.sort_by_key(key);
        }
    }

    /// A frame may have a transition for every machine. The more entries, the wider a digit may be.
    fn radix_sort(&mut self, entries: &mut [Entry]) {
        let range = |(low, high): (u32, u32), it: &Entry| (low.min(it.call), high.max(it.call));
        let (low, high) = entries.iter().fold((u32::MAX, 0), range);
        let bits = (high - low).max(1).ilog2() + 1;
        let width = bits.div_ceil(bits.div_ceil(entries.len().ilog2() + 3));
        let mask = u32::MAX >> (u32::BITS - width);
        for shift in (0..bits).step_by(width as usize) {
            let digit = |entry: &Entry| ((entry.call - low) >> shift & mask) as usize;
            let Self { copy, starts } = self;
            entries.clone_into(copy);
            starts.clear();
            starts.resize(mask.min((high - low) >> shift) as usize + 1, 0);
            copy.iter().for_each(|entry| starts[digit(entry)] += 1);
            starts.iter_mut().fold(0, |start, count| start + mem::replace(count, start));
            for entry in &*copy {
                let start = &mut starts[digit(entry)];
                entries[*start as usize] = *entry;
                *start += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_comparing_sort_for_any_count_and_range() {
        let mut sorter = Sorter::default();
        for count in [0, 1, 64, 65, 1000, 20_000] {
            for (low, range) in [(7, 1), (1, 2), (1, 500), (900, 100_000), (0, u32::MAX)] {
                let entry = |record: u32| {
                    let random = record.wrapping_mul(0x9e37_79b9).rotate_left(13);
                    let entity = Entity::from_raw_u32(record % 3).unwrap();
                    Entry { entity, call: low + random % range, record }
                };
                let mut entries: Vec<_> = (0..count).map(entry).collect();
                let mut expected = entries.clone();
                expected.sort_by_key(|it| (it.call, it.entity.index_u32()));
                sorter.by_birth(&mut entries);
                let records = |all: &[Entry]| all.iter().map(|it| it.record).collect::<Vec<_>>();
                assert_eq!(records(&entries), records(&expected), "{count} in {range}");
            }
        }
    }
}
