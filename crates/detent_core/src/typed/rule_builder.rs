//! Rules for a table that is built at run time.

use alloc::{vec, vec::Vec};
use core::{
    fmt,
    ops::{Bound, Not, Range, RangeBounds},
};

use super::{Callback, Delay, Fsm, Guard, OwnedFunction, StaticState, builder::Items};
use crate::definition::{
    Condition, Item, Length, RuleItem, RuleKind, Target, Timer, Unit, Weight, Window,
};

type Part<M> = (Item<'static>, OwnedFunction<M>);

/// A rule for a [`TableBuilder`](crate::TableBuilder), or a branch of a choice: where it goes, and
/// then what triggers it.
#[must_use]
pub struct RuleDef<M: Fsm> {
    head: RuleItem<'static>,
    events: Vec<Part<M>>,
    timer: Option<Part<M>>,
    window: Option<Window>,
    guard: Vec<Part<M>>,
    lasts: Option<Item<'static>>,
    margin: Option<Item<'static>>,
    weight: Option<Part<M>>,
    actions: Vec<(&'static str, OwnedFunction<M>)>,
    description: Option<&'static str>,
    branches: Vec<Self>,
}

/// # Where it goes
impl<M: Fsm> RuleDef<M> {
    /// Goes to `target`.
    pub fn to(target: impl StaticState<M>) -> Self {
        Self::new(Target::State(target.static_key().name()), [])
    }

    /// Pushes the current state and goes to `target`.
    pub fn push(target: impl StaticState<M>) -> Self {
        Self::new(Target::Push(target.static_key().name()), [])
    }

    /// Goes back to the state last pushed.
    pub fn pop() -> Self {
        Self::new(Target::Pop, [])
    }

    /// Stays where it is, and only runs its [actions](Self::action).
    pub fn stay() -> Self {
        Self::new(Target::Stay, [])
    }

    /// Takes the first of `branches` whose guard passes. One with no guard is the `else`.
    pub fn choose(branches: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Target::Choose, branches)
    }

    /// Draws one of `branches`, each of which has a [`weight`](Self::weight).
    pub fn random(branches: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Target::Random, branches)
    }

    /// Takes the one of `branches` that has the highest score, which is given as its
    /// [`weight`](Self::weight).
    pub fn best(branches: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Target::Best, branches)
    }

    /// Has [`best`](Self::best) leave an active target only for a score that is higher by more than this.
    pub fn margin(self, margin: u32) -> Self {
        Self { margin: Some(Item::Margin(margin)), ..self }
    }

    fn new(target: Target<&'static str>, branches: impl IntoIterator<Item = Self>) -> Self {
        Self {
            head: RuleItem { kind: RuleKind::Ordinary, target, reenter: false, carry: false },
            events: Vec::new(),
            timer: None,
            window: None,
            guard: Vec::new(),
            lasts: None,
            margin: None,
            weight: None,
            actions: Vec::new(),
            description: None,
            branches: branches.into_iter().collect(),
        }
    }
}

/// # When it fires
impl<M: Fsm> RuleDef<M> {
    /// When the variant of the event enum with this name is sent.
    pub fn on(mut self, event: &'static str) -> Self {
        self.events.clear();
        self.or_on(event)
    }

    /// When this event is sent, too.
    pub fn or_on(mut self, event: &'static str) -> Self {
        self.events.push((Item::On(event), OwnedFunction::default()));
        self
    }

    /// At once, whenever it can.
    pub fn always(mut self) -> Self {
        self.head.kind = RuleKind::Always;
        self
    }

    /// When the state that has the rule is done.
    pub fn done(mut self) -> Self {
        self.head.kind = RuleKind::Done;
        self
    }

    /// Once the clock of the state that has the rule reaches `ms`.
    pub fn after_ms(self, ms: u32) -> Self {
        self.after_time(TimeDef::ms(ms))
    }

    /// Once that clock reaches what `delay` returns. Diagrams and the recorder call it `name`.
    pub fn after(self, name: &'static str, delay: Delay<M>) -> Self {
        self.after_time(TimeDef::read(name, delay))
    }

