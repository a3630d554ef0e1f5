//! Zones: sets of values of some clocks, as difference-bound matrices over whole milliseconds.

use smallvec::{SmallVec, smallvec};

/// A clock, or another number that is not negative. They are counted from 1.
pub(super) type Variable = u16;

/// The variable that is always 0.
pub(super) const ZERO: Variable = 0;

/// More than any time, and far from overflowing.
pub(super) const UNBOUNDED: i64 = i64::MAX / 4;

/// `left - right <= most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    pub(super) left: Variable,
    pub(super) right: Variable,
    pub(super) most: i64,
}

impl Bound {
    pub(super) fn at_least(variable: Variable, least: i64) -> Self {
        Self { left: ZERO, right: variable, most: -least }
    }

    /// `least <= left - right <= most`.
    pub(super) fn between(left: Variable, right: Variable, least: i64, most: i64) -> [Self; 2] {
        [Self { left, right, most }, Self { left: right, right: left, most: -least }]
    }

    pub(super) fn negated(self) -> Self {
        Self { left: self.right, right: self.left, most: -self.most - 1 }
    }
}

/// The values that satisfy a bound on each difference. It is never empty, and each bound is tight.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Zone {
    /// The number of variables, with [`ZERO`].
    size: usize,
    most: SmallVec<[i64; 4]>,
}

fn sum(a: i64, b: i64) -> i64 {
    if a == UNBOUNDED || b == UNBOUNDED { UNBOUNDED } else { a + b }
}

impl Zone {
    /// All values of the variables up to `last`.
    pub(super) fn all(last: Variable) -> Self {
        Self { size: 1, most: smallvec![0] }.extended(last)
    }

    fn from_fn(size: usize, mut most: impl FnMut(usize, usize) -> i64) -> Self {
        let mut zone = Self { size, most: smallvec![0; size * size] };
        for (i, row) in zone.most.chunks_exact_mut(size).enumerate() {
            (0..size).filter(|&j| j != i).for_each(|j| row[j] = most(i, j));
        }
        zone
    }

    fn at(&self, left: usize, right: usize) -> i64 {
        self.most[left * self.size + right]
    }

    pub(super) fn last(&self) -> Variable {
        (self.size - 1) as Variable
    }

    /// How many numbers it takes, which is about the work of an operation on it.
    pub(super) fn weight(&self) -> usize {
        self.most.len()
    }

    /// The least that a variable can be. All can be their least at once.
    pub(super) fn least(&self, variable: Variable) -> i64 {
        -self.at(0, variable.into())
    }

    pub(super) fn most(&self, variable: Variable) -> i64 {
        self.at(variable.into(), 0)
    }

    pub(super) fn bounds(&self) -> impl Iterator<Item = Bound> {
        let pairs = (0..=self.last()).flat_map(|i| (0..=self.last()).map(move |j| (i, j)));
        let all = pairs.zip(&self.most).map(|((left, right), &most)| Bound { left, right, most });
        all.filter(|bound| bound.left != bound.right && bound.most != UNBOUNDED)
    }

    /// With more variables, up to `last`, which may be anything.
    pub(super) fn extended(&self, last: Variable) -> Self {
        Self::from_fn(usize::from(last) + 1, |i, j| match (i < self.size, j < self.size) {
            (true, is_old) => self.at(i, if is_old { j } else { 0 }),
            (false, _) => UNBOUNDED,
        })
    }

    /// The zone whose variables, from 1 on, are these of its own.
    pub(super) fn select(&self, variables: &[Variable]) -> Self {
        let own = |at: usize| at.checked_sub(1).map_or(0, |at| variables[at].into());
        Self::from_fn(variables.len() + 1, |i, j| self.at(own(i), own(j)))
    }

    /// The part that satisfies `bounds`, if any does.
    pub(super) fn meet(mut self, bounds: impl IntoIterator<Item = Bound>) -> Option<Self> {
        for Bound { left, right, most } in bounds {
            let (left, right) = (left.into(), right.into());
            if sum(self.at(right, left), most) < 0 {
                return None;
            } else if most < self.at(left, right) {
                (0..self.size).for_each(|i| self.tighten(i, sum(self.at(i, left), most), right));
            }
        }
        Some(self)
    }

    /// Tightens the bounds on `from` by those on `via`, which it exceeds by `distance` at most.
    fn tighten(&mut self, from: usize, distance: i64, via: usize) {
        if distance != UNBOUNDED {
            let size = self.size;
            let most = &mut self.most[..];
            for j in 0..size {
                most[from * size + j] =
                    most[from * size + j].min(sum(distance, most[via * size + j]));
            }
        }
    }

    /// Whether each of `bounds`, taken alone, leaves something of it. It is a quick first test.
    pub(super) fn may_meet(&self, bounds: &[Bound]) -> bool {
        let own = bounds.iter().filter(|it| it.left.max(it.right) <= self.last());
        own.into_iter().all(|it| sum(self.at(it.right.into(), it.left.into()), it.most) >= 0)
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        self.most.iter().zip(&other.most).all(|(own, other)| own >= other)
    }

    /// What lies outside `other`, in parts.
    pub(super) fn minus(self, other: &Self) -> Vec<Self> {
        if self.clone().meet(other.bounds()).is_none() {
            return vec![self];
        }
        let mut parts = Vec::new();
        let mut rest = Some(self);
        for bound in other.bounds() {
            parts.extend(rest.clone().and_then(|rest| rest.meet([bound.negated()])));
            rest = rest.and_then(|rest| rest.meet([bound]));
        }
        parts
    }

    /// Where it can be after up to `longest` milliseconds.
    pub(super) fn later(mut self, longest: i64) -> Self {
        (1..self.size).for_each(|i| self.most[i * self.size] = sum(self.at(i, 0), longest));
        self
    }

    /// Where it can be reached from by waiting.
    pub(super) fn earlier(mut self) -> Self {
        for j in 1..self.size {
            self.most[j] = (1..self.size).map(|i| self.at(i, j)).fold(0, i64::min);
        }
        self
    }

    /// Forgets how far each clock is past its ceiling, where no rule can tell. So zones are finitely
    /// many.
    pub(super) fn extrapolated(self, ceilings: &[i64]) -> Self {
        let ceiling = |at: usize| at.checked_sub(1).map_or(0, |at| ceilings[at]);
        let is_past = |at: usize| -self.at(0, at) > ceiling(at);
        self.loosened(|i, j, most| match i {
            0 => most.max(-ceiling(j) - 1),
            _ if most > ceiling(i) || is_past(i) || is_past(j) => UNBOUNDED,
            _ => most,
        })
    }

    /// A zone that also includes `other`. `grow` may further loosen each bound that has to give.
    pub(super) fn widened(&self, other: &Self, grow: impl Fn(i64) -> i64) -> Self {
        self.loosened(|i, j, most| if other.at(i, j) > most { grow(other.at(i, j)) } else { most })
    }

    fn loosened(&self, loosen: impl Fn(usize, usize, i64) -> i64) -> Self {
        let mut zone = Self::from_fn(self.size, |i, j| loosen(i, j, self.at(i, j)));
        if zone != *self {
            for via in 0..zone.size {
                (0..zone.size).for_each(|from| zone.tighten(from, zone.at(from, via), via));
            }
        }
        zone
    }
}
