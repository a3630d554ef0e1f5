//! The machine that lives in a host's storage, as one of a crowd: little for most, and a box for
//! the rest. `bevy_detent`'s component is one.

mod crowd;
mod saves;

pub use crowd::is_group;

use alloc::{boxed::Box, vec::Vec};

use smallvec::SmallVec;

use crate::{
    AsState, Cause, Error, ErrorKind, Fsm, Recording, Table,
    definition::NONE,
    engine::{
        Cursor, Instance, Op, Outcome, Pending, Program, Slots, Trace, Tracer, View, add_to_clocks,
        random,
    },
    pace::Pace,
    states::Key,
    table::V1_BYTES,
    trace::{Ring, Slot},
    typed::{Command, Data, Functions, Mailbox, Objects, Parts, Port, Posted, Runner, SharedState},
};

/// What a host keeps with a machine that has a box.
pub trait Tenant: Clone + Default {
    /// Whether the machine can be updated with a crowd, as far as this goes.
    fn is_ordinary(&self) -> bool;
    /// Whether it is as in a new machine, and so needs no box.
    fn is_blank(&self) -> bool;
}

/// What a host lends a call besides the data.
pub struct Listener<'a, E> {
    /// It is empty between calls, so one serves many machines.
    pub mailbox: &'a mut Mailbox<E>,
    /// Is told what the machine does.
    pub tracer: &'a mut dyn Tracer,
    /// Whether it wants to be told of more than what is refused.
    pub is_traced: bool,
}

/// A machine of 24 bytes. `X` is the host's own part of its box.
#[derive(Clone)]
pub struct Resident<M: Fsm, X> {
    cursor: Cursor,
    /// Its table, if it has one and is ordinary: then a crowd can update it with no look in the box.
    crowd_table: Option<&'static Table<M>>,
    extras: Option<Box<Extras<M, X>>>,
}

/// In the order that a transition reads it.
#[derive(Clone)]
#[repr(C)]
struct Extras<M: Fsm, X> {
    /// What the cursor's clock read when those in memory were last right. A crowd advances only that
    /// one, since the others differ from it by a constant until the next transition.
    synced_ms: u32,
    memory: SmallVec<[u8; V1_BYTES]>,
    /// The data of the held events, by their place in the queue.
    held: Vec<Option<M::Event>>,
    source: Source<M>,
    pace: Pace,
    /// A reload has left states to be entered.
    is_entering: bool,
    /// Events for the start of the next update.
    posted: Vec<Posted<M::Event>>,
    recorder: Option<Box<Ring<Vec<Slot>>>>,
    tenant: X,
}

#[derive(Clone)]
enum Source<M: Fsm> {
    Table(&'static Table<M>),
    Objects(Box<Objects<dyn SharedState<M>>>),
}

impl<M: Fsm> Source<M> {
    #[inline]
    fn program(&self) -> &'static Program {
        match self {
            Self::Table(table) => &table.program,
            Self::Objects(_) => Program::named::<M::Event>(),
        }
    }
}

impl<M: Fsm, X: Tenant> Extras<M, X> {
    fn new(source: Source<M>, cursor: &Cursor) -> Box<Self> {
        let layout = source.program().chart.memory;
        Box::new(Self {
            synced_ms: cursor.time_ms,
            memory: SmallVec::from_elem(0, layout.size.into()),
            held: alloc::vec![None; layout.held_data.into()],
            source,
            pace: Pace::NORMAL,
            is_entering: false,
            posted: Vec::new(),
            recorder: None,
            tenant: X::default(),
        })
    }
}