    /// Once `time` has passed in the state that has the rule.
    pub fn after_time(self, time: TimeDef<M>) -> Self {
        self.timer(time, false)
    }

    /// Each time that `time` has passed.
    pub fn every(self, time: TimeDef<M>) -> Self {
        self.timer(time, true)
    }

    /// Only while the state's clock is in `range`.
    pub fn during_ms(self, range: impl RangeBounds<u32>) -> Self {
        Self { window: Some(window(range, Unit::Ms)), ..self }
    }

    /// Only while the state's count of ticks is in `range`.
    pub fn during_ticks(self, range: impl RangeBounds<u32>) -> Self {
        Self { window: Some(window(range, Unit::Ticks)), ..self }
    }

    /// Only if `guard` says yes. Diagrams and the recorder call it `name`.
    pub fn when(self, name: &'static str, guard: Guard<M>) -> Self {
        self.guard(GuardDef::new(name, guard))
    }

    /// Only if a combination of guards says yes.
    pub fn guard(self, guard: GuardDef<M>) -> Self {
        Self { guard: guard.0, ..self }
    }

    /// Only once its guard has passed on every update for `ms`.
    pub fn for_ms(self, ms: u32) -> Self {
        Self { lasts: Some(Item::For(ms, Unit::Ms)), ..self }
    }

    /// The same for this many updates after the first.
    pub fn for_ticks(self, ticks: u32) -> Self {
        Self { lasts: Some(Item::For(ticks, Unit::Ticks)), ..self }
    }

    /// Sets the weight of a branch of [`random`](Self::random), or the score of one of [`best`](Self::best).
    pub fn weight(self, weight: u32) -> Self {
        Self {
            weight: Some((Item::Weight(Weight::Fixed(weight)), OwnedFunction::default())),
            ..self
        }
    }

    /// Has a function give that weight. Diagrams and the recorder call it `name`.
    pub fn weight_from(self, name: &'static str, weight: Delay<M>) -> Self {
        Self {
            weight: Some((
                Item::Weight(Weight::Read(name)),
                OwnedFunction::new(move |me, ctx| weight(me, ctx)),
            )),
            ..self
        }
    }

    fn timer(self, TimeDef { length, unit, function }: TimeDef<M>, repeats: bool) -> Self {
        Self { timer: Some((Item::Timer(Timer { length, unit, repeats }), function)), ..self }
    }
}

/// # What it does
impl<M: Fsm> RuleDef<M> {
    /// Adds an action, behind those that it has. Diagrams and the recorder call it `name`.
    pub fn action(mut self, name: &'static str, action: Callback<M>) -> Self {
        self.actions.push((name, OwnedFunction::new(action)));
        self
    }

    /// A target that is already active is exited and entered.
    pub fn reenter(mut self) -> Self {
        self.head.reenter = true;
        self
    }

    /// The target starts at the time by which the rule's own was overshot.
    pub fn carry(mut self) -> Self {
        self.head.carry = true;
        self
    }

    /// Describes it, for people.
    pub fn description(self, text: &'static str) -> Self {
        Self { description: Some(text), ..self }
    }

    /// Writes it as a rule of its own kind, or of `kind`.
    pub(super) fn write(self, items: &mut Items<M>, kind: Option<RuleKind>) {
        let kind = kind.unwrap_or(self.head.kind);
        items.extend([Item::Rule(RuleItem { kind, ..self.head })]);
        let plain = |item: Option<_>| item.map(|item| (item, OwnedFunction::default()));
        (self.events.into_iter().chain(self.timer).chain(plain(self.window.map(Item::During))))
            .chain(self.guard)
            .chain(plain(self.lasts))
            .chain(plain(self.margin))
            .chain(self.weight)
            .for_each(|(item, function)| items.push(item, function));
        let (names, actions): (Vec<_>, Vec<_>) = self.actions.into_iter().unzip();
        if !actions.is_empty() {
            items.push(Item::Action(names.join(", ").leak()), OwnedFunction::list(actions, None));
        }
        items.extend(self.description.map(Item::Description));

        let level = if let RuleKind::Branch(level) = kind { level } else { 0 };
        for branch in self.branches {
            branch.write(items, Some(RuleKind::Branch(level.saturating_add(1))));
        }
    }
}

