//! A set of bindings, one bit each. Up to 64 need no allocation, and next to no work.

#[derive(Debug, Default)]
pub(crate) struct Mask {
    first: u64,
    #[expect(clippy::box_collection, reason = "each entity has two masks, and few have a rest")]
    rest: Option<Box<Vec<u64>>>,
}

impl Clone for Mask {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { first: self.first, rest: if self.rest.is_some() { self.rest.clone() } else { None } }
    }
}

impl Mask {
    #[inline]
    pub(super) fn has(&self, binding: usize) -> bool {
        self.word(binding / 64) >> (binding % 64) & 1 != 0
    }

    #[inline]
    pub(super) fn set(&mut self, binding: usize, is_set: bool) {
        let word = if binding < 64 { &mut self.first } else { self.later_word(binding / 64) };
        *word = *word & !(1 << (binding % 64)) | u64::from(is_set) << (binding % 64);
    }

    /// Changes each word by that of `other`, with a `merge` that leaves a word as it is for a 0.
    #[inline(always)]
    pub(super) fn merge(&mut self, other: &Self, merge: fn(u64, u64) -> u64) {
        self.first = merge(self.first, other.first);
        if let Some(rest) = &other.rest {
            self.merge_rest(rest, merge);
        }
    }

    #[cold]
    fn merge_rest(&mut self, other: &[u64], merge: fn(u64, u64) -> u64) {
        for (at, &other) in (1..).zip(other) {
            let word = self.later_word(at);
            *word = merge(*word, other);
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        self.merge(other, |own, other| own | other);
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, other: &Self) {
        self.merge(other, |own, other| own & !other);
    }

    /// The bindings that `other` has too, in order.
    #[inline(always)]
    pub(super) fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let (mut at, mut word) = (0, self.first & other.first);
        std::iter::from_fn(move || {
            while word == 0 {
                word = self.rest.as_ref()?.get(at)? & other.word(at + 1);
                at += 1;
            }
            let bit = word.trailing_zeros() as usize;
            word &= word - 1;
            Some(at * 64 + bit)
        })
    }

    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.common(self)
    }

    #[inline]
    fn word(&self, at: usize) -> u64 {
        let later = |at| self.rest.as_ref()?.get(at).copied();
        at.checked_sub(1).map_or(Some(self.first), later).unwrap_or(0)
    }

    #[cold]
    fn later_word(&mut self, at: usize) -> &mut u64 {
        let rest = self.rest.get_or_insert_default();
        rest.resize(rest.len().max(at), 0);
        &mut rest[at - 1]
    }
}
