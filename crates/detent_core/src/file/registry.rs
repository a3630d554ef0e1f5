//! Binds a chart to a machine type and its functions.

use alloc::{collections::BTreeMap, string::String, vec::Vec};
use core::{
    any::{Any, TypeId},
    fmt,
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    Diagnostics,
    chart::{Chart, Condition, Name, Weight},
    diagnostics::Report,
    intern::{self, Identity},
    names::Known,
    read::read,
    structure,
};
use crate::{
    Callback, Ctx, Delay, Events, Fsm, Guard, Me, States, Table,
    definition::{Definition, Hook, Item, Length},
    typed::Function,
};

/// The callbacks, guards and delays that chart files of machine type `M` may name.
///
/// States and events need no registering: a file names the variants of `M` and of `M::Event`.
/// A state whose name is no variant is one of the file's own. See [the module](super) for an
/// example.
///
/// A function may be a closure that captures. Like the tables that use it, it is never freed.
#[must_use]
pub struct Registry<M: Fsm> {
    callbacks: Functions<M>,
    guards: Functions<M>,
    delays: Functions<M>,
}

type Functions<M> = BTreeMap<String, (Function<M>, Identity)>;

impl<M: Fsm> Registry<M> {
    /// A registry with no functions.
    pub const fn new() -> Self {
        Self { callbacks: BTreeMap::new(), guards: BTreeMap::new(), delays: BTreeMap::new() }
    }

    /// Adds a function for `enter`, `update`, `exit` and `do`, in place of any with that name.
    pub fn callback(
        mut self,
        name: &str,
        callback: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) + Send + Sync + 'static,
    ) -> Self {
        let pointer = (&callback as &dyn Any)
            .downcast_ref::<Callback<M>>()
            .map(|&it| (Function::Callback(it), it as usize));
        self.callbacks.insert(name.into(), registered(callback, pointer, Function::leak));
        self
    }

    /// Adds a function for `when`, in place of any with that name.
    pub fn guard(
        mut self,
        name: &str,
        guard: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> bool + Send + Sync + 'static,
    ) -> Self {
        let pointer = (&guard as &dyn Any)
            .downcast_ref::<Guard<M>>()
            .map(|&it| (Function::Guard(it), it as usize));
        self.guards.insert(
            name.into(),
            registered(guard, pointer, |it| Function::leak(move |me, ctx| it(me, ctx))),
        );
        self
    }

    /// Adds a function for `after`, `every` and `weight`, in place of any with that name.
    pub fn delay(
        mut self,
        name: &str,
        delay: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> u32 + Send + Sync + 'static,
    ) -> Self {
        let pointer = (&delay as &dyn Any)
            .downcast_ref::<Delay<M>>()
            .map(|&it| (Function::Number(it), it as usize));
        self.delays.insert(
            name.into(),
            registered(delay, pointer, |it| Function::leak(move |me, ctx| it(me, ctx))),
        );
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
            let guards = Known::new(self.guards.keys().map(String::as_str));
            chart.parse_guards(|text| guards.find(text).is_some(), bytes, Some(&mut report));
            structure::check(&mut chart, M::Event::NAMES, &mut report);
            warn_of_near_variants::<M>(&chart, &mut report);
            self.spell_functions(&mut chart, &mut report);
            chart
        });
        let (chart, warnings) = report.finish(bound)?;
        Ok(Loaded { table: self.build(intern::name(path), &chart), warnings })
    }

    /// Spells each function as it was registered, and reports those that were not.
    fn spell_functions(&self, chart: &mut Chart, report: &mut Report<'_>) {
        let callbacks = Lookup::new("callback", &self.callbacks);
        let (guards, delays) =
            (Lookup::new("guard", &self.guards), Lookup::new("delay", &self.delays));
        let lists = chart.states.iter_mut().flat_map(|state| &mut state.callbacks);
        lists.flat_map(|list| &mut list.names).for_each(|name| callbacks.spell(name, report));
        chart.each_rule(|rule| {
            for timer in &mut rule.timers {
                if let Length::Read(name) | Length::ReadOnce(name) = &mut timer.length {
                    delays.spell(name, report);
                }
            }
            for condition in &mut rule.guard {
                if let Condition::Function(name) = condition {
                    guards.spell(name, report);
                }
            }
            if let Some(Weight::Read(name)) = &mut rule.weight {
                delays.spell(name, report);
            }
            rule.actions.names.iter_mut().for_each(|name| callbacks.spell(name, report));
        });
        chart.join_callbacks();
    }

    /// The table of a chart that has no errors.
    fn build(&self, name: &'static str, chart: &Chart) -> &'static Table<M> {
        let lowered = chart.lower(&intern::name, |name| M::from_name(name).map(M::id));
        let lists = lowered.items.iter().zip(&lowered.origins).map(|(item, origin)| {
            let registered = match item {
                Item::Callback(..) | Item::Action(_) => &self.callbacks,
                Item::Guard(_) => &self.guards,
                _ => &self.delays,
            };
            origin.functions.iter().map(|name| registered[&name.text]).collect::<Vec<_>>()
        });
        let lists: Vec<_> = lists.collect();
        // Two registries may give one name to different functions, so those tell tables apart.
        let identities = lists.iter().flatten().map(|&(_, identity)| identity).collect();
        intern::chart(name, lowered.items, identities, |items| {
            let functions = items.iter().zip(lists).map(|(item, list)| {
                let stops_at_request = matches!(item, Item::Callback(Hook::Update, _));
                Function::list(
                    list.into_iter().map(|(function, _)| function).collect(),
                    stops_at_request,
                )
            });
            let definition = Definition {
                name,
                events: M::Event::NAMES,
                event_has_data: M::Event::HAS_DATA,
                items,
            };
            Table::leak(definition, &functions.collect::<Vec<_>>())
                .expect("the chart has passed the same checks")
        })
    }
}

/// A function as a registry keeps it. `pointer` is it and its address, if it is a function pointer.
fn registered<M: Fsm, F: Any>(
    function: F,
    pointer: Option<(Function<M>, usize)>,
    keep: impl FnOnce(F) -> Function<M>,
) -> (Function<M>, Identity) {
    static CLOSURES: AtomicUsize = AtomicUsize::new(0);
    let (function, number) = pointer.unwrap_or_else(|| {
        (
            keep(function),
            if size_of::<F>() == 0 { 0 } else { CLOSURES.fetch_add(1, Ordering::Relaxed) },
        )
    });
    (function, (TypeId::of::<F>(), number))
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

/// The names of the registered functions of one kind.
struct Lookup<'r> {
    kind: &'static str,
    known: Known<'r>,
}

impl<'r> Lookup<'r> {
    fn new<M: Fsm>(kind: &'static str, functions: &'r Functions<M>) -> Self {
        Self { kind, known: Known::new(functions.keys().map(String::as_str)) }
    }

    fn spell(&self, name: &mut Name, report: &mut Report<'_>) {
        let Some(meant) = self.known.resolve(&name.text) else {
            let (kind, text, hint) = (self.kind, &name.text, self.known.hint(&name.text));
            let message = format_args!("there is no {kind} `{text}`: register it in code{hint}");
            return report.error(&name.span, message);
        };
        name.text = meant.into();
    }
}
