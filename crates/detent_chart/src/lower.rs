//! From a chart as it was written to the items of a definition.

use std::{any::Any, sync::Arc};

use detent_core::host::{
    StateComponent,
    chart::{Condition, Hold, Hook, Item, Length, NONE, RuleItem, Target, Timer, Weight},
};

use crate::{
    chart::{Body, Chart, Invocation, Name, Rule},
    diagnostics::Span,
};

/// The items of a chart, and where each came from.
pub(crate) struct Lowered<'c> {
    pub(crate) items: Vec<Item<'c>>,
    pub(crate) origins: Vec<Origin<'c>>,
}

/// Where an item was written.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'c> {
    pub(crate) span: &'c Span,
    /// The rule that it is, or is part of.
    pub(crate) rule: Option<&'c Rule>,
    /// The functions that it names.
    pub(crate) functions: &'c [Name],
}

impl Chart {
    /// Gives `compile` the items of its table, in which a list of callbacks is named after all of them.
    pub(crate) fn with_items<T>(
        &self,
        id: fn(&str) -> Option<u8>,
        compile: impl FnOnce(Lowered<'_>) -> T,
    ) -> T {
        let mut lowered = self.lower(id);
        let join = |origin: &Origin| {
            origin.functions.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(", ")
        };
        let lists: Vec<_> = lowered.origins.iter().map(join).collect();
        for (item, list) in lowered.items.iter_mut().zip(&lists) {
            if let Item::Callback(_, name) | Item::Action(name) = item {
                *name = list;
            }
        }
        compile(lowered)
    }

    /// The components of all its states, with the value that `make` gives for each.
    pub(crate) fn components(
        &self,
        make: impl Fn(&Invocation) -> Arc<dyn Any + Send + Sync>,
    ) -> Vec<StateComponent> {
        let states = (0..NONE).zip(&self.states);
        let all = states.flat_map(|(row, state)| state.components.iter().map(move |it| (row, it)));
        all.map(|(row, Name { text, call, .. })| StateComponent {
            row,
            name: call.as_ref().map_or(text, |call| &call.function).as_str().into(),
            text: text.as_str().into(),
            value: call.as_deref().map_or_else(|| Arc::new(()) as _, &make),
        })
        .collect()
    }

    /// `id` gives the discriminant of a state's variant.
    pub(crate) fn lower<'c>(&'c self, id: fn(&str) -> Option<u8>) -> Lowered<'c> {
        let mut writer =
            Writer { out: Lowered { items: Vec::new(), origins: Vec::new() }, rule: None };
        for (setting, item) in
            [(&self.stack, Item::Stack as fn(usize) -> Item<'c>), (&self.queue, Item::Queue)]
        {
            if let Some((number, span)) = setting {
                writer.push(item(*number), span);
            }
        }
        if self.seed {
            writer.push(Item::Seed, &self.span);
        }
        for (event, was) in &self.former_events {
            writer.push(Item::EventWas(&event.text, &was.text), &was.span);
        }
        writer.body(&self.body, &self.span);
        for state in &self.states {
            let Name { text, span, .. } = &state.name;
            let parent = state.parent.map(|row| &self.states[row].name.text[..]);
            writer.push(Item::State { id: id(text).unwrap_or(NONE), name: text, parent }, span);
            if let Some((history, span)) = &state.history {
                writer.push(Item::History(*history), span);
            }
            if let Some(span) = &state.is_final {
                writer.push(Item::Final, span);
            }
            if let Some(span) = &state.is_parallel {
                writer.push(Item::Parallel, span);
            }
            if let Some(span) = &state.requested {
                writer.push(Item::Requested, span);
            }
            state.tags.iter().for_each(|tag| writer.push(Item::Tag(&tag.text), &tag.span));
            state.was.iter().for_each(|was| writer.push(Item::Was(&was.text), &was.span));
            for (hook, list) in Hook::ALL.into_iter().zip(&state.callbacks) {
                writer.push_functions(list, |name| Item::Callback(hook, name));
            }
            writer.body(&state.body, span);
        }
        writer.out
    }
}

struct Writer<'c> {
    out: Lowered<'c>,
    rule: Option<&'c Rule>,
}

