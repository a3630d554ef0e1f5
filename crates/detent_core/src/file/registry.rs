//! Binds a chart to a machine type and its functions.

use alloc::{collections::BTreeMap, string::String, vec::Vec};
use core::fmt;

use super::{
    Diagnostics,
    chart::{Chart, Name, Specs, Time},
    diagnostics::Report,
    intern,
    names::Known,
    read::read,
    structure,
};
use crate::{
    Callback, Delay, Events, Fsm, Guard, RuleDef, StateDef, States, Table,
    table::{Action, After, RuleSpec},
};

/// The callbacks, guards and delays that chart files of machine type `M` may name.
///
/// States and events need no registering: a file names the variants of `M` and of `M::Event`.
/// A state whose name is no variant is one of the file's own. See [the module](super) for an
/// example.
#[must_use]
pub struct Registry<M: Fsm> {
    callbacks: BTreeMap<String, Callback<M>>,
    guards: BTreeMap<String, Guard<M>>,
    delays: BTreeMap<String, Delay<M>>,
}

impl<M: Fsm> Registry<M> {
    /// A registry with no functions.
    pub const fn new() -> Self {
        Self { callbacks: BTreeMap::new(), guards: BTreeMap::new(), delays: BTreeMap::new() }
    }

    /// Adds a function for `enter`, `update` and `exit`, in place of any with that name.
    pub fn callback(mut self, name: &str, callback: Callback<M>) -> Self {
        self.callbacks.insert(name.into(), callback);
        self
    }

    /// Adds a function for `when`, in place of any with that name.
    pub fn guard(mut self, name: &str, guard: Guard<M>) -> Self {
        self.guards.insert(name.into(), guard);
        self
    }

    /// Adds a function for `after`, in place of any with that name.
    pub fn delay(mut self, name: &str, delay: Delay<M>) -> Self {
        self.delays.insert(name.into(), delay);
        self
    }

    /// Reads the content of a chart file. `path` ends in `.fsm.ron` or `.fsm.json`, and becomes
    /// the table's name.
    ///
    /// A table is never freed, but each is kept only once: the same chart under the same path
    /// gives the same table, whatever its layout and comments. A refused file keeps nothing.
    pub fn load(&self, path: &str, bytes: &[u8]) -> Result<Loaded<M>, Diagnostics> {
        let mut report = Report::new(path, bytes);
        let bound = read(&mut report).map(|mut chart| {
            adopt_variants::<M>(&mut chart);
            structure::check(&mut chart, M::Event::NAMES, &mut report);
            warn_of_near_variants::<M>(&chart, &mut report);
            let functions = self.bind(&mut chart, &mut report);
            (chart, functions)
        });
        let ((chart, functions), warnings) = report.finish(bound)?;
        let specs = chart.specs(path, intern::name);
        let table = intern::chart(specs, functions.addresses(), |specs| functions.build(specs));
        Ok(Loaded { table, warnings })
    }

    fn bind(&self, chart: &mut Chart, report: &mut Report<'_>) -> Functions<M> {
        let callbacks = Lookup::new("callback", &self.callbacks);
        let guards = Lookup::new("guard", &self.guards);
        let delays = Lookup::new("delay", &self.delays);
        let hooks = chart.states.iter_mut().map(|state| {
            [&mut state.enter, &mut state.update, &mut state.exit]
                .map(|name| callbacks.get(name.as_mut()?, report))
        });
        let hooks = hooks.collect();
        let probes = chart.rules_mut().map(|rule| {
            let delay = match &mut rule.after {
                Some(Time::Read(name)) => delays.get(name, report),
                _ => None,
            };
            // A guard with no name stands in for a trigger that has been reported.
            let guard = rule.when.as_mut().filter(|name| !name.text.is_empty());
            (guard.and_then(|name| guards.get(name, report)), delay)
        });
        Functions { hooks, probes: probes.collect() }
    }
}

impl<M: Fsm> Default for Registry<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: Fsm> Clone for Registry<M> {
    fn clone(&self) -> Self {
        let Self { callbacks, guards, delays } = self;
        Self { callbacks: callbacks.clone(), guards: guards.clone(), delays: delays.clone() }
    }
}

impl<M: Fsm> fmt::Debug for Registry<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("callbacks", &self.callbacks.keys())
            .field("guards", &self.guards.keys())
            .field("delays", &self.delays.keys())
            .finish()
    }
}

/// A chart file that [`Registry::load`] accepted.
#[derive(Clone, Debug)]
pub struct Loaded<M: Fsm> {
    table: &'static Table<M>,
    warnings: Diagnostics,
}

impl<M: Fsm> Loaded<M> {
    /// The table, which is named after the file's path.
    pub fn table(&self) -> &'static Table<M> {
        self.table
    }

    /// What looks like a mistake, such as a state that nothing leads to.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }
}

