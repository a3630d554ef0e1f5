//! Reading one rule out of a definition's items.

use super::{Condition, Item, RuleItem, RuleKind, Target, Timer, Unit, Weight};

/// A rule with its parts gathered.
#[derive(Clone, Copy)]
pub(crate) struct RuleParts<'a> {
    pub(crate) head: RuleItem<'a>,
    pub(crate) has_event: bool,
    pub(crate) timer: Option<Timer<&'a str>>,
    /// It says both `after` and `every`.
    pub(crate) has_two_timers: bool,
    pub(crate) clock_conditions: usize,
    /// It reads its state's count of ticks.
    pub(crate) counts_ticks: bool,
    /// The conditions and operators of its guard.
    pub(crate) guard_parts: usize,
    pub(crate) lasts: Option<(u32, Unit)>,
    pub(crate) has_margin: bool,
    pub(crate) weight: Option<Weight<&'a str>>,
    pub(crate) has_action: bool,
    /// The position after its last part, which is that of its first branch if it has one.
    pub(crate) parts_end: usize,
    /// The position after its last branch.
    pub(crate) end: usize,
}

impl<'a> RuleParts<'a> {
    /// The rule whose head is at `at`, if one is.
    pub(crate) const fn read(items: &[Item<'a>], at: usize) -> Option<Self> {
        let Item::Rule(head) = items[at] else { return None };
        let mut rule = Self {
            head,
            has_event: false,
            timer: None,
            has_two_timers: false,
            clock_conditions: 0,
            counts_ticks: false,
            guard_parts: 0,
            lasts: None,
            has_margin: false,
            weight: None,
            has_action: false,
            parts_end: at + 1,
            end: 0,
        };
        while rule.parts_end < items.len() {
            match items[rule.parts_end] {
                Item::On(_) => rule.has_event = true,
                Item::Timer(timer) => {
                    rule.has_two_timers = rule.timer.replace(timer).is_some();
                    rule.counts_ticks |= matches!(timer.unit, Unit::Ticks) && !timer.repeats;
                }
                Item::Guard(_) => rule.guard_parts += 1,
                Item::For(length, unit) => rule.lasts = Some((length, unit)),
                Item::Margin(_) => rule.has_margin = true,
                Item::Weight(weight) => rule.weight = Some(weight),
                Item::Action(_) => rule.has_action = true,
                Item::Pattern(_) | Item::Description(_) => {}
                item => {
                    let Some(unit) = item.clock_condition() else { break };
                    rule.clock_conditions += 1;
                    rule.counts_ticks |= matches!(unit, Unit::Ticks);
                }
            }
            rule.parts_end += 1;
        }
        rule.end = rule.parts_end;
        while rule.end < items.len()
            && let Item::Rule(RuleItem { kind: RuleKind::Branch(level), .. }) = items[rule.end]
            && level > rule.level()
            && let Some(branch) = Self::read(items, rule.end)
        {
            rule.end = branch.end;
        }
        Some(rule)
    }

    /// How many choices it lies in.
    pub(crate) const fn level(&self) -> u8 {
        if let RuleKind::Branch(level) = self.head.kind { level } else { 0 }
    }

    /// Its branch at `at`, which is [`parts_end`](Self::parts_end) or the end of a branch.
    pub(crate) const fn branch(&self, items: &[Item<'a>], at: usize) -> Option<Self> {
        if at < self.end { Self::read(items, at) } else { None }
    }

    /// Whether it can fire and lead nowhere.
    pub(crate) const fn can_stay(&self, items: &[Item<'a>]) -> bool {
        let mut at = self.parts_end;
        while at < self.end {
            if matches!(items[at], Item::Rule(RuleItem { target: Target::Stay, .. })) {
                return true;
            }
            at += 1;
        }
        matches!(self.head.target, Target::Stay)
    }

    /// Whether its choice can have no branch to take.
    pub(crate) const fn can_be_empty(&self, items: &[Item<'a>]) -> bool {
        let has_weights = matches!(self.head.target, Target::Random | Target::Best);
        let (mut at, mut is_sure) = (self.parts_end, false);
        while let Some(branch) = self.branch(items, at) {
            let can_be_empty = branch.can_be_empty(items);
            if has_weights && can_be_empty {
                return true;
            }
            let can_be_drawn = !has_weights || matches!(branch.weight, Some(Weight::Fixed(1..)));
            is_sure |= can_be_drawn && branch.guard_parts == 0 && !can_be_empty;
            at = branch.end;
        }
        self.head.target.is_choice() && !is_sure
    }
}

impl<N> Condition<N> {
    /// How many operands follow it.
    pub(crate) const fn operands(&self) -> usize {
        match self {
            Self::Not => 1,
            Self::And | Self::Or => 2,
            Self::Function(_) | Self::In(_) => 0,
        }
    }
}
