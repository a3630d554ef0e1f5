//! Writing a chart in the language of `table!`.

use detent_core::{
    History,
    host::{
        chart::{Condition, Hold, Hook, Item, Length, RuleKind, Target, Unit, Weight, Window},
        normalize_path,
    },
};

use super::identifiers::{Identifiers, identifier, state_identifier, stem};
use crate::{
    chart::{Body, Chart, Name, Rule},
    diagnostics::Report,
};

pub(super) fn source(
    path: &str,
    chart: &Chart,
    machine: Option<&str>,
    has_own_states: bool,
    report: &mut Report,
) -> String {
    let words = || stem(path).split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let capitalized = |word: &str| -> String {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
    };
    let machine =
        identifier(&machine.map_or_else(|| words().map(capitalized).collect(), String::from));
    let table = identifier(&words().collect::<Vec<_>>().join("_").to_uppercase());
    let path = normalize_path(path);

    let mut out = Writer { chart, names: Identifiers::new(report), text: String::new(), depth: 0 };
    out.line(&format!(
        "// Written by `detent rust` from {path:?}. Edit that file, and not this one."
    ));
    if !has_own_states {
        out.line("");
        out.block("detent_core::states!", "", |out| {
            out.line("#[allow(missing_docs, non_camel_case_types, reason = \"the chart names the states\")]");
            out.block(&format!("pub enum {machine}"), "", |out| {
                for state in &chart.states {
                    let variant = out.names.state(&state.name);
                    out.line(&format!("{variant},"));
                }
            });
        });
    }
    out.line("");
    out.block("detent_core::table!", "", |out| {
        out.description(&chart.body.description);
        out.line("#[allow(missing_docs, reason = \"it is generated\")]");
        out.block(&format!("pub static {table}: Table<{machine}>"), "", |out| {
            out.line(&format!("name {path:?};"));
            out.table();
        });
    });
    out.components(&machine);
    out.text
}

/// A time in the largest unit that it is a round number of.
fn time(length: u32, unit: Unit) -> String {
    match (length, unit) {
        (60_000.., Unit::Ms) if length.is_multiple_of(60_000) => format!("{} min", length / 60_000),
        (1000.., Unit::Ms) if length.is_multiple_of(100) => {
            format!("{} s", f64::from(length) / 1000.0)
        }
        _ => format!("{length} {}", unit.as_str()),
    }
}

fn clock_condition(item: &Item<'_>) -> Option<String> {
    let Item::During(Window { first, last, unit }) = *item else { return None };
    Some(match last {
        u32::MAX => format!("during {first}.. {}", unit.as_str()),
        _ => format!("during {first}..={last} {}", unit.as_str()),
    })
}