/// Spells a state as its variant, if the two mean each other and nothing else.
fn adopt_variants<M: States>(chart: &mut Chart) {
    let variants = Known::new(M::ALL.iter().map(|state| state.name()));
    let states = Known::new(chart.names());
    let adopted: Vec<_> = (chart.names().enumerate())
        .filter_map(|(row, name)| Some((row, variants.resolve(name)?)))
        .filter(|&(row, variant)| states.find(variant) == Some(row))
        .collect();
    for (row, variant) in adopted {
        chart.states[row].name.text = variant.into();
    }
}

/// A misspelt variant would be a state of the file's own, and code would never see it.
fn warn_of_near_variants<M: States>(chart: &Chart, report: &mut Report<'_>) {
    let variants = M::ALL.iter().map(|state| state.name());
    let left_out: Vec<_> = variants.filter(|&it| chart.names().all(|name| name != it)).collect();
    let known = Known::new(left_out.iter().copied());
    for Name { text, span } in chart.states.iter().map(|state| &state.name) {
        if M::from_name(text).is_none()
            && let Some(index) = known.slip(text)
        {
            let (of, meant) = (M::TYPE_NAME, left_out[index]);
            let message = format_args!(
                "state `{text}` is no variant of `{of}`, so code can reach it only by name; \
                 did you mean `{meant}`?"
            );
            report.warn(span, message);
        }
    }
}

/// The registered functions of one kind.
struct Lookup<'r, F> {
    kind: &'static str,
    known: Known<'r>,
    functions: &'r BTreeMap<String, F>,
}

impl<'r, F: Copy> Lookup<'r, F> {
    fn new(kind: &'static str, functions: &'r BTreeMap<String, F>) -> Self {
        Self { kind, known: Known::new(functions.keys().map(String::as_str)), functions }
    }

    /// The function that `name` means, which is then spelt as it was registered.
    fn get(&self, name: &mut Name, report: &mut Report<'_>) -> Option<F> {
        let Some(meant) = self.known.resolve(&name.text) else {
            let (kind, text, hint) = (self.kind, &name.text, self.known.hint(&name.text));
            let message = format_args!("there is no {kind} `{text}`: register it in code{hint}");
            report.error(&name.span, message);
            return None;
        };
        name.text = meant.into();
        self.functions.get(meant).copied()
    }
}

/// The functions of each state and of each rule.
struct Functions<M: Fsm> {
    hooks: Vec<[Option<Callback<M>>; 3]>,
    probes: Vec<(Option<Guard<M>>, Option<Delay<M>>)>,
}

impl<M: Fsm> Functions<M> {
    /// Two registries may give one name to different functions, so these tell tables apart.
    fn addresses(&self) -> Vec<usize> {
        let hooks = self.hooks.iter().flatten().map(|hook| hook.map(|hook| hook as usize));
        let probes = self.probes.iter().flat_map(|(guard, delay)| {
            [guard.map(|guard| guard as usize), delay.map(|delay| delay as usize)]
        });
        hooks.chain(probes).map(Option::unwrap_or_default).collect()
    }

    fn build(&self, specs: &Specs<'static>) -> &'static Table<M> {
        let outline = specs.outline(M::Event::NAMES);
        let mut rules = outline.rules.iter().zip(&self.probes).map(|(spec, it)| rule(spec, *it));
        let table = Table::builder(outline.name).stack(outline.stack);
        let table = outline.initial.into_iter().fold(table, crate::TableBuilder::initial);
        let mut table =
            rules.by_ref().take(outline.any_rules).fold(table, crate::TableBuilder::any);
        for (spec, &[enter, update, exit]) in outline.states.iter().zip(&self.hooks) {
            let mut state = StateDef::new(spec.name);
            state = spec.parent.into_iter().fold(state, StateDef::parent);
            state = spec.initial.into_iter().fold(state, StateDef::initial);
            state = spec.history.into_iter().fold(state, StateDef::history);
            state = enter.into_iter().fold(state, StateDef::enter);
            state = update.into_iter().fold(state, StateDef::update);
            state = exit.into_iter().fold(state, StateDef::exit);
            table = table.state(rules.by_ref().take(spec.rules).fold(state, StateDef::rule));
        }
        table.build().expect("the chart has passed the same checks")
    }
}

fn rule<M: Fsm>(
    spec: &RuleSpec<'static>,
    (guard, delay): (Option<Guard<M>>, Option<Delay<M>>),
) -> RuleDef<M> {
    let mut rule = match spec.action {
        Action::Go => RuleDef::to(spec.target),
        Action::Push => RuleDef::push(spec.target),
        Action::Pop => RuleDef::pop(),
    };
    rule = spec.event.into_iter().fold(rule, RuleDef::on);
    if let Some((name, guard)) = spec.guard.zip(guard) {
        rule = rule.when(name, guard);
    }
    rule = match (spec.after, delay) {
        (Some(After::Ms(ms)), _) => rule.after_ms(ms),
        (Some(After::Read(name)), Some(delay)) => rule.after(name, delay),
        _ => rule,
    };
    if spec.reenter {
        rule = rule.reenter();
    }
    if spec.carry { rule.carry() } else { rule }
}
