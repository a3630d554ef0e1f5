//! The checks on a definition. They run at compile time for `table!`, and at run time for the rest.

use super::{
    Condition, Fault, Faults, Hold, Hook, Item, Length, NONE, RuleItem, RuleKind, RuleParts,
    TableErrorKind::{self, *},
    Target, Timer, Tree, Unit,
};
use crate::{
    limits::{CHOICE_DEPTH, DEPTH, GUARD_PARTS, HISTORY_STATES, RULES, STACK, STATES},
    text::same,
};

/// Every position in a compiled chart then fits 16 bits.
const ITEMS: usize = 60_000;

impl<'a> Tree<'_, 'a> {
    /// Finds the mistakes, in written order. A definition past a limit of size gives only that.
    pub(crate) const fn check(&self, faults: &mut Faults<'_, 'a>) {
        let mut checker = Checker { tree: self, faults, row: NONE, at: None };
        if checker.check_size() {
            checker.check_state(NONE);
            let mut row = 0;
            while row < self.len {
                checker.check_state(row as u8);
                row += 1;
            }
        }
    }
}

struct Checker<'c, 'f, 'a> {
    tree: &'c Tree<'c, 'a>,
    faults: &'c mut Faults<'f, 'a>,
    /// The state and the item being checked.
    row: u8,
    at: Option<usize>,
}

impl<'a> Checker<'_, '_, 'a> {
    const fn fault(&mut self, kind: TableErrorKind, other: &'a str) {
        let subject = self.tree.state(self.row).name;
        self.faults.add(Fault { kind, subject, other, row: self.row, item: self.at });
    }

    /// Whether it is small enough for the other checks.
    const fn check_size(&mut self) -> bool {
        let items = self.tree.definition.items;
        let (mut at, mut states, mut rules, mut histories) = (0, 0, 0, 0);
        while at < items.len() {
            match items[at] {
                Item::State { .. } => states += 1,
                Item::Rule(_) | Item::Hold(..) => rules += 1,
                Item::History(_) => {
                    histories += 1;
                    if histories == HISTORY_STATES + 1 {
                        self.at = Some(at);
                        self.fault(TooManyHistories, "");
                    }
                }
                _ => {}
            }
            // A choice of the first state has no row of its own to wait on, so it takes one.
            let most_states = STATES - self.tree.state(NONE).has_initial_choice as usize;
            if states > most_states || rules > RULES || at == ITEMS {
                self.at = Some(at);
                let kind = if rules > RULES { TooManyRules } else { TooManyStates };
                self.fault(if at == ITEMS { TooLarge } else { kind }, "");
                return false;
            }
            at += 1;
        }
        if states == 0 {
            self.at = None;
            self.fault(Empty, "");
        }
        states > 0
    }

    const fn check_state(&mut self, row: u8) {
        let items = self.tree.definition.items;
        let state = self.tree.state(row);
        self.row = row;
        let mut given = Given(0);
        let mut at = state.start;
        while at < state.end {
            self.at = Some(at);
            if let Some(keyword) = given.again(&items[at]) {
                self.fault(DuplicateLine, keyword);
            }
            if let Some(rule) = RuleParts::read(items, at) {
                self.check_rule(at, &rule, &rule, None);
                at = rule.end;
            } else {
                self.check_item(items[at]);
                at += 1;
            }
        }
    }

    const fn check_item(&mut self, item: Item<'a>) {
        let tree = self.tree;
        let state = self.tree.state(self.row);
        match item {
            Item::State { parent, .. } => self.check_place(parent),
            Item::Stack(depth) if depth > STACK => self.fault(StackTooDeep, ""),
            Item::Queue(0) => self.fault(EmptyQueue, ""),
            Item::Initial(name) => self.check_initial(name),
            Item::History(_) if state.is_parallel => {
                self.fault(BadParallel, "it has no history: give `history` to its regions");
            }
            Item::History(_) if state.is_leaf() => self.fault(HistoryOnLeaf, ""),
            Item::Parallel if state.is_leaf() => {
                self.fault(BadParallel, "it needs children to be its regions: add some");
            }
            Item::Final if !state.is_leaf() => self.fault(FinalNotLeaf, "have children"),
            Item::Final if tree.state(state.parent).is_parallel => {
                self.fault(FinalNotLeaf, "be a region");
            }
            Item::Hold(..) if state.is_final => self.fault(FinalNotLeaf, "hold events"),
            Item::Tag(tag) if tree.row_or_none(tag) != NONE => self.fault(TagIsState, tag),
            Item::Hold(Hold { event, .. }) | Item::On(event) | Item::EventWas(event, _)
                if tree.event(event).is_none() =>
            {
                self.fault(UnknownEvent, event);
            }
            Item::Was(name) if tree.row_or_none(name) != NONE || self.repeats_former_name() => {
                self.fault(FormerNameInUse, name);
            }
            Item::EventWas(_, name) if tree.event(name).is_some() || self.repeats_former_name() => {
                self.fault(FormerNameInUse, name);
            }
            Item::Hold(Hold { limit: Some((0, _)), .. }) | Item::For(0, _) => {
                self.fault(EmptyTime, "for");
            }
            Item::Guard(Condition::In(name))
                if tree.row_or_none(name) == NONE && tree.tag(name).is_none() =>
            {
                self.fault(UnknownStateOrTag, name);
            }
            Item::During(window) if window.first > window.last => self.fault(EmptyTime, "during"),
            Item::Timer(Timer { length, repeats, .. }) => match length {
                Length::Drawn(start, end) if start >= end => {
                    self.fault(EmptyTime, if repeats { "every" } else { "after" });
                }
                Length::Fixed(0) | Length::Drawn(0, _) if repeats => self.fault(ZeroPeriod, ""),
                _ => {}
            },
            _ => {}
        }
    }

