#[cfg(feature = "alloc")]
use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

/// What kind of thing a machine refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ErrorKind {
    /// The machine has no such state.
    // Leaves 0 for "accepted", which is cheaper to return and to test.
    UnknownState = 1,
    /// `start` was called on a running machine.
    AlreadyRunning,
    /// The call needs a running machine.
    NotRunning,
    /// A callback other than `update` asked for a restart.
    RestartOutsideUpdate,
    /// The table needs more [`Memory`](crate::Memory) than the machine has.
    NeedsMemory,
    /// The table declares no stack.
    NoStack,
    /// The stack is as deep as the table allows.
    StackFull,
    /// Nothing has been pushed.
    StackEmpty,
    /// No rule took the event.
    NoRule,
    /// An event was sent from a callback and could not be handled in that call.
    EventDropped,
    /// A request was dropped, because it would have been the ninth in a chain.
    Overflow,
    /// A named machine already has a state of this name.
    DuplicateState,
    /// A named machine already has 255 states.
    TooManyStates,
    /// States can be added only to a named machine.
    NotNamed,
    /// The snapshot or save is of another table.
    WrongTable,
    /// The snapshot or save describes no possible machine.
    Corrupt,
    /// The snapshot or save has a format version that this release does not know.
    UnknownVersion,
    /// The entity has no such machine, lacks the data that its callbacks need, or is disabled.
    NoMachine,
    /// The machine waits for its chart file or, as a submachine, for its state to be entered.
    Waiting,
    /// A resource that the callbacks read does not exist.
    MissingResource,
    /// The app has no `FsmPlugin` for this machine type.
    NoPlugin,
    /// A save names a table that the plugin does not know.
    UnknownTable,
    /// Observers or commands keep answering the machine's transitions with more.
    FeedbackLoop,
    /// The table holds events that carry data, and the machine has too few places for them.
    NeedsQueue,
    /// An event was to be held, and the queue is full.
    QueueFull,
    /// The machine has no event of this name, or it needs data that a name cannot give.
    UnknownEvent,
    /// A callback panicked. Bevy's error handler gets the panic when commands are applied.
    Panicked,
    /// The state to re-enter is not active.
    NotActive,
    /// A callback of the core asked for a random number, and the table has no `seed`.
    NoSeed,
    /// The table uses chance, and the machine has been given no seed.
    NotSeeded,
    /// A [`checked`](crate::Machine::checked) call dropped a transition.
    CutShort,
    /// The buffer has no room for the checkpoint.
    BufferTooSmall,
    /// Two states share one closure of async work, and can be active together.
    SharedWork,
    /// A call was cut off after 1,000 steps.
    Loop,
    /// A callback failed with an event.
    CallbackFailed,
    /// No rule moved the machine for a failure, so it stopped.
    UnhandledFailure,
    /// The data of an event cannot be written.
    UnwritableEvent,
    /// The stored data of an event or of a named state does not fit its type any more.
    UnreadableData,
    /// A named state has fields, and does not say what a save is to do with them.
    UnsavedFields,
    /// A snapshot has more than its bytes can hold.
    NeedsSave,
    /// A save was in a state, or remembered one, that the chart now has elsewhere.
    MovedState,
    /// No table of the machine type has a state or a tag of this name.
    UnknownName,
    /// A [`SharedMachine`](crate::run::SharedMachine) is in use further up the stack, or is being run already.
    Busy,
    /// Each inbox has an event that there is no room to hold, and no timeout or work can make room.
    InboxBlocked,
    /// A held event was dropped on purpose: for a later one of its kind, or by a callback.
    Discarded,
    /// The machine is on an entity that has Bevy's `Replica`.
    #[cfg(feature = "alloc")]
    Replica,
    /// A packet is damaged, or was written for another chart.
    #[cfg(feature = "alloc")]
    BadPacket,
}

