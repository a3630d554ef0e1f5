//! Binds a chart to a machine type and its functions.

use std::{any::Any, collections::BTreeMap, fmt, sync::Arc};

use detent_core::{
    Ctx, Events, Fallible, Fsm, Me, Table,
    host::{
        OwnedFunction,
        chart::{Definition, Item},
    },
};

use crate::{
    arguments::{Arguments, Parameter, Value},
    chart::FunctionKind,
    checked::Checked,
    diagnostics::Diagnostics,
    files::Files,
    manifest::{Contents, Manifest, VERSION},
    proof::{Claims, Written},
};

/// The callbacks, guards and delays that chart files of machine type `M` may name. A weight or a
/// score is registered as a [`delay`](Self::delay).
///
/// States and events need no registering: a file names the variants of `M` and of `M::Event`.
/// A state whose name is no variant is one of the file's own. See [the module](super) for an
/// example.
///
/// A function may be a closure that captures.
#[derive(Clone)]
#[must_use]
pub struct Registry<M: Fsm> {
    /// Callbacks, guards and delays, by [`FunctionKind`].
    functions: [BTreeMap<String, Registered<M>>; 3],
    components: BTreeMap<String, Component>,
}

/// What only the plugin knows the type of.
type Opaque = Arc<dyn Any + Send + Sync>;

#[derive(Clone)]
struct Component {
    parameters: Vec<Parameter>,
    /// Makes a value, from arguments that fit the parameters.
    make: Arc<dyn Fn(&[Value]) -> Option<Opaque> + Send + Sync>,
    /// How the plugin puts such a value on an entity.
    binding: Opaque,
}

#[derive(Clone)]
struct Registered<M: Fsm> {
    parameters: Vec<Parameter>,
    /// Makes the function of a table, from arguments that fit the parameters.
    bind: Arc<dyn Fn(&[Value]) -> Option<OwnedFunction<M>> + Send + Sync>,
}

impl<M: Fsm> Registry<M> {
    /// A registry with no functions.
    pub const fn new() -> Self {
        Self { functions: [const { BTreeMap::new() }; _], components: BTreeMap::new() }
    }

    /// Adds a function for `enter`, `update`, `exit` and `do`, in place of any with that name.
    pub fn callback<R: Fallible<M>>(
        self,
        name: &str,
        callback: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.callback_with(name, move |me, ctx, (): &()| callback(me, ctx))
    }

    /// Adds a function for `when`, in place of any with that name.
    pub fn guard(
        self,
        name: &str,
        guard: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.guard_with(name, move |me, ctx, (): &()| guard(me, ctx))
    }

    /// Adds a function for `after`, `every`, `weight` and `score`, in place of any with that name.
    #[doc(alias("weight", "score"))]
    pub fn delay(
        self,
        name: &str,
        delay: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> u32 + Send + Sync + 'static,
    ) -> Self {
        self.delay_with(name, move |me, ctx, (): &()| delay(me, ctx))
    }