struct Writer<'a> {
    chart: &'a Chart,
    names: Identifiers<'a>,
    text: String,
    depth: usize,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{:1$}{line}\n", "", 4 * self.depth);
    }

    fn block(&mut self, head: &str, tail: &str, inside: impl FnOnce(&mut Self)) {
        self.line(&format!("{head} {{"));
        let start = self.text.len();
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        if self.text.len() == start {
            self.text.insert(start - 1, '}');
        } else {
            self.line(&format!("}}{tail}"));
        }
    }

    /// As a string, so that nothing in it can end a comment.
    fn description(&mut self, description: &Option<String>) {
        if let Some(text) = description {
            self.line(&format!("#[doc = {text:?}]"));
        }
    }

    /// A `table!` has no components: they are the plugin's.
    fn components(&mut self, machine: &str) {
        let states = &self.chart.states;
        if states.iter().all(|state| state.components.is_empty()) {
            return;
        }
        let plugin = format!("bevy_detent::FsmPlugin<{machine}>");
        self.line("");
        self.line("/// Gives the states the components that the chart names.");
        self.block(&format!("pub fn with_components(plugin: {plugin}) -> {plugin}"), "", |out| {
            out.line("plugin");
            for state in states {
                for component in &state.components {
                    let state = out.names.state(&state.name);
                    let value = out.names.function(component);
                    out.line(&format!("    .with_state_component({machine}::{state}, {value})"));
                }
            }
        });
    }

    fn table(&mut self) {
        let Chart { stack, queue, seed, body, states, .. } = self.chart;
        if let Some((depth, _)) = stack {
            self.line(&format!("stack {depth};"));
        }
        if let Some((places, _)) = queue {
            self.line(&format!("queue {places};"));
        }
        if *seed {
            self.line("seed;");
        }
        for (event, was) in &self.chart.former_events {
            let event = self.names.event(event);
            self.line(&format!("event {event} was {:?};", identifier(&was.text)));
        }
        self.initial(body);
        if !body.holds.is_empty() || body.rules.iter().any(|rule| rule.kind != RuleKind::Initial) {
            self.block("any", "", |out| out.rules(body));
        }
        (0..states.len())
            .filter(|&row| states[row].parent.is_none())
            .for_each(|row| self.state(row));
    }

    fn state(&mut self, row: usize) {
        let chart = self.chart;
        let state = &self.chart.states[row];
        self.description(&state.body.description);
        let name = self.names.state(&state.name);
        self.block(&name, "", |out| {
            state
                .was
                .iter()
                .for_each(|was| out.line(&format!("was {:?};", state_identifier(&was.text))));
            if state.is_final.is_some() {
                out.line("final;");
            }
            if state.is_parallel.is_some() {
                out.line("parallel;");
            }
            if state.requested.is_some() {
                out.line("requested;");
            }
            out.initial(&state.body);
            match state.history {
                Some((History::Shallow, _)) => out.line("history shallow;"),
                Some((History::Deep, _)) => out.line("history deep;"),
                None => {}
            }
            for tag in &state.tags {
                let tag = out.names.state(tag);
                out.line(&format!("tag {tag};"));
            }
            for (hook, list) in Hook::ALL.iter().zip(&state.callbacks) {
                if let Some(functions) = out.functions(list) {
                    out.line(&format!("{} {functions};", hook.as_str()));
                }
            }
            out.rules(&state.body);
            chart.children(row).for_each(|child| out.state(child));
        });
    }

    fn initial(&mut self, body: &Body) {
        if let Some(name) = &body.initial {
            let name = self.names.state(name);
            self.line(&format!("initial {name};"));
        }
        body.rules.iter().filter(|it| it.kind == RuleKind::Initial).for_each(|it| self.rule(it));
    }

    fn rules(&mut self, body: &Body) {
        body.rules.iter().filter(|it| it.kind != RuleKind::Initial).for_each(|it| self.rule(it));
        for Hold { event, limit, is_latest } in &body.holds {
            let latest = if *is_latest { "latest " } else { "" };
            let event = self.names.event(event);
            let limit = limit.map(|(length, unit)| format!(" for {}", time(length, unit)));
            self.line(&format!("hold {latest}{event}{};", limit.unwrap_or_default()));
        }
    }

    fn rule(&mut self, rule: &Rule) {
        self.description(&rule.description);
        let mut parts = self.conditions(rule);
        let target = match &rule.target {
            Target::Stay => None,
            Target::State(name) => Some(self.names.state(name)),
            Target::Push(name) => Some(format!("push {}", self.names.state(name))),
            Target::Pop => Some("pop".into()),
            Target::Choose => Some("choose".into()),
            Target::Random => Some("random".into()),
            Target::Best => Some(
                rule.margin.as_ref().map_or("best".into(), |(it, _)| format!("best margin {it}")),
            ),
        };
        match target {
            Some(target) if rule.kind == RuleKind::Initial => {
                parts.extend(["initial".into(), target]);
            }
            Some(target) if parts.is_empty() => parts.push(target),
            Some(target) => parts.extend(["=>".into(), target]),
            None => {}
        }
        let option = |is_set, text| if is_set { text } else { "" };
        let tail =
            format!("{}{};", option(rule.reenter, ", reenter"), option(rule.carry, ", carry"));
        if rule.branches.is_empty() {
            self.line(&(parts.join(" ") + &tail));
        } else {
            self.block(&parts.join(" "), &tail, |out| {
                rule.branches.iter().for_each(|it| out.rule(it));
            });
        }
    }

    /// All that comes before a rule's `=>`.
    fn conditions(&mut self, rule: &Rule) -> Vec<String> {
        let mut parts = Vec::new();
        parts.extend(match (rule.kind, &rule.weight) {
            (_, Some(Weight::Fixed(weight))) => Some(format!("{weight}")),
            (_, Some(Weight::Read(name))) => Some(self.names.weight(name)),
            (RuleKind::Always, _) => Some("always".into()),
            (RuleKind::Done, _) => Some("done".into()),
            (RuleKind::Branch(_), _) if rule.guard.is_empty() => Some("else".into()),
            _ => None,
        });
        if !rule.on.is_empty() {
            let events: Vec<_> = rule.on.iter().map(|event| self.names.event(event)).collect();
            parts.push(format!("on {}", events.join(" | ")));
        }
        for (timer, _) in &rule.timers {
            let unit = timer.unit.as_str();
            parts.push(if timer.repeats { "every" } else { "after" }.into());
            parts.push(match &timer.length {
                Length::Fixed(length) => time(*length, timer.unit),
                Length::Drawn(start, end) => format!("{start}..{end} {unit}"),
                Length::Read(name) => self.names.function(name),
                Length::ReadOnce(name) => format!("once {}", self.names.function(name)),
            });
        }
        parts.extend(rule.clock_conditions.iter().filter_map(|(item, _)| clock_condition(item)));
        if !rule.guard.is_empty() {
            parts.push(format!("when {}", self.guard(&mut rule.guard.iter(), 0)));
        }
        parts.extend(
            rule.lasts.as_ref().map(|&((length, unit), _)| format!("for {}", time(length, unit))),
        );
        parts.extend(self.functions(&rule.actions).map(|actions| format!("do {actions}")));
        parts
    }

    /// The next operand, in parentheses if it binds less tightly than the operator `around` it.
    fn guard(&mut self, rest: &mut std::slice::Iter<'_, Condition<Name>>, around: u8) -> String {
        let (operator, binding) = match rest.next() {
            Some(Condition::Or) => ("||", 1),
            Some(Condition::And) => ("&&", 2),
            Some(Condition::Not) => return format!("!{}", self.guard(rest, 3)),
            Some(Condition::In(name)) => return format!("in({})", self.names.state(name)),
            Some(Condition::Function(name)) => return self.names.function(name),
            None => return String::new(),
        };
        let text =
            format!("{} {operator} {}", self.guard(rest, binding), self.guard(rest, binding));
        if binding < around { format!("({text})") } else { text }
    }

    fn functions(&mut self, names: &[Name]) -> Option<String> {
        let functions: Vec<_> = names.iter().map(|name| self.names.function(name)).collect();
        (!functions.is_empty()).then(|| functions.join(", "))
    }
}