impl ErrorKind {
    /// The fault in a few words, and its cure.
    const fn texts(self) -> (&'static str, &'static str) {
        match self {
            Self::UnknownState => ("unknown state", "use a state that this machine has, or add it"),
            Self::AlreadyRunning => ("already running", "use `request`, or `stop` it first"),
            Self::NotRunning => ("not running", "`start` it first"),
            Self::RestartOutsideUpdate => (
                "restart outside `update`",
                "ask for it from an `update` callback or from outside the machine",
            ),
            Self::NeedsMemory => (
                "the table needs more memory than the machine has",
                "create the machine with `machine!(TABLE)` or, for a table that is made at run time, \
                 with `with_memory` or `with_memory_of`",
            ),
            Self::NoStack => ("no stack", "declare its depth in the table, such as `stack 4;`"),
            Self::StackFull => ("the stack is full", "pop first, or declare a deeper stack"),
            Self::StackEmpty => ("the stack is empty", "pop only after a push"),
            Self::NoRule => ("no rule for event", "give an active state an `on` rule for it"),
            Self::EventDropped => (
                "dropped event",
                "too many were waiting, the machine was stopping, or a loop had been cut; send fewer at once, or on the core raise the type's `EVENTS_WAITING` (in Bevy the limit is 65,536)",
            ),
            Self::Overflow => (
                "chain overflow, dropped the transition to",
                "a chain of requests ends at 8, so look for states that request each other, or use `defer`",
            ),
            Self::DuplicateState => ("duplicate state", "give each state a name of its own"),
            Self::TooManyStates => {
                ("no room for state", "a machine has 255 states at most, so split it into several")
            }
            Self::NotNamed => (
                "a machine that runs a table cannot add state",
                "create it with `StateMachine::named`",
            ),
            Self::WrongTable => (
                "taken from another table",
                "restore a snapshot with the table that it came from, and load a save with a table of the same name",
            ),
            Self::Corrupt => ("corrupt data", "it describes no possible machine, so start afresh"),
            Self::UnknownVersion => ("unknown format version", "read it with a newer release"),
            Self::NoMachine => (
                "no such machine",
                "the entity must exist, be enabled, and have the machine and every component of its `Data`",
            ),
            Self::Waiting => (
                "the machine is waiting",
                "ask again when its chart has loaded or, if `with_submachine` binds it to a state, while that is active",
            ),
            Self::NoPlugin => ("no plugin", "add `FsmPlugin` for this machine type to the app"),
            Self::UnknownTable => (
                "unknown table",
                "give it to the plugin with `with_table`, `with_template` or `with_charts`",
            ),
            Self::FeedbackLoop => (
                "transitions answer each other without end, so a request was dropped",
                "look for observers or commands that request each other's states, or use `defer`",
            ),
            Self::NeedsQueue => (
                "the table holds events that carry data, and the machine has too few places for them",
                "create the machine with `machine!(TABLE)`, or give `with_queue` as many places as its `queue` says",
            ),
            Self::QueueFull => (
                "no room to hold event",
                "give the table a longer `queue`, or hold events only `for` a time",
            ),
            Self::UnknownEvent => (
                "unknown event",
                "name one of the chart's `events`, or a variant that carries no data",
            ),
            Self::NotActive => ("cannot re-enter", "name an active state, or use `request`"),
            Self::Discarded => {
                ("discarded held event", "`hold latest` or a callback asked for that")
            }
            Self::Panicked => ("a callback panicked", "fix the callback that the panic names"),
            Self::NoSeed => ("no random numbers", "add `seed;` to the table"),
            Self::NotSeeded => (
                "the table uses chance, and the machine has no seed",
                "give it one with `with_seed` or `set_seed` before it starts",
            ),
            Self::Loop => (
                "a loop was cut after 1,000 steps, at",
                "its `always` rules, `done` rules or events trigger each other without end, so give one a guard or a time",
            ),
            Self::CallbackFailed => ("a callback failed with", "answer it with an `on` rule"),
            Self::UnhandledFailure => (
                "stopped, because no rule moved it for the failure",
                "give the state that failed, an ancestor or `any` an `on` rule for it, whose target's callbacks do not fail",
            ),
            Self::UnwritableEvent => (
                "cannot write the data of event",
                "derive `Serialize` and `Deserialize` for the events, and on a chip with no atomics store a `checkpoint`",
            ),
            Self::UnreadableData => (
                "cannot read the saved data of",
                "its type has changed, so give new fields a `#[serde(default)]`, or migrate the save",
            ),
            Self::UnsavedFields => (
                "cannot save the fields of state",
                "add `fn fields() -> Fields<Self> { Fields::saved() }` to its `NamedState`, or `Fields::transient()` if they need no saving",
            ),
            Self::NeedsSave => (
                "the snapshot has events' data, commands or named states, which its bytes cannot hold",
                "store a `save` or a `checkpoint`",
            ),
            #[cfg(feature = "alloc")]
            Self::Replica => (
                "the machine is a replica",
                "make the call on the peer that runs it, or remove the entity's `Replica`",
            ),
            #[cfg(feature = "alloc")]
            Self::BadPacket => (
                "the packet is damaged, or its sender has another chart than this",
                "give both peers the same chart, and the same version of the game",
            ),
            Self::UnknownName => (
                "no table that has been loaded has the state or tag",
                "fix its spelling, in the code or in the chart",
            ),
            Self::Busy => (
                "the shared machine is in use",
                "run it from one task, and reach it from outside its own callbacks",
            ),
            Self::InboxBlocked => (
                "the queue of held events is full, and only an event that waits behind the next could make room",
                "pass `run` a pair of inboxes, with one for the events that are not held, or give the table a longer `queue`",
            ),
            Self::MovedState => (
                "the chart has no place any more for the saved state",
                "migrate the save, or in Bevy give the plugin a fallback",
            ),
            Self::CutShort => (
                "the call dropped a transition",
                "a chain of requests ends at 8, and a loop of rules at 1,000 steps: a recorder shows the states",
            ),
            Self::BufferTooSmall => (
                "the buffer is too small for the checkpoint",
                "give it `checkpoint_len` bytes, and as many more as your own data has",
            ),
            Self::SharedWork => (
                "one closure runs one state's work at a time, but another can be active with",
                "give each of the two its own `work`, and pass those as a pair",
            ),
            Self::MissingResource => (
                "a resource that the callbacks read is missing",
                "insert it, or read it as `Option<Res<_>>`",
            ),
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.texts().0)
    }
}