/// # Making and reading one
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// A machine that is to start in the table's initial state.
    #[inline]
    pub fn new(table: &'static Table<M>) -> Self {
        let cursor = Cursor::waiting_to_start(table.chart().initial);
        let extras = (table.memory_bytes() > 0).then(|| Extras::new(Source::Table(table), &cursor));
        Self { cursor, crowd_table: Some(table), extras }
    }

    /// A machine whose states are objects. It is to start in the first that is added.
    pub fn named(name: &str) -> Self {
        let cursor = Cursor::waiting_to_start(0);
        let source = Source::Objects(Box::new(Objects::new(name.into())));
        Self { cursor, crowd_table: None, extras: Some(Extras::new(source, &cursor)) }
    }

    /// Where it is.
    #[inline]
    pub fn view(&self) -> View<'_> {
        match (self.crowd_table, &self.extras) {
            (Some(table), _) if table.memory_bytes() == 0 => {
                View::new(self.cursor, table.chart(), &[])
            }
            (_, Some(extras)) => View {
                lag_ms: self.cursor.time_ms.wrapping_sub(extras.synced_ms),
                names: if let Source::Objects(objects) = &extras.source {
                    Some(&objects.names)
                } else {
                    None
                },
                ..View::new(self.cursor, &extras.source.program().chart, &extras.memory)
            },
            (_, None) => View::stopped(&Program::named::<M::Event>().chart),
        }
    }

    /// The table that it runs. `None` for a named machine.
    #[inline]
    pub fn table(&self) -> Option<&'static Table<M>> {
        self.crowd_table.or_else(|| match self.extras.as_ref()?.source {
            Source::Table(table) => Some(table),
            Source::Objects(_) => None,
        })
    }

    /// Whether it is in a state.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.cursor.is_running()
    }

    /// Whether it has a box. Without one, all that a box holds is as in a new machine.
    #[inline]
    pub fn has_extras(&self) -> bool {
        self.extras.is_some()
    }

    /// The host's part, if the machine has a box.
    #[inline]
    pub fn tenant(&self) -> Option<&X> {
        Some(&self.extras.as_ref()?.tenant)
    }

    /// Changes the host's part.
    pub fn change_tenant<R>(&mut self, change: impl FnOnce(&mut X) -> R) -> R {
        self.change(|extras| change(&mut extras.tenant))
    }

    /// Changes what is in the box, which it gets if it has none. It is kept from then on, so that a
    /// machine which often needs it does not often allocate.
    fn change<R>(&mut self, change: impl FnOnce(&mut Extras<M, X>) -> R) -> R {
        let Self { cursor, crowd_table, extras } = self;
        let extras = extras.get_or_insert_with(|| {
            Extras::new(Source::Table(crowd_table.expect("a machine has a table or a box")), cursor)
        });
        let result = change(extras);
        self.review();
        result
    }

    /// Decides anew whether a crowd can update it.
    fn review(&mut self) {
        let Some(extras) = &self.extras else { return };
        let is_ordinary = !(extras.pace.paused || extras.is_entering)
            && extras.pace.speed == Pace::UNIT
            && extras.recorder.is_none()
            && extras.posted.is_empty()
            && extras.tenant.is_ordinary()
            && self.view().held().next().is_none();
        self.crowd_table = self.table().filter(|_| is_ordinary);
    }
}

