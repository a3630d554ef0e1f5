//! Writes what a rule asks as a program of forward jumps.

use super::Compiler;
use crate::{
    definition::{Condition, Hold, Hook, Item, Length, NONE, RuleParts, Timer, Unit, Weight},
    table::{
        Clause, Effect, Lasting, NO_INDEX, NO_SLOT, Rule, Span, Test, TimerSlots,
        layout::{WORD, timer_slots},
    },
};

impl<'a> Compiler<'_, '_, 'a> {
    /// Writes a rule's clauses and its action.
    pub(super) const fn parts(&mut self, mut at: usize, parts: &RuleParts<'a>, rule: &mut Rule) {
        let (items, start) = (self.tree.definition.items, self.clauses);
        // With `for`, what fails goes to the clause after the guard, and a guard that passes skips that.
        let after_guard = (start + parts.clock_conditions + parts.guard_parts) as u16;
        let (fails, skipped) = if parts.lasts.is_some() { (after_guard, 1) } else { (NO_INDEX, 0) };
        while at < parts.parts_end {
            let next = self.clauses as u16 + 1;
            match items[at] {
                Item::On(_) => at = self.events(at) - 1,
                Item::Guard(_) => {
                    self.guard(at, (self.clauses + parts.guard_parts + skipped) as u16, fails);
                    at += parts.guard_parts - 1;
                }
                Item::Timer(timer) => {
                    let test = self.timer(at, timer, timer_slots(parts, items));
                    self.clause(test, next, NO_INDEX);
                }
                Item::During(window) => self.clause(Test::During(window), next, fails),
                Item::For(length, unit) => {
                    let slot = self.take_slot(true);
                    self.clause(Test::Interrupt(slot), NO_INDEX, NO_INDEX);
                    self.clause(Test::Lasted(Lasting { length, unit, slot }), next + 1, NO_INDEX);
                }
                Item::Margin(margin) => self.clause(Test::Margin(margin), next, next),
                Item::Weight(Weight::Fixed(weight)) => {
                    self.clause(Test::Weight(Length::Fixed(weight)), next, next);
                }
                Item::Weight(Weight::Read(_)) => {
                    let function = self.function(at);
                    self.clause(Test::Weight(Length::Read(function)), next, next);
                }
                Item::Action(_) => rule.action = self.function(at),
                Item::Description(text) => self.detail(&mut rule.details, None, text),
                _ => {}
            }
            at += 1;
        }
        rule.clauses = Span { start: start as u16, end: self.clauses as u16 };
    }

    /// Writes the events from `at` on, of which any may match, and returns the position after them.
    const fn events(&mut self, mut at: usize) -> usize {
        let items = self.tree.definition.items;
        let mut end = at;
        while end < items.len() && matches!(items[end], Item::On(_) | Item::Pattern(_)) {
            end += 1;
        }
        let matched = (self.clauses + end - at) as u16;
        while at < end {
            let has_pattern = at + 1 < end && matches!(items[at + 1], Item::Pattern(_));
            let after = self.clauses as u16 + 1 + has_pattern as u16;
            let try_next = if after == matched { NO_INDEX } else { after };
            if let Item::On(event) = items[at] {
                let if_true = if has_pattern { after - 1 } else { matched };
                self.clause(Test::Event(self.event(event)), if_true, try_next);
            }
            if has_pattern {
                let function = self.function(at + 1);
                self.clause(Test::Pattern(function), matched, try_next);
            }
            at += 1 + has_pattern as usize;
        }
        end
    }

    /// Writes the guard at `at`, which is to jump to `if_true` or `if_false`.
    const fn guard(&mut self, at: usize, if_true: u16, if_false: u16) {
        let Item::Guard(condition) = self.tree.definition.items[at] else { return };
        let next = self.clauses as u16 + 1;
        match condition {
            Condition::Function(_) => {
                let function = self.function(at);
                self.clause(Test::Guard(function), if_true, if_false);
            }
            Condition::In(name) => {
                let test = match (self.tree.row_or_none(name), self.tree.tag(name)) {
                    (NONE, Some(id)) => Test::HasTag(id as u16),
                    (row, _) => Test::In(row),
                };
                self.clause(test, if_true, if_false);
            }
            Condition::Not => {
                self.clause(Test::Not, next, next);
                self.guard(at + 1, if_false, if_true);
            }
            Condition::And | Condition::Or => {
                let left = self.guard_len(at + 1);
                let right = next + left as u16;
                if matches!(condition, Condition::And) {
                    self.clause(Test::And, next, next);
                    self.guard(at + 1, right, if_false);
                } else {
                    self.clause(Test::Or, next, next);
                    self.guard(at + 1, if_true, right);
                }
                self.guard(at + 1 + left, if_true, if_false);
            }
        }
    }

    /// The number of items of the operand at `at`.
    const fn guard_len(&self, at: usize) -> usize {
        let (mut len, mut missing) = (0, 1);
        while missing > 0
            && let Item::Guard(condition) = self.tree.definition.items[at + len]
        {
            len += 1;
            missing = missing + condition.operands() - 1;
        }
        len
    }

    const fn timer(&mut self, at: usize, timer: Timer<&'a str>, needs: (bool, bool)) -> Test {
        let length = match timer.length {
            Length::Fixed(length) => Length::Fixed(length),
            Length::Drawn(start, end) => Length::Drawn(start, end),
            Length::Read(_) => Length::Read(self.function(at)),
            Length::ReadOnce(_) => Length::ReadOnce(self.function(at)),
        };
        match (length, timer.unit, needs) {
            (Length::Fixed(ms), Unit::Ms, (false, false)) => Test::After(ms),
            (Length::Read(function), Unit::Ms, (false, false)) => Test::AfterRead(function),
            (_, unit, (has_value, has_progress)) => Test::Timer(TimerSlots {
                length,
                unit,
                repeats: timer.repeats,
                value: self.take_slot(has_value),
                progress: self.take_slot(has_progress),
            }),
        }
    }

    const fn take_slot(&mut self, is_needed: bool) -> u8 {
        let slot = self.slot;
        if !is_needed {
            return NO_SLOT;
        }
        self.slot += WORD as u8;
        slot
    }

    pub(super) const fn hold(&mut self, state: u8, hold: Hold<&str>) {
        let start = self.clauses as u16;
        self.clause(Test::Event(self.event(hold.event)), start + 1, NO_INDEX);
        if let Some((length, unit)) = hold.limit {
            self.clause(Test::HoldFor(length, unit), start + 2, start + 2);
        }
        if hold.is_latest {
            let next = self.clauses as u16 + 1;
            self.clause(Test::Latest, next, next);
        }
        let clauses = Span { start, end: self.clauses as u16 };
        self.rules += 1;
        self.out.rules[self.rules - 1] =
            Rule { clauses, state, effect: Effect::Hold, end: self.rules as u16, ..Rule::BLANK };
    }

    pub(super) const fn event(&self, name: &str) -> u8 {
        if let Some(kind) = self.tree.event(name) { kind } else { NONE }
    }

    const fn clause(&mut self, test: Test, if_true: u16, if_false: u16) {
        self.out.clauses[self.clauses] = Clause { test, if_true, if_false };
        self.clauses += 1;
    }

    /// Gives the function of the item at `at` its index.
    const fn function(&mut self, at: usize) -> u16 {
        let index = self.tree.len * Hook::COUNT + self.names;
        if let Some(name) = self.tree.definition.items[at].function() {
            self.out.texts[self.tree.len + self.names] = name;
        }
        self.out.functions[index] = at as u16;
        self.names += 1;
        index as u16
    }
}
