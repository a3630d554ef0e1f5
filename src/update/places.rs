//! Sets of places in a block, as bits.

/// The places in a block. Its items still fit in the first-level cache.
pub(super) const BLOCK: usize = 128;
const WORDS: usize = BLOCK / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Places([u64; WORDS]);

impl Places {
    /// The places before `len`.
    #[inline]
    pub(super) fn before(len: usize) -> Self {
        let bits = |word: usize| len.saturating_sub(64 * word).min(64) as u32;
        Self(std::array::from_fn(|word| u64::MAX.checked_shr(64 - bits(word)).unwrap_or(0)))
    }

    #[inline]
    pub(super) fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&bits| bits != 0)?;
        Some((64 * word + self.0[word].trailing_zeros() as usize) % BLOCK)
    }

    #[inline]
    pub(super) fn insert(&mut self, at: usize) {
        self.0[at / 64 % WORDS] |= 1 << (at % 64);
    }

    #[inline]
    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |both, (a, b)| both | a & b) != 0
    }

    /// Removes and returns the places that hold `key`. It compares eight at a time, with no branch.
    #[inline]
    pub(super) fn take(&mut self, keys: &[u8; BLOCK], key: u8) -> Self {
        const LOW_SEVEN: u64 = u64::from_ne_bytes([0x7f; 8]);
        /// Multiplying by this gathers the lowest bit of each byte in the top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut taken = Self::default();
        for (word, keys) in keys.as_chunks::<64>().0.iter().enumerate() {
            for (byte, &eight) in keys.as_chunks().0.iter().enumerate() {
                let difference = u64::from_le_bytes(eight) ^ u64::from_ne_bytes([key; 8]);
                let equal = !(((difference & LOW_SEVEN) + LOW_SEVEN) | difference | LOW_SEVEN);
                taken.0[word] |= ((equal >> 7).wrapping_mul(GATHER) >> 56) << (8 * byte);
            }
            taken.0[word] &= self.0[word];
            self.0[word] &= !taken.0[word];
        }
        taken
    }

    /// Calls `visit` with each of these places and its item.
    #[inline(always)]
    pub(super) fn each<T>(
        self,
        items: &mut [Option<T>; BLOCK],
        mut visit: impl FnMut(usize, &mut T),
    ) {
        for (word, mut bits) in self.0.into_iter().enumerate() {
            while bits != 0 {
                let at = (64 * word + bits.trailing_zeros() as usize) % BLOCK;
                bits &= bits - 1;
                if let Some(item) = &mut items[at] {
                    visit(at, item);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_each_key_visits_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let keys = std::array::from_fn(|_| random.choice([0, 1, 127, 128, 129, 254, 255]).unwrap());
        for len in [0, 1, 63, 64, 65, 100, BLOCK] {
            let mut left = Places::before(len);
            for key in 0..=u8::MAX {
                let plain: Vec<usize> = (0..len).filter(|&at| keys[at] == key).collect();
                let (taken, mut visited) = (left.take(&keys, key), Vec::new());
                taken.each(&mut [Some(()); BLOCK], |at, ()| visited.push(at));
                assert_eq!(visited, plain, "key {key} of {len}");
                assert_eq!(taken.first(), plain.first().copied());
            }
            assert_eq!(left, Places::default());
        }
    }
}