/// Something that a machine refused. It prints the cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    name: &'static str,
    #[cfg(feature = "alloc")]
    detail: Option<Box<Detail>>,
}

#[cfg(feature = "alloc")]
#[derive(Clone, Debug, PartialEq, Eq)]
struct Detail {
    name: String,
    nearest: Vec<String>,
}

impl Error {
    #[inline]
    pub(crate) const fn about(kind: ErrorKind, name: &'static str) -> Self {
        Self {
            kind,
            name,
            #[cfg(feature = "alloc")]
            detail: None,
        }
    }

    /// An error about `name`, which offers the nearest of `known`.
    #[cfg(feature = "alloc")]
    #[doc(hidden)]
    #[cold]
    pub fn naming<'a>(
        kind: ErrorKind,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let nearest = crate::nearest::nearest(name, known).into_iter().map(String::from).collect();
        Self { kind, name: "", detail: Some(Box::new(Detail { name: name.into(), nearest })) }
    }

    /// An error about a name, which there is no heap to keep.
    #[cfg(not(feature = "alloc"))]
    pub(crate) fn naming<'a>(
        kind: ErrorKind,
        _: &str,
        _: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        kind.into()
    }

    /// What kind of thing was refused.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The state, event or table that it is about.
    ///
    /// Without the `alloc` feature, a name that was passed as text is not kept.
    pub fn name(&self) -> Option<&str> {
        #[cfg(feature = "alloc")]
        if let Some(detail) = &self.detail {
            return Some(&detail.name);
        }
        (!self.name.is_empty()).then_some(self.name)
    }

    /// Up to three known names that are nearest to an unknown one, the nearest first. The message
    /// has only those that are near.
    #[cfg(feature = "alloc")]
    pub fn nearest(&self) -> &[String] {
        self.detail.as_ref().map_or(&[], |detail| &detail.nearest)
    }
}

impl From<ErrorKind> for Error {
    #[inline]
    fn from(kind: ErrorKind) -> Self {
        Self::about(kind, "")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fault, cure) = self.kind.texts();
        f.write_str(fault)?;
        if let Some(name) = self.name() {
            write!(f, " `{}`", crate::text::OneLine(name))?;
        }
        #[cfg(feature = "alloc")]
        if let Some(Detail { name, nearest }) = self.detail.as_deref() {
            let mut near = nearest.iter().filter(|known| crate::nearest::is_near(name, known));
            if let Some(nearest) = near.next() {
                write!(f, " (nearest: `{}`", crate::text::OneLine(nearest))?;
                near.try_for_each(|name| write!(f, ", `{}`", crate::text::OneLine(name)))?;
                f.write_str(")")?;
            }
        }
        write!(f, ": {cure}")
    }
}

impl core::error::Error for Error {}

#[cfg(feature = "defmt")]
impl defmt::Format for Error {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} {=str}", self.kind, self.name().unwrap_or(""));
    }
}
