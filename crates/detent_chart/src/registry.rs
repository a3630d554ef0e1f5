//! Binds a chart to a machine type and its functions.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use detent_core::{
    Callback, Ctx, Delay, Events, Fsm, Guard, Me, Table,
    host::{
        Function,
        chart::{Definition, Hook, Item},
    },
};

use crate::{
    arguments::{Arguments, Parameter, Value},
    chart::FunctionKind,
    checked::Checked,
    diagnostics::Diagnostics,
    files::Files,
    intern::{self, Identity},
    manifest::{Contents, Manifest, VERSION},
};

/// The callbacks, guards and delays that chart files of machine type `M` may name.
///
/// States and events need no registering: a file names the variants of `M` and of `M::Event`.
/// A state whose name is no variant is one of the file's own. See [the module](super) for an
/// example.
///
/// A function may be a closure that captures. Like the tables that use it, it is never freed.
#[derive(Clone)]
#[must_use]
pub struct Registry<M: Fsm> {
    /// By [`FunctionKind`].
    functions: [BTreeMap<String, Registered<M>>; FunctionKind::ALL.len()],
}

#[derive(Clone)]
struct Registered<M: Fsm> {
    parameters: Vec<Parameter>,
    identity: Identity,
    /// Makes the function of a table, from arguments that fit the parameters.
    bind: Arc<dyn Fn(&[Value]) -> Option<Function<M>> + Send + Sync>,
}

impl<M: Fsm> Registry<M> {
    /// A registry with no functions.
    pub const fn new() -> Self {
        Self { functions: [const { BTreeMap::new() }; _] }
    }