/// # Calls
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Makes a call from outside.
    #[inline]
    pub fn call<D: Data<M>>(
        &mut self,
        command: Command<Key<'_, M>, M::Event>,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Result<Outcome, Error> {
        let stops = matches!(command, Command::Stop) && self.is_running();
        if matches!(command, Command::FinishReload) {
            self.change(|extras| extras.is_entering = false);
        }
        let result = self.lend(data, listener, |parts| parts.call(command, perform));
        if stops {
            self.reset();
        }
        result
    }

    /// Lends its state to `call`, with the clocks in memory up to date.
    #[inline(always)]
    fn lend<D: Data<M>, R>(
        &mut self,
        data: D,
        listener: Listener<'_, M::Event>,
        call: impl FnOnce(&mut Parts<'_, M, D>) -> R,
    ) -> R {
        let Listener { mailbox, tracer, mut is_traced } = listener;
        let tracer: &mut dyn Tracer = tracer;
        let (cursor, mut recorded) = (&mut self.cursor, None);
        let mut port = Port::new(mailbox, None);
        let (program, functions, memory, held, synced_ms);
        match (self.crowd_table, self.extras.as_deref_mut()) {
            (Some(table), extras) if extras.is_none() || table.memory_bytes() == 0 => {
                (program, functions, memory, held) =
                    (&table.program, Functions::of(table), &mut [][..], &mut [][..]);
                (port.tracer, synced_ms) = (Some(tracer), None);
            }
            (crowd_table, extras) => {
                let extras = extras.expect("a machine has a table or a box");
                (program, memory, held) =
                    (extras.source.program(), &mut extras.memory[..], &mut extras.held[..]);
                add_to_clocks(
                    cursor,
                    &program.chart,
                    memory,
                    cursor.time_ms.wrapping_sub(extras.synced_ms),
                );
                synced_ms = Some(&mut extras.synced_ms);
                functions = match &mut extras.source {
                    Source::Table(table) => Functions::of(table),
                    Source::Objects(objects) => {
                        port.names = Some(&objects.names);
                        Functions::Objects(&mut objects.states)
                    }
                };
                port.tracer = Some(match crowd_table {
                    None if let Some(ring) = &mut extras.recorder => {
                        is_traced = true;
                        recorded.insert(Recorded { ring, tracer }) as &mut dyn Tracer
                    }
                    _ => tracer,
                });
            }
        }
        let mut instance = Instance::new(cursor, program, memory);
        instance.is_traced = is_traced;
        let result = call(&mut Parts { instance, runner: Runner { functions, port, held, data } });
        if let Some(synced_ms) = synced_ms {
            *synced_ms = self.cursor.time_ms;
            if program.chart.uses.holds {
                self.review();
            }
        }
        result
    }

    /// Returns to not running, with no callback.
    pub fn reset(&mut self) {
        self.cursor.reset();
        if self.has_extras() {
            self.change(|extras| {
                extras.memory.reset(&extras.source.program().chart);
                extras.held.fill(None);
                extras.posted.clear();
                (extras.synced_ms, extras.is_entering) = (0, false);
            });
        }
    }

    /// The first part of an update of `dt_ms`, for a host that has work to do before the rest: takes
    /// the deferred request, if there is one.
    pub fn take_deferred<D: Data<M>>(
        &mut self,
        dt_ms: u32,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        if !self.is_running() || self.cursor.deferred() == NONE {
            return Outcome::default();
        }
        let pending = Pending::new(self.cursor.replace_deferred(NONE), Cause::Deferred);
        self.lend(data, listener, |parts| {
            parts.instance.dt_ms = dt_ms;
            parts.perform_traced(Op::Transition(pending))
        })
    }

    /// The rest of that update. What has been deferred since waits for the next.
    pub fn finish_update<D: Data<M>>(
        &mut self,
        dt_ms: u32,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        let deferred = self.cursor.replace_deferred(NONE);
        let outcome = self.lend(data, listener, |parts| parts.perform_traced(Op::Update(dt_ms)));
        if self.cursor.deferred() == NONE {
            self.cursor.replace_deferred(deferred);
        }
        outcome
    }

    /// Ends a call in which a function panicked. The machine stays as far as it had come.
    pub fn recover(&mut self) {
        let time_ms = self.cursor.time_ms;
        if self.has_extras() {
            self.change(|extras| extras.synced_ms = time_ms);
        }
    }

    /// Leaves a request for the next update.
    pub fn defer(&mut self, state: Key<'_, M>) -> Result<(), Error> {
        let row = self.view().resolve(state)?;
        self.cursor.replace_deferred(row);
        Ok(())
    }

    /// The event of this name, if that needs no data.
    pub fn event_named(&self, name: &str) -> Result<Posted<M::Event>, Error> {
        Posted::named(&self.view(), name)
    }

    /// Leaves an event for the next update.
    pub fn post(&mut self, event: Posted<M::Event>) {
        self.change(|extras| extras.posted.push(event));
    }

    /// Moves the events that were left for this update to `into`, which is empty.
    #[inline]
    pub fn take_posted(&mut self, into: &mut Vec<Posted<M::Event>>) {
        if self.extras.as_ref().is_some_and(|extras| !extras.posted.is_empty()) {
            self.change(|extras| into.append(&mut extras.posted));
        }
    }
}

/// Hands `op` to the engine. Where the basic one will do, it is compiled for this machine type, so
/// that it calls the functions directly.
#[inline(always)]
fn perform<M: Fsm, D: Data<M>>(parts: &mut Parts<'_, M, D>, op: Op) -> Outcome {
    if parts.instance.program.is_basic && !parts.instance.is_traced {
        parts.instance.perform(&mut parts.runner, op)
    } else {
        parts.perform_traced(op)
    }
}