    /// Adds a [`callback`](Self::callback) that takes [arguments](Arguments) from the file. They
    /// are checked and read once, as it loads.
    ///
    /// ```
    /// # use detent_chart::Registry;
    /// # use detent_core::prelude::*;
    /// # states! { enum Orc { Idle } }
    /// # impl Fsm for Orc { type Data = Plain<String>; type Event = (); }
    /// let registry = Registry::<Orc>::new()
    ///     .callback_with("say", |said, _, (word, times): &(String, usize)| *said = word.repeat(*times));
    /// let text = r#"(states: [(name: "Idle", enter: "say('ha', 3)")])"#;
    ///
    /// let mut said = String::new();
    /// Machine::new(registry.load("orc.fsm.ron", text.as_bytes())?.leak()).start(&mut said)?;
    /// assert_eq!(said, "hahaha");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn callback_with<A: Arguments, R: Fallible<M>>(
        self,
        name: &str,
        callback: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>, &A) -> R
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let callback = Registered::new(callback, |it, arguments| {
            OwnedFunction::new(move |me, ctx| it(me, ctx, &arguments).report_to(ctx))
        });
        self.add(FunctionKind::Callback, name, callback)
    }

    /// Adds a [`guard`](Self::guard) that takes [arguments](Arguments) from the file.
    pub fn guard_with<A: Arguments>(
        self,
        name: &str,
        guard: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>, &A) -> bool + Send + Sync + 'static,
    ) -> Self {
        let guard = Registered::new(guard, |it, arguments| {
            OwnedFunction::new(move |me, ctx| it(me, ctx, &arguments))
        });
        self.add(FunctionKind::Guard, name, guard)
    }

    /// Adds a [`delay`](Self::delay) that takes [arguments](Arguments) from the file.
    pub fn delay_with<A: Arguments>(
        self,
        name: &str,
        delay: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>, &A) -> u32 + Send + Sync + 'static,
    ) -> Self {
        let delay = Registered::new(delay, |it, arguments| {
            OwnedFunction::new(move |me, ctx| it(me, ctx, &arguments))
        });
        self.add(FunctionKind::Delay, name, delay)
    }

    /// For the plugin, which has it as `component` and `component_with`.
    #[doc(hidden)]
    pub fn add_component<A: Arguments>(
        mut self,
        name: &str,
        binding: Opaque,
        make: impl Fn(&A) -> Opaque + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(move |values: &[Value]| Some(make(&A::from_values(values)?)));
        self.components
            .insert(name.into(), Component { parameters: A::parameters(), make, binding });
        self
    }

    #[doc(hidden)]
    pub fn component_bindings(&self) -> impl Iterator<Item = &Opaque> {
        self.components.values().map(|it| &it.binding)
    }

    fn add(mut self, kind: FunctionKind, name: &str, function: Registered<M>) -> Self {
        self.functions[kind as usize].insert(name.into(), function);
        self
    }

    /// All that files may name, for `detent check` and `detent schema`.
    pub fn manifest(&self) -> Manifest {
        let states = M::ALL.iter().map(|state| state.name().into()).collect();
        let events = M::Event::NAMES.iter().map(|&event| event.into()).collect();
        let [callbacks, guards, delays] = self.functions.each_ref().map(|functions| {
            functions.iter().map(|(name, it)| (name.clone(), it.parameters.clone())).collect()
        });
        let components = self
            .components
            .iter()
            .map(|(name, it)| (name.clone(), it.parameters.clone()))
            .collect();
        let machine = M::TYPE_NAME.into();
        Manifest(Contents {
            version: VERSION,
            machine,
            states,
            events,
            callbacks,
            guards,
            delays,
            components,
        })
    }

    /// Reads the content of a chart file that includes no other. `path` ends in `.fsm.ron` or
    /// `.fsm.json`, and becomes the table's name.
    pub fn load(&self, path: &str, bytes: &[u8]) -> Result<Loaded<M>, Diagnostics> {
        self.load_files(&Files::new(path, bytes))
    }

    /// [`load`](Self::load), for a chart with the files that it includes.
    pub fn load_files(&self, files: &Files) -> Result<Loaded<M>, Diagnostics> {
        let checked = files.check_with(&self.manifest())?;
        let table = Arc::new(self.build(files.path(), &checked));
        Ok(Loaded { table, warnings: checked.warnings })
    }

    pub(crate) fn build(&self, name: &str, checked: &Checked) -> Table<M> {
        const CHECKED: &str = "the chart has passed the same checks";
        let events: Vec<_> = checked.events.iter().map(String::as_str).collect();
        checked.chart.with_items(
            |name| M::from_name(name).map(M::id),
            |lowered| {
                let functions = lowered.items.iter().zip(&lowered.origins).map(|(item, origin)| {
                    let (kind, hook) = match *item {
                        Item::Callback(hook, _) => (FunctionKind::Callback, Some(hook)),
                        Item::Action(_) => (FunctionKind::Callback, None),
                        Item::Guard(_) => (FunctionKind::Guard, None),
                        _ => (FunctionKind::Delay, None),
                    };
                    let list = origin.functions.iter().map(|name| {
                        let call = name.call.as_deref()?;
                        (self.functions[kind as usize].get(&call.function)?.bind)(&call.values)
                    });
                    OwnedFunction::list(list.collect::<Option<_>>().expect(CHECKED), hook)
                });
                let definition = Definition {
                    name,
                    events: &events,
                    event_has_data: M::Event::HAS_DATA,
                    items: &lowered.items,
                };
                let mut table = Table::compile(definition, functions.collect()).expect(CHECKED);
                table.set_components(checked.chart.components(|call| {
                    let registered = self.components.get(&call.function);
                    registered.and_then(|it| (it.make)(&call.values)).expect(CHECKED)
                }));
                table.attachment = Some(Box::new(Written::of(&checked.chart)));
                table
            },
        )
    }
}

impl<M: Fsm> Registered<M> {
    fn new<F: Send + Sync + 'static, A: Arguments>(
        function: F,
        bind: fn(Arc<F>, A) -> OwnedFunction<M>,
    ) -> Self {
        let function = Arc::new(function);
        Self {
            parameters: A::parameters(),
            bind: Arc::new(move |values| Some(bind(function.clone(), A::from_values(values)?))),
        }
    }
}

impl<M: Fsm> Default for Registry<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: Fsm> fmt::Debug for Registry<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [callbacks, guards, delays] = &self.functions;
        f.debug_struct("Registry")
            .field("callbacks", &callbacks.keys())
            .field("guards", &guards.keys())
            .field("delays", &delays.keys())
            .field("components", &self.components.keys())
            .finish()
    }
}

/// A chart file that [`Registry::load`] accepted.
#[derive(Clone, Debug)]
pub struct Loaded<M: Fsm> {
    table: Arc<Table<M>>,
    warnings: Diagnostics,
}

impl<M: Fsm> Loaded<M> {
    /// The table, which is named after the file's path. It is freed when nothing uses it any more.
    pub fn table(&self) -> Arc<Table<M>> {
        self.table.clone()
    }

    /// The table, kept for good, as the core's `Machine` needs it.
    pub fn leak(&self) -> &'static Table<M> {
        Box::leak(Box::new(self.table()))
    }

    /// The file's claims and assumptions. Loading does not [check](Claims::check) them.
    pub fn claims(&self) -> Claims {
        Claims::of(&self.table)
    }

    /// What looks like a mistake, such as a state that is nearly a variant.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }
}