    /// Whether an earlier item gives the same former name as the one being checked.
    const fn repeats_former_name(&self) -> bool {
        let (items, Some(at)) = (self.tree.definition.items, self.at) else { return false };
        let mut earlier = items.split_at(at).0;
        let own = items[at];
        while let [item, rest @ ..] = earlier {
            if let (Item::Was(a), Item::Was(b)) | (Item::EventWas(_, a), Item::EventWas(_, b)) =
                (*item, own)
                && same(a, b)
            {
                return true;
            }
            earlier = rest;
        }
        false
    }

    /// Checks where a state lies in the tree.
    const fn check_place(&mut self, parent: Option<&'a str>) {
        let tree = self.tree;
        let state = self.tree.state(self.row);
        if let Some(parent) = parent
            && state.parent == NONE
        {
            return self.fault(UnknownParent, parent);
        }
        let (mut above, mut levels) = (state.parent, 1);
        while above != NONE {
            if same(tree.state(above).name, state.name) {
                return self.fault(ParentCycle, "");
            }
            if levels > tree.len {
                // It hangs off a cycle, which the members report.
                return;
            }
            above = tree.state(above).parent;
            levels += 1;
        }
        let has_initial = state.initial.is_some() || state.has_initial_choice;
        if tree.row_or_none(state.name) != self.row {
            self.fault(DuplicateState, "");
        } else if levels == DEPTH + 1 {
            self.fault(TooDeep, "");
        } else if !(state.is_leaf() || has_initial || state.is_parallel || state.is_final) {
            self.fault(MissingInitial, tree.state(state.first_child).name);
        }
    }

    const fn check_initial(&mut self, name: &'a str) {
        let child = self.tree.row_or_none(name);
        if self.row == NONE {
            if child == NONE {
                self.fault(UnknownStart, name);
            }
        } else if self.tree.state(self.row).is_parallel {
            self.fault(BadParallel, "it enters all its regions: remove `initial`");
        } else if !self.has_child(name) {
            self.fault(InitialNotChild, name);
        }
    }

    /// By name, so that a child which is listed twice is reported as that alone.
    const fn has_child(&self, name: &str) -> bool {
        let mut child = self.tree.state(self.row).first_child;
        while child != NONE && !same(self.tree.state(child).name, name) {
            child = self.tree.state(child).next_sibling;
        }
        child != NONE
    }

    /// Checks the rule at `at`, which is `whole` or one of the branches inside it, of `choice`.
    const fn check_rule(
        &mut self,
        at: usize,
        rule: &RuleParts<'a>,
        whole: &RuleParts<'a>,
        choice: Option<&RuleParts<'a>>,
    ) {
        let items = self.tree.definition.items;
        self.at = Some(at);
        self.check_target(rule, whole);
        match choice {
            Some(choice) => self.check_branch(rule, choice),
            None => self.check_trigger(rule),
        }
        if rule.head.carry
            && !matches!(whole.timer, Some(Timer { unit: Unit::Ms, repeats: false, .. }))
        {
            self.fault(CarryWithoutTime, "");
        }
        if matches!(rule.head.target, Target::Push(_) | Target::Pop) && !self.has_stack() {
            self.fault(NoStack, "");
        }
        let is_polled_guard = matches!(rule.head.kind, RuleKind::Ordinary)
            && rule.guard_parts > 0
            && !(rule.has_event || rule.timer.is_some());
        if rule.lasts.is_some() && !is_polled_guard {
            self.fault(MisplacedFor, "");
        }
        if rule.has_margin && !matches!(rule.head.target, Target::Best) {
            self.fault(MarginWithoutBest, "");
        }
        if rule.guard_parts > GUARD_PARTS {
            self.fault(GuardTooLong, "");
        }

        let mut next = at + 1;
        while next < rule.parts_end {
            self.at = Some(next);
            self.check_item(items[next]);
            next += 1;
        }
        while let Some(branch) = rule.branch(items, next) {
            self.check_rule(next, &branch, whole, Some(rule));
            next = branch.end;
        }
    }

