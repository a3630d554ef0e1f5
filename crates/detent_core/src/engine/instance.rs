//! One machine during one call, and the loop that runs the call to completion.

use super::{
    Change, Cursor, Decision, DynHost, Pending, Position, Program, Slots, Stage, Subject, Trace,
    View,
    done::Notice,
    extensions::Extensions,
    host::tells,
    select::{Pick, Search},
};
use crate::{
    Cause, ErrorKind,
    definition::NONE,
    limits::STEPS,
    table::{Chart, Trigger},
};

/// A call into a machine.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Op {
    Transition(Pending),
    /// Lets these milliseconds pass.
    Update(u32),
    /// Handles the event that waits in the host.
    Event,
    /// Does the rest of an update that the kernels began.
    #[cfg(feature = "alloc")]
    Resume(super::Resume),
    /// Does what a load has left to do.
    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    CatchUp(super::Backlog),
}

/// What came of a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// Whether the first event was taken, which for a `send` is its own.
    pub taken: bool,
    /// How many transitions moved the machine.
    pub moves: u8,
    /// What counts towards the limits.
    #[cfg(feature = "alloc")]
    pub counts: Counts,
}

/// How near a call is to its limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// Its transitions and actions. It is past [`STEPS`] once a loop has been cut.
    pub(super) steps: u16,
    /// Those since the last that a rule declared for an event, for `always` or for `done`.
    pub(super) chain: u8,
}

impl Counts {
    #[inline(always)]
    pub(super) fn has_looped(self) -> bool {
        usize::from(self.steps) > STEPS
    }
}

/// What some charts must remember during a call.
pub(crate) struct Scratch<'a> {
    /// The branches that `initial` choices took in this transition, of those that have actions.
    pub(super) branches: &'a mut [u16],
    pub(super) branch_count: u8,
    /// The states that have become done, oldest first, and which of them are yet to be told.
    pub(super) notices: &'a mut [Notice],
    pub(super) waiting_notices: core::ops::Range<usize>,
}

impl<'a> Scratch<'a> {
    pub(super) fn new(branches: &'a mut [u16], notices: &'a mut [Notice]) -> Self {
        Self { branches, branch_count: 0, notices, waiting_notices: 0..0 }
    }
}

/// A machine's state, and that of the call under way.
pub struct Instance<'a> {
    pub cursor: &'a mut Cursor,
    pub(crate) program: &'a Program,
    pub memory: &'a mut [u8],
    pub(super) scratch: Option<&'a mut Scratch<'a>>,

    // What functions are told.
    pub(crate) dt_ms: u32,
    /// Whether this update counts as a tick.
    #[cfg(feature = "alloc")]
    pub(crate) is_tick: bool,
    /// While the actions of an `every` rule run, how many periods have ended. Otherwise 1.
    pub(crate) periods: u32,
    /// The one slot for the transition that a function has asked for.
    pub(crate) pending: Option<Pending>,
    /// The transition under way.
    pub(crate) change: Option<Change>,
    /// The state whose callback or rule runs. [`NONE`] for an any-state rule.
    pub state: u8,

    /// The part of a transition that is under way. The basic engine does not keep it.
    pub(crate) stage: Stage,
    /// What the last timer found: by how much `after` was overshot, or the periods of `every`.
    pub timer_value: u32,
    /// The kind of the event being handled.
    pub(super) event: Option<u8>,
    /// Whether the host wants to be told why the machine did not move.
    pub(crate) is_traced: bool,
    /// Whether the host has been told why a rule did not take the event.
    pub(super) has_said_no: bool,
    /// Whether an update ends after its clocks and callbacks, so that an event can go before its rules.
    pub(crate) skips_rules: bool,
    pub(super) counts: Counts,
    /// How many transitions moved the machine. It saturates.
    pub(super) moves: u8,
    pub(super) always_is_due: bool,
    /// The place of the next held event to offer, while they are being offered.
    pub(super) next_held: Option<usize>,
    /// Whether the event being handled is a held one that no state has kept again.
    pub(super) is_releasing: bool,
    /// The rules whose clauses the kernels found to pass. They found all others before those to fail.
    #[cfg(feature = "alloc")]
    pub(super) known: [Option<u16>; 2],
}

impl<'a> Instance<'a> {
    #[inline(always)]
    pub(crate) fn new(cursor: &'a mut Cursor, program: &'a Program, memory: &'a mut [u8]) -> Self {
        Self {
            cursor,
            program,
            memory,
            scratch: None,
            dt_ms: 0,
            #[cfg(feature = "alloc")]
            is_tick: true,
            periods: 1,
            timer_value: 0,
            pending: None,
            change: None,
            state: 0,
            stage: Stage::Between,
            event: None,
            is_traced: false,
            has_said_no: false,
            skips_rules: false,
            counts: Counts { steps: 0, chain: 0 },
            moves: 0,

            always_is_due: false,
            next_held: None,
            is_releasing: false,
            #[cfg(feature = "alloc")]
            known: [None; 2],
        }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View::new(*self.cursor, self.chart(), self.memory)
    }

    /// The clock of the state whose callback or rule runs.
    #[inline(always)]
    pub(crate) fn own_clock(&self) -> u32 {
        if self.skips_memory() { self.cursor.time_ms } else { self.clock(self.state) }
    }