/// # Starting
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Whether it is not running, and is to start.
    #[inline]
    pub fn waits_to_start(&self) -> bool {
        self.cursor.start() != NONE
    }

    /// Whether it is to start, and has a state to start in.
    #[inline]
    pub fn can_start(&self) -> bool {
        self.waits_to_start() && self.view().name(0).is_some()
    }

    /// The state that it is to start in, unless that is the initial one.
    pub fn planned_start(&self) -> Option<&str> {
        let view = self.view();
        view.name(self.cursor.start()).filter(|_| self.cursor.start() != view.chart.initial)
    }

    /// Has it start in `state`, or in the initial one. If it has no such state, it will not start.
    pub fn plan_start(&mut self, state: Option<Key<'_, M>>) -> Result<(), Error> {
        let view = self.view();
        let row = state.map_or(Ok(view.chart.initial), |state| view.resolve(state));
        self.cursor.set_start(*row.as_ref().unwrap_or(&NONE));
        row.map(drop)
    }

    /// Whether a reload has left states to be entered.
    #[inline]
    pub fn is_entering(&self) -> bool {
        self.crowd_table.is_none() && self.extras.as_ref().is_some_and(|extras| extras.is_entering)
    }

    /// Whether its table uses chance, and it has been given no seed.
    #[inline]
    pub fn lacks_seed(&self) -> bool {
        let view = self.view();
        view.chart.uses.random && random::state(view.memory) == 0
    }

    /// Sets its random numbers, if its table has any.
    pub fn set_seed(&mut self, seed: u64) {
        if self.view().chart.uses.random {
            self.change(|extras| random::set_state(&mut extras.memory, random::seeded(seed)));
        }
    }
}

/// # Pause, speed and the recorder
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Its pause and speed.
    #[inline]
    pub fn pace(&self) -> Pace {
        self.extras.as_ref().map_or(Pace::NORMAL, |extras| extras.pace)
    }

    /// Sets its pause and speed.
    #[inline]
    pub fn set_pace(&mut self, pace: Pace) {
        if pace != self.pace() {
            self.change(|extras| extras.pace = pace);
        }
    }

    /// What it did and refused lately, if it has a recorder.
    pub fn recording(&self) -> Option<Recording<'_>> {
        Some(self.extras.as_ref()?.recorder.as_ref()?.recording(self.view()))
    }

    /// Gives it a recorder of this capacity, unless it has that, or takes its recorder away.
    pub fn set_recorder(&mut self, capacity: Option<usize>) {
        if self.extras.as_ref().and_then(|extras| Some(extras.recorder.as_ref()?.capacity()))
            != capacity
        {
            self.change(|extras| {
                extras.recorder = capacity.map(|it| Box::new(Ring::with_capacity(it)))
            });
        }
    }

    /// Sets the time that its recorder gives to what happens from now on.
    #[inline]
    pub fn set_recorder_time(&mut self, now_ms: u32) {
        if let (None, Some(extras)) = (self.crowd_table, &mut self.extras)
            && let Some(recorder) = &mut extras.recorder
        {
            recorder.set_time(now_ms);
        }
    }

    /// Tells its recorder of something that the host refused.
    pub fn record_refusal(&mut self, error: &Error) {
        if let Some(mut recorder) = self.extras.as_mut().and_then(|extras| extras.recorder.take()) {
            recorder.note(&self.view(), Trace::Refused(error));
            self.change(|extras| extras.recorder = Some(recorder));
        }
    }
}

/// # Named machines
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Its states, if it is a named machine.
    pub fn objects(&self) -> Option<&Objects<dyn SharedState<M>>> {
        if let Source::Objects(objects) = &self.extras.as_ref()?.source {
            Some(objects)
        } else {
            None
        }
    }

    /// Its states to change, if it is a named machine.
    pub fn objects_mut(&mut self) -> Option<&mut Objects<dyn SharedState<M>>> {
        if let Source::Objects(objects) = &mut self.extras.as_mut()?.source {
            Some(objects)
        } else {
            None
        }
    }

    /// Adds a state, and perhaps makes it current with no callback.
    pub fn add(
        &mut self,
        name: impl AsState<M>,
        state: Box<dyn SharedState<M>>,
        make_current: bool,
    ) -> Result<(), Error> {
        match self.extras.as_mut().map(|extras| &mut extras.source) {
            Some(Source::Objects(objects)) => {
                objects.add(name, state, make_current.then_some(&mut self.cursor))
            }
            _ => Err(Error::naming(ErrorKind::NotNamed, name.key().name(), [])),
        }
    }
}

/// Tells a machine's recorder, and then the host.
struct Recorded<'a, 't> {
    ring: &'a mut Ring<Vec<Slot>>,
    tracer: &'a mut (dyn Tracer + 't),
}

impl Tracer for Recorded<'_, '_> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        self.ring.note(view, trace);
        self.tracer.trace(view, trace);
    }
}