impl<M: Fsm> fmt::Debug for RuleDef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.events.iter().chain(&self.timer).chain(&self.guard).map(|(item, _)| item);
        f.debug_tuple("RuleDef").field(&self.head).field(&parts.collect::<Vec<_>>()).finish()
    }
}

fn window(range: impl RangeBounds<u32>, unit: Unit) -> Window {
    let first = match range.start_bound() {
        Bound::Included(&first) => first,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    match range.end_bound() {
        Bound::Included(&last) => Window { first, last, unit },
        Bound::Excluded(&end) => Window::excluding(first, end, unit),
        Bound::Unbounded => Window { first, last: u32::MAX, unit },
    }
}

/// A length of time for [`RuleDef::after_time`] and [`RuleDef::every`].
#[must_use]
pub struct TimeDef<M: Fsm> {
    length: Length<&'static str>,
    unit: Unit,
    function: OwnedFunction<M>,
}

impl<M: Fsm> TimeDef<M> {
    /// Milliseconds.
    pub fn ms(ms: u32) -> Self {
        Self { length: Length::Fixed(ms), unit: Unit::Ms, function: OwnedFunction::default() }
    }

    /// Updates of the machine.
    pub fn ticks(ticks: u32) -> Self {
        Self { unit: Unit::Ticks, ..Self::ms(ticks) }
    }

    /// Milliseconds that are drawn from `range` for each visit.
    pub fn random_ms(range: Range<u32>) -> Self {
        Self { length: Length::Drawn(range.start, range.end), ..Self::ms(0) }
    }

    /// Ticks that are drawn from `range` for each visit.
    pub fn random_ticks(range: Range<u32>) -> Self {
        Self { unit: Unit::Ticks, ..Self::random_ms(range) }
    }

    /// The milliseconds that `delay` returns on each try. Diagrams and the recorder call it `name`.
    pub fn read(name: &'static str, delay: Delay<M>) -> Self {
        Self {
            length: Length::Read(name),
            unit: Unit::Ms,
            function: OwnedFunction::new(move |me, ctx| delay(me, ctx)),
        }
    }

    /// The milliseconds that `delay` returns as the visit begins.
    pub fn once(name: &'static str, delay: Delay<M>) -> Self {
        Self { length: Length::ReadOnce(name), ..Self::read(name, delay) }
    }
}

impl<M: Fsm> fmt::Debug for TimeDef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TimeDef").field(&self.length).field(&self.unit).finish()
    }
}

/// A combination of guards for [`RuleDef::guard`]. Negate one with `!`.
#[must_use]
pub struct GuardDef<M: Fsm>(Vec<Part<M>>);

impl<M: Fsm> GuardDef<M> {
    /// A function. Diagrams and the recorder call it `name`.
    pub fn new(name: &'static str, guard: Guard<M>) -> Self {
        Self(vec![(
            Item::Guard(Condition::Function(name)),
            OwnedFunction::new(move |me, ctx| guard(me, ctx)),
        )])
    }

    /// Whether a state, or one with this tag, is active.
    pub fn is_in(state: impl StaticState<M>) -> Self {
        Self::operator(Condition::In(state.static_key().name()), [])
    }

    /// Both. `other` is asked only if this says yes.
    pub fn and(self, other: Self) -> Self {
        Self::operator(Condition::And, [self, other])
    }

    /// Either. `other` is asked only if this says no.
    pub fn or(self, other: Self) -> Self {
        Self::operator(Condition::Or, [self, other])
    }

    fn operator<const N: usize>(condition: Condition<&'static str>, operands: [Self; N]) -> Self {
        let operands = operands.into_iter().flat_map(|operand| operand.0);
        Self(
            [(Item::Guard(condition), OwnedFunction::default())]
                .into_iter()
                .chain(operands)
                .collect(),
        )
    }
}

impl<M: Fsm> Not for GuardDef<M> {
    type Output = Self;

    fn not(self) -> Self {
        Self::operator(Condition::Not, [self])
    }
}

impl<M: Fsm> fmt::Debug for GuardDef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(item, _)| item)).finish()
    }
}
