//! A set of bindings, one bit each. Up to 64 need no allocation.

use smallvec::SmallVec;

#[derive(Clone, Debug, Default)]
pub(crate) struct Mask(SmallVec<[u64; 1]>);

impl Mask {
    #[inline]
    pub(super) fn has(&self, binding: usize) -> bool {
        self.word(binding / 64) >> (binding % 64) & 1 != 0
    }

    #[inline]
    pub(super) fn set(&mut self, binding: usize, is_set: bool) {
        self.grow(binding / 64 + 1);
        let word = &mut self.0[binding / 64];
        *word = *word & !(1 << (binding % 64)) | u64::from(is_set) << (binding % 64);
    }

    /// Changes each word by that of `other`.
    #[inline]
    pub(super) fn merge(&mut self, other: &Self, merge: impl Fn(u64, u64) -> u64) {
        self.grow(other.0.len());
        for (at, word) in self.0.iter_mut().enumerate() {
            *word = merge(*word, other.word(at));
        }
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.merge(other, |own, other| own | other);
    }

    #[inline]
    pub(super) fn remove(&mut self, other: &Self) {
        self.merge(other, |own, other| own & !other);
    }

    /// The bindings that `other` has too, in order.
    #[inline]
    pub(super) fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let mut words = self.0.iter().zip(&other.0).map(|(own, other)| own & other).enumerate();
        let (mut at, mut word) = (0, 0_u64);
        std::iter::from_fn(move || {
            while word == 0 {
                (at, word) = words.next()?;
            }
            let bit = word.trailing_zeros() as usize;
            word &= word - 1;
            Some(at * 64 + bit)
        })
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.common(self)
    }

    #[inline]
    fn word(&self, at: usize) -> u64 {
        self.0.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn grow(&mut self, words: usize) {
        while self.0.len() < words {
            self.0.push(0);
        }
    }
}