impl<'c> Writer<'c> {
    fn push(&mut self, item: Item<'c>, span: &'c Span) {
        self.out.items.push(item);
        self.out.origins.push(Origin { span, rule: self.rule, functions: &[] });
    }

    /// Adds an item that is named after the first of `functions`, unless those are none.
    fn push_functions(&mut self, functions: &'c [Name], item: impl FnOnce(&'c str) -> Item<'c>) {
        if let [first, ..] = functions {
            self.out.items.push(item(&first.text));
            self.out.origins.push(Origin { span: &first.span, rule: self.rule, functions });
        }
    }

    fn push_function(&mut self, name: &'c Name, item: impl FnOnce(&'c str) -> Item<'c>) {
        self.push_functions(std::slice::from_ref(name), item);
    }

    fn body(&mut self, body: &'c Body, span: &'c Span) {
        if let Some(text) = &body.description {
            self.push(Item::Description(text), span);
        }
        if let Some(name) = &body.initial {
            self.push(Item::Initial(&name.text), &name.span);
        }
        body.rules.iter().for_each(|rule| self.rule(rule));
        self.rule = None;
        for &Hold { ref event, limit, is_latest } in &body.holds {
            self.push(Item::Hold(Hold { event: &event.text, limit, is_latest }), &event.span);
        }
    }

    fn rule(&mut self, rule: &'c Rule) {
        let span = &rule.span;
        let target = match &rule.target {
            Target::Stay => Target::Stay,
            Target::State(name) => Target::State(name.text.as_str()),
            Target::Push(name) => Target::Push(name.text.as_str()),
            Target::Pop => Target::Pop,
            Target::Choose => Target::Choose,
            Target::Random => Target::Random,
            Target::Best => Target::Best,
        };
        self.rule = Some(rule);
        self.push(
            Item::Rule(RuleItem {
                kind: rule.kind,
                target,
                reenter: rule.reenter,
                carry: rule.carry,
            }),
            span,
        );
        rule.on.iter().for_each(|event| self.push(Item::On(&event.text), &event.span));
        for (Timer { length, unit, repeats }, span) in &rule.timers {
            let item = |length| Item::Timer(Timer { length, unit: *unit, repeats: *repeats });
            match length {
                Length::Fixed(length) => self.push(item(Length::Fixed(*length)), span),
                Length::Drawn(start, end) => self.push(item(Length::Drawn(*start, *end)), span),
                Length::Read(name) => self.push_function(name, |name| item(Length::Read(name))),
                Length::ReadOnce(name) => {
                    self.push_function(name, |name| item(Length::ReadOnce(name)));
                }
            }
        }
        rule.clock_conditions.iter().for_each(|(item, span)| self.push(*item, span));
        for condition in &rule.guard {
            match condition {
                Condition::Not => self.push(Item::Guard(Condition::Not), span),
                Condition::And => self.push(Item::Guard(Condition::And), span),
                Condition::Or => self.push(Item::Guard(Condition::Or), span),
                Condition::In(name) => {
                    self.push(Item::Guard(Condition::In(&name.text)), &name.span);
                }
                Condition::Function(name) => {
                    self.push_function(name, |it| Item::Guard(Condition::Function(it)));
                }
            }
        }
        if let Some(((length, unit), span)) = &rule.lasts {
            self.push(Item::For(*length, *unit), span);
        }
        if let Some((margin, span)) = &rule.margin {
            self.push(Item::Margin(*margin), span);
        }
        match &rule.weight {
            Some(Weight::Fixed(weight)) => {
                self.push(Item::Weight(Weight::Fixed(*weight)), span);
            }
            Some(Weight::Read(name)) => {
                self.push_function(name, |name| Item::Weight(Weight::Read(name)));
            }
            None => {}
        }
        self.push_functions(&rule.actions, Item::Action);
        if let Some(text) = &rule.description {
            self.push(Item::Description(text), span);
        }
        rule.branches.iter().for_each(|branch| self.rule(branch));
    }
}
