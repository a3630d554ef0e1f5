//! The keys of the format: from a file to a [`Chart`].

use alloc::{format, vec::Vec};

use super::{
    VERSION,
    chart::{Chart, Name, Rule, State, Time},
    diagnostics::Report,
    fields::{Field, Fields, whole},
    names::Known,
    syntax::{Kind, Source, Value},
};
use crate::{
    History,
    limits::{DEPTH, RULES, STATES},
    table::Action,
};

/// As much of the chart as can be read. It stops at the first state or rule past a limit, and
/// leaves it to the checks of structure to say so.
pub(super) fn read(report: &mut Report<'_>) -> Option<Chart> {
    let (source, root) = Source::open(report)?;
    let mut reader = Reader { fields: Fields { source, report }, states: Vec::new(), rules: 0 };
    reader.chart(root)
}

struct Reader<'s, 'r> {
    fields: Fields<'s, 'r>,
    states: Vec<State>,
    rules: usize,
}

impl<'s> Reader<'s, '_> {
    fn chart(&mut self, root: Value<'s>) -> Option<Chart> {
        self.refuse_newer(&root)?;
        let span = root.span.clone();
        let keys = ["version", "initial", "stack", "any", "states"];
        let [version, initial, stack, any, states] =
            self.fields.record(root, "a chart", ("states", "[...]"), keys)?;

        if let Some(version) = version
            && self.fields.number(&version, "", "the number 1") == Some(0)
        {
            self.fields.report.error(&version.value.span, "there is no version 0: write 1");
        }
        let initial = self.fields.name(initial);
        let stack = stack.map(|stack| {
            let depth = self.fields.number(&stack, "", "a whole number from 0 to 8");
            (depth.unwrap_or(1) as usize, stack.value.span)
        });
        let errors = self.fields.report.errors();
        self.states(states, None, 1);
        if self.states.is_empty() && self.fields.report.errors() > errors {
            return None;
        }
        let any = self.rules(any);
        let states = core::mem::take(&mut self.states);
        Some(Chart { span, initial, stack: stack.unwrap_or_default(), any, states })
    }

    /// Comes before all else, since the keys of a newer version would only seem to be mistakes.
    fn refuse_newer(&mut self, root: &Value<'s>) -> Option<()> {
        let Fields { source, report } = &mut self.fields;
        let known = Known::new(["version"]);
        if let Kind::Record(entries) = &root.kind
            && let Some((_, slice)) = entries.iter().find(|(key, _)| known.find(key).is_some())
            && let value = source.parse(slice, report)?
            && let Some(version) = whole(&value.kind, "").filter(|&version| version > VERSION)
        {
            let message = format_args!(
                "the chart is written in version {version} of the format, and this release reads \
                 version {VERSION}: update Detent"
            );
            report.error(&value.span, message);
            return None;
        }
        Some(())
    }

    /// The next item of a list, unless enough has been read to refuse the file.
    fn item(&mut self, items: &mut impl Iterator<Item = &'s str>) -> Option<Value<'s>> {
        let Fields { source, report } = &mut self.fields;
        while !report.is_full() && self.states.len() <= STATES && self.rules <= RULES {
            if let Some(value) = source.parse(items.next()?, report) {
                return Some(value);
            }
        }
        None
    }

    fn states(&mut self, list: Option<Field<'s>>, parent: Option<usize>, level: usize) {
        let mut items = self.fields.list(list).into_iter();
        while let Some(value) = self.item(&mut items) {
            self.state(value, parent, level);
        }
    }

    fn state(&mut self, value: Value<'s>, parent: Option<usize>, level: usize) -> Option<()> {
        let span = value.span.clone();
        let keys = [
            "name",
            "enter",
            "update",
            "exit",
            "initial",
            "history",
            "requested",
            "rules",
            "states",
        ];
        let [name, enter, update, exit, initial, history, requested, rules, children] =
            self.fields.record(value, "a state", ("name", "\"Idle\""), keys)?;

        if name.is_none() {
            self.fields.report.error(&span, "a state has no `name`: give it one");
        }
        let row = self.states.len();
        let unnamed = || Name { text: format!("#{}", row + 1), span };
        let name = self.fields.name(name);
        let state = State {
            stands_in: name.is_none(),
            name: name.unwrap_or_else(unnamed),
            parent,
            initial: self.fields.name(initial),
            history: history.and_then(|field| {
                let words = [("shallow", History::Shallow), ("deep", History::Deep)];
                Some((self.fields.word(&field, &words)?, field.value.span))
            }),
            enter: self.fields.name(enter),
            update: self.fields.name(update),
            exit: self.fields.name(exit),
            requested: self.fields.flag(requested).is_some(),
            rules: self.rules(rules),
        };
        self.states.push(state);
        if level <= DEPTH {
            self.states(children, Some(row), level + 1);
        }
        Some(())
    }

    fn rules(&mut self, list: Option<Field<'s>>) -> Vec<Rule> {
        let (mut items, mut rules) = (self.fields.list(list).into_iter(), Vec::new());
        while let Some(value) = self.item(&mut items) {
            if let Some(rule) = self.rule(value) {
                rules.push(rule);
                self.rules += 1;
            }
        }
        rules
    }

    fn rule(&mut self, value: Value<'s>) -> Option<Rule> {
        let fields = &mut self.fields;
        let (span, errors) = (value.span.clone(), fields.report.errors());
        let keys = ["on", "when", "after", "to", "push", "pop", "reenter", "carry"];
        let [on, when, after, to, push, pop, reenter, carry] =
            fields.record(value, "a rule", ("after", "500, ..."), keys)?;

        let (on, when) = (fields.name(on), fields.name(when));
        let after = after.and_then(|after| time(fields, after));
        let (reenter, carry) = (fields.flag(reenter).is_some(), fields.flag(carry).is_some());
        let (to, push, pop) = (fields.name(to), fields.name(push), fields.flag(pop));
        let flawed = fields.report.errors() > errors;

        let actions = [to.is_some(), push.is_some(), pop.is_some()];
        match actions.into_iter().filter(|&given| given).count() {
            0 if !flawed => {
                fields.report.error(&span, "a rule goes nowhere: give it `to`, `push` or `pop`");
            }
            0 | 1 => {}
            _ => fields.report.error(&span, "a rule takes only one of `to`, `push` and `pop`"),
        }
        let (action, target) = match (to, push, pop) {
            (None, Some(push), _) => (Action::Push, Some(push)),
            (None, None, Some(_)) => (Action::Pop, None),
            (to, ..) => (Action::Go, to),
        };
        Some(Rule { span, on, when, after, action, target, reenter, carry, flawed })
    }
}

fn time<'s>(fields: &mut Fields<'s, '_>, field: Field<'s>) -> Option<Time> {
    let numeric = |c: char| c.is_numeric() || matches!(c, '-' | '+' | '.');
    if matches!(&field.value.kind, Kind::Text(text) if !text.trim().starts_with(numeric)) {
        return fields.name(Some(field)).map(Time::Read);
    }
    let expected = "whole milliseconds from 0 to 4294967295, or the name of a delay";
    fields.number(&field, "ms", expected).map(Time::Ms)
}