    /// Adds a function for `enter`, `update`, `exit` and `do`, in place of any with that name.
    pub fn callback(
        self,
        name: &str,
        callback: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) + Send + Sync + 'static,
    ) -> Self {
        let pointer = (&callback as &dyn Any).downcast_ref::<Callback<M>>();
        let pointer = pointer.map(|&it| (Function::Callback(it), it as usize));
        self.add(FunctionKind::Callback, name, Registered::plain(callback, pointer, Function::leak))
    }

    /// Adds a function for `when`, in place of any with that name.
    pub fn guard(
        self,
        name: &str,
        guard: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> bool + Send + Sync + 'static,
    ) -> Self {
        let pointer = (&guard as &dyn Any).downcast_ref::<Guard<M>>();
        let pointer = pointer.map(|&it| (Function::Guard(it), it as usize));
        let guard =
            Registered::plain(guard, pointer, |it| Function::leak(move |me, ctx| it(me, ctx)));
        self.add(FunctionKind::Guard, name, guard)
    }

    /// Adds a function for `after`, `every` and `weight`, in place of any with that name.
    pub fn delay(
        self,
        name: &str,
        delay: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> u32 + Send + Sync + 'static,
    ) -> Self {
        let pointer = (&delay as &dyn Any).downcast_ref::<Delay<M>>();
        let pointer = pointer.map(|&it| (Function::Number(it), it as usize));
        let delay =
            Registered::plain(delay, pointer, |it| Function::leak(move |me, ctx| it(me, ctx)));
        self.add(FunctionKind::Delay, name, delay)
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
    /// Machine::new(registry.load("orc.fsm.ron", text.as_bytes())?.table()).start(&mut said)?;
    /// assert_eq!(said, "hahaha");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn callback_with<A: Arguments>(
        self,
        name: &str,
        callback: impl Fn(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>, &A) + Send + Sync + 'static,
    ) -> Self {
        let callback = Registered::with_arguments(callback, |it, arguments| {
            Function::leak(move |me, ctx| it(me, ctx, &arguments))
        });
        self.add(FunctionKind::Callback, name, callback)
    }

    /// Adds a [`guard`](Self::guard) that takes [arguments](Arguments) from the file.
    pub fn guard_with<A: Arguments>(
        self,
        name: &str,
        guard: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>, &A) -> bool + Send + Sync + 'static,
    ) -> Self {
        let guard = Registered::with_arguments(guard, |it, arguments| {
            Function::leak(move |me, ctx| it(me, ctx, &arguments))
        });
        self.add(FunctionKind::Guard, name, guard)
    }

    /// Adds a [`delay`](Self::delay) that takes [arguments](Arguments) from the file.
    pub fn delay_with<A: Arguments>(
        self,
        name: &str,
        delay: impl Fn(&Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>, &A) -> u32 + Send + Sync + 'static,
    ) -> Self {
        let delay = Registered::with_arguments(delay, |it, arguments| {
            Function::leak(move |me, ctx| it(me, ctx, &arguments))
        });
        self.add(FunctionKind::Delay, name, delay)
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
        let machine = M::TYPE_NAME.into();
        Manifest(Contents { version: VERSION, machine, states, events, callbacks, guards, delays })
    }

    /// Reads the content of a chart file that includes no other. `path` ends in `.fsm.ron` or
    /// `.fsm.json`, and becomes the table's name.
    ///
    /// A table is never freed, but each is kept only once: the same chart under the same path
    /// gives the same table, whatever its layout and comments. A refused file keeps nothing.
    pub fn load(&self, path: &str, bytes: &[u8]) -> Result<Loaded<M>, Diagnostics> {
        self.load_files(&Files::new(path, bytes))
    }

    /// [`load`](Self::load), for a chart with the files that it includes.
    pub fn load_files(&self, files: &Files) -> Result<Loaded<M>, Diagnostics> {
        let checked = files.check_with(&self.manifest())?;
        let table = self.build(intern::name(files.path()), &checked);
        Ok(Loaded { table, warnings: checked.warnings })
    }

    pub(crate) fn build(&self, name: &'static str, checked: &Checked) -> &'static Table<M> {
        const CHECKED: &str = "the chart has passed the same checks";
        let lowered = checked.chart.lower_to_keep(|name| M::from_name(name).map(M::id));
        let lists = lowered.items.iter().zip(&lowered.origins).map(|(item, origin)| {
            let kind = match item {
                Item::Callback(..) | Item::Action(_) => FunctionKind::Callback,
                Item::Guard(_) => FunctionKind::Guard,
                _ => FunctionKind::Delay,
            };
            let calls = origin.functions.iter().map(|name| name.call.as_deref().expect(CHECKED));
            calls
                .map(|call| (&self.functions[kind as usize][&call.function], &call.values))
                .collect()
        });
        let lists: Vec<Vec<_>> = lists.collect();
        // Two registries may give one name to different functions, so those tell tables apart.
        // The arguments are in the items, as part of the names.
        let identities = lists.iter().flatten().map(|(function, _)| function.identity).collect();
        intern::chart(name, &checked.events, lowered.items, identities, |events, items| {
            let functions = items.iter().zip(lists).map(|(item, list)| {
                let list = list.into_iter().map(|(it, values)| (it.bind)(values).expect(CHECKED));
                Function::list(list.collect(), matches!(item, Item::Callback(Hook::Update, _)))
            });
            let definition = Definition { name, events, event_has_data: M::Event::HAS_DATA, items };
            Table::leak(definition, &functions.collect::<Vec<_>>()).expect(CHECKED)
        })
    }
}

impl<M: Fsm> Registered<M> {
    /// One with no arguments. `pointer` is it and its address, if it is a function pointer.
    fn plain<F: Any>(
        function: F,
        pointer: Option<(Function<M>, usize)>,
        keep: impl FnOnce(F) -> Function<M>,
    ) -> Self {
        let (function, identity) = match pointer {
            Some((function, address)) => (function, (TypeId::of::<F>(), address)),
            None => (keep(function), new_identity::<F>()),
        };
        Self { parameters: Vec::new(), identity, bind: Arc::new(move |_| Some(function)) }
    }

    fn with_arguments<F: Any + Send + Sync, A: Arguments>(
        function: F,
        bind: fn(Arc<F>, A) -> Function<M>,
    ) -> Self {
        let function = Arc::new(function);
        Self {
            parameters: A::parameters(),
            identity: new_identity::<F>(),
            bind: Arc::new(move |values| Some(bind(function.clone(), A::from_values(values)?))),
        }
    }
}

/// A function that captures nothing is known by its type. Any other differs from all the rest.
fn new_identity<F: Any>() -> Identity {
    static CLOSURES: AtomicUsize = AtomicUsize::new(0);
    let number = if size_of::<F>() == 0 { 0 } else { CLOSURES.fetch_add(1, Ordering::Relaxed) };
    (TypeId::of::<F>(), number)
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
