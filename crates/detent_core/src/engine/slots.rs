//! Numbers and rows in a machine's memory.

use crate::{definition::NONE, table::Chart};

/// A machine's memory as the chart lays it out. A slot that is not there reads as empty, and
/// writing to it does nothing, so `NO_SLOT` needs no test.
pub trait Slots {
    fn word(&self, slot: u8) -> u32;
    fn set_word(&mut self, slot: u8, value: u32);
    /// The `index`th row from `slot` on. Rows are stored plus one, so that 0 is [`NONE`].
    fn row(&self, slot: u8, index: u8) -> u8;
    fn set_row(&mut self, slot: u8, index: u8, row: u8);

    /// Adds to a word, which saturates.
    #[inline]
    fn add(&mut self, slot: u8, amount: u32) {
        self.set_word(slot, self.word(slot).saturating_add(amount));
    }

    /// Forgets all but the random numbers, which go on from where they were.
    fn reset(&mut self, chart: &Chart);
}

impl Slots for [u8] {
    #[cfg_attr(optimize_for_size, inline(never))]
    #[cfg_attr(not(optimize_for_size), inline)]
    fn word(&self, slot: u8) -> u32 {
        let bytes = self.get(usize::from(slot)..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u32::from_le_bytes(*bytes))
    }

    #[cfg_attr(optimize_for_size, inline(never))]
    #[cfg_attr(not(optimize_for_size), inline)]
    fn set_word(&mut self, slot: u8, value: u32) {
        if let Some(bytes) = self.get_mut(usize::from(slot)..).and_then(<[u8]>::first_chunk_mut) {
            *bytes = value.to_le_bytes();
        }
    }

    #[inline]
    fn row(&self, slot: u8, index: u8) -> u8 {
        self.get(usize::from(slot) + usize::from(index)).map_or(NONE, |row| row.wrapping_sub(1))
    }

    #[inline]
    fn set_row(&mut self, slot: u8, index: u8, row: u8) {
        if let Some(place) = self.get_mut(usize::from(slot) + usize::from(index)) {
            *place = row.wrapping_add(1);
        }
    }

    #[inline]
    fn reset(&mut self, chart: &Chart) {
        if let Some(rest) = self.get_mut(chart.memory.seed.into()..) {
            rest.fill(0);
        }
    }
}