    /// Whether it has no memory, so that the looks at states' nodes can be saved. That costs flash.
    #[inline(always)]
    pub(super) fn skips_memory(&self) -> bool {
        !cfg!(optimize_for_size) && self.memory.is_empty()
    }

    /// The optional parts of the engine that the chart uses. In the basic engine, none.
    #[inline(always)]
    pub(super) fn extensions<const FULL: bool>(&self) -> &'a Extensions {
        if FULL { &self.program.extensions } else { &Extensions::NONE }
    }

    #[inline(always)]
    pub(super) fn has_always<const FULL: bool>(&self) -> bool {
        FULL && self.chart().uses.always
    }

    #[inline(always)]
    pub(super) fn is_traced<const FULL: bool>(&self) -> bool {
        tells(FULL) && self.is_traced
    }

    /// The first thing that a call does. [`Self::run_to_completion`] follows.
    #[inline(always)]
    pub(super) fn begin<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, op: Op) {
        match op {
            Op::Transition(pending) => self.pending = Some(pending),
            Op::Update(dt_ms) => self.update(host, dt_ms),
            // Nothing else waits, so the loop begins with it.
            Op::Event => {}
            #[cfg(feature = "alloc")]
            Op::Resume(resume) => self.go_on(host, resume),
            #[cfg(any(feature = "alloc", feature = "checkpoint"))]
            Op::CatchUp(backlog) => self.catch_up(host, &backlog),
        }
    }

    #[inline(always)]
    pub(super) fn outcome(&self, taken: bool) -> Outcome {
        Outcome {
            taken,
            moves: self.moves,
            #[cfg(feature = "alloc")]
            counts: self.counts,
        }
    }

    /// Whether a callback has failed, and that is yet to be dealt with.
    #[inline(always)]
    pub(crate) fn has_failed(&self) -> bool {
        self.pending == Some(Pending::FAILED)
    }

    /// Returns to not running, once the states have been exited.
    #[inline(always)]
    pub(super) fn end_run<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>) {
        if let Some(holds) = self.extensions::<FULL>().holds {
            (holds.drop_all)(self, &mut host.full());
        }
        // What `exit` asked for must not start the machine again.
        if !self.has_failed() {
            self.pending = None;
        }
        self.cursor.reset();
        self.memory.reset(self.chart());
    }

    /// Does all that waits, the most urgent first, until nothing does.
    /// Returns whether the first event that it handled was taken.
    pub(super) fn run_to_completion<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
    ) -> bool {
        let (extensions, mut first_was_taken) = (self.extensions::<FULL>(), None);
        while self.decided(host, Decision::Step).is_none() {
            if let Some(pending) = self.pending.take() {
                if let Some(failure) = host.open_failure() {
                    (failure.recover)(self, host.0, &failure);
                    continue;
                }
                if pending.moves(&self.position::<FULL>()) {
                    self.take(host, Search::ENDED, &Pick::requested(pending));
                }
                if pending.cause == Cause::Stop {
                    self.end_run(host);
                }
            } else if FULL && core::mem::take(&mut self.always_is_due) {
                self.offer(host, Search::new(&self.position::<FULL>(), Trigger::Always));
            } else if extensions
                .holds
                .is_some_and(|holds| (holds.offer_next)(self, &mut host.full()))
                || extensions
                    .finals
                    .is_some_and(|finals| (finals.tell_next)(self, &mut host.full()))
            {
                // Either has done one thing, after which something more urgent may wait.
            } else if let Some(event) = host.open_event() {
                first_was_taken = first_was_taken.or(Some(self.handle_event(host, event)));
                if FULL {
                    self.always_is_due = self.has_always::<FULL>();
                }
            } else {
                break;
            }
        }
        first_was_taken == Some(true)
    }

    /// Offers the event that the host has opened to the rules.
    pub(super) fn handle_event<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        event: u8,
    ) -> bool {
        self.event = Some(event);
        if tells(FULL) {
            self.has_said_no = false;
        }
        let mut search = Search::new(&self.position::<FULL>(), Trigger::Event);
        let pick = self.next_pick(host, &mut search);
        let taken = pick.as_ref().map(|pick| self.take(host, search, pick));
        if taken.is_none() && !self.has_said_no {
            let kind =
                if self.cursor.current == NONE { ErrorKind::NotRunning } else { ErrorKind::NoRule };
            host.trace(self, Trace::Dropped(kind, Subject::Event(event)));
        }
        self.event = None;
        host.close_event();
        taken == Some(true)
    }

    #[inline(always)]
    pub(super) fn trace<const FULL: bool>(&self, host: &mut DynHost<'_, FULL>, trace: Trace<'_>) {
        if self.is_traced::<FULL>() {
            host.trace(self, trace);
        }
    }
}

impl<'a> Position<'a> for Instance<'a> {
    #[inline(always)]
    fn cursor(&self) -> &Cursor {
        self.cursor
    }

    #[inline(always)]
    fn chart(&self) -> &'a Chart {
        &self.program.chart
    }

    #[inline(always)]
    fn memory(&self) -> &[u8] {
        self.memory
    }
}