    const fn check_target(&mut self, rule: &RuleParts<'a>, whole: &RuleParts<'a>) {
        match (rule.head.target, whole.head.kind) {
            (target, _) if target.is_choice() && rule.parts_end == rule.end => {
                self.fault(BadBranch, "with no branches: add some");
            }
            (target, _) if target.is_choice() && rule.level() as usize == CHOICE_DEPTH => {
                self.fault(ChoiceTooDeep, "");
            }
            (Target::State(name), RuleKind::Initial) => self.check_initial(name),
            (Target::Stay | Target::Push(_) | Target::Pop, RuleKind::Initial) => {
                self.fault(BadBranch, "as its `initial`, so each branch must name a child");
            }
            (Target::State(name) | Target::Push(name), _)
                if self.tree.row_or_none(name) == NONE =>
            {
                self.fault(UnknownTarget, name);
            }
            (Target::Stay, RuleKind::Always) => self.fault(AlwaysWithoutTarget, ""),
            (Target::Stay, _) if !rule.has_action => self.fault(NoEffect, ""),
            _ => {}
        }
    }

    const fn check_trigger(&mut self, rule: &RuleParts<'a>) {
        let state = self.tree.state(self.row);
        let waits = rule.has_event || rule.timer.is_some();
        let has_condition = rule.guard_parts > 0 || rule.clock_conditions > 0;
        match rule.head.kind {
            RuleKind::Ordinary if rule.has_two_timers => self.fault(TwoTriggers, ""),
            RuleKind::Ordinary => match rule.timer {
                Some(timer) if rule.has_event => {
                    self.fault(EventAndTime, if timer.repeats { "every" } else { "after" });
                }
                None if !(waits || has_condition || rule.head.target.is_choice()) => {
                    self.fault(NoTrigger, "");
                }
                _ => {}
            },
            _ if waits => self.fault(TwoTriggers, ""),
            RuleKind::Done if self.row == NONE || state.is_leaf() => {
                self.fault(DoneWithoutChildren, "");
            }
            RuleKind::Initial
                if rule.parts_end < rule.end && rule.can_be_empty(self.tree.definition.items) =>
            {
                self.fault(InitialCanBeEmpty, "");
            }
            _ => {}
        }
        if rule.weight.is_some() {
            self.fault(BadBranch, "whose weight or score is on the rule: give it to a branch");
        }
        if state.is_final {
            self.fault(FinalNotLeaf, "have rules");
        }
    }

    const fn check_branch(&mut self, branch: &RuleParts<'a>, choice: &RuleParts<'a>) {
        let has_trigger = branch.has_event || branch.timer.is_some() || branch.clock_conditions > 0;
        let words = match (choice.head.target, branch.weight.is_some(), branch.guard_parts > 0) {
            _ if has_trigger => "with an event or a time in a branch: move that to the rule",
            (Target::Random, false, _) => {
                "with a branch of `random` that has no weight: give it one"
            }
            (Target::Random, _, true) => {
                "with a guard in a branch of `random`: make its weight a function that can return 0"
            }
            (Target::Best, false, _) => "with a branch of `best` that has no score: give it one",
            (Target::Best, _, true) => {
                "with a guard in a branch of `best`: make its score a function that can return 0"
            }
            (Target::Choose, true, _) => {
                "with a weight in a branch of `choose`: use `random`, or a guard"
            }
            _ => return,
        };
        self.fault(BadBranch, words);
    }

    const fn has_stack(&self) -> bool {
        let items = self.tree.definition.items;
        let mut at = 0;
        while at < self.tree.state(NONE).end {
            if matches!(items[at], Item::Stack(1..)) {
                return true;
            }
            at += 1;
        }
        false
    }
}

/// The lines that a state has given, of those that it can give only once.
struct Given(u8);

impl Given {
    /// The keyword of `item`, if it is such a line and not the first.
    const fn again(&mut self, item: &Item<'_>) -> Option<&'static str> {
        let (bit, keyword) = match *item {
            Item::Callback(hook, _) => (hook as usize, hook.as_str()),
            Item::Initial(_) | Item::Rule(RuleItem { kind: RuleKind::Initial, .. }) => {
                (Hook::COUNT, "initial")
            }
            Item::History(_) => (Hook::COUNT + 1, "history"),
            Item::Stack(_) => (Hook::COUNT + 2, "stack"),
            Item::Queue(_) => (Hook::COUNT + 3, "queue"),
            _ => return None,
        };
        let before = self.0;
        self.0 |= 1 << bit;
        if self.0 == before { Some(keyword) } else { None }
    }
}
