//! A machine as a submachine of another machine's state. The bindings decide when it may run, and leave
//! their decision here, for the machine to act on as soon as its callbacks can run.

use detent_core::{Fsm, Status, host::Key};

use super::StateMachine;

#[derive(Clone, Default)]
pub(crate) struct Gate {
    /// Its state is not active.
    is_closed: bool,
    /// The visit that it runs for has ended, and it has yet to stop.
    owes_exit: bool,
    /// The outer machine is paused.
    is_paused: bool,
    /// Where each visit starts, unless that is the table's initial state.
    starts_in: Option<Box<str>>,
}

impl Gate {
    pub(super) fn is_ordinary(&self) -> bool {
        !(self.is_closed || self.owes_exit || self.is_paused)
    }
}

impl<M: Fsm> StateMachine<M> {
    #[inline]
    fn gate(&self) -> Option<&Gate> {
        self.0.tenant()?.gate.as_ref()
    }

    fn change_gate(&mut self, change: impl FnOnce(&mut Gate)) {
        let starts_in =
            self.gate().is_none().then(|| self.0.planned_start().map(Box::from)).flatten();
        self.0.change_tenant(|extras| {
            change(extras.gate.get_or_insert(Gate { starts_in, ..Gate::default() }));
        });
    }

    /// Whether the bindings have made it a submachine.
    pub(crate) fn is_submachine(&self) -> bool {
        self.gate().is_some()
    }

    /// Whether it is a submachine whose state is not active.
    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.gate().is_some_and(|gate| gate.is_closed)
    }

    /// Whether an event that is meant for many is meant for it: it runs, or is about to.
    pub(crate) fn listens(&self) -> bool {
        !self.is_closed() && (self.is_running() || self.0.waits_to_start() || self.is_waiting())
    }

    #[inline]
    pub(crate) fn owes_exit(&self) -> bool {
        self.gate().is_some_and(|gate| gate.owes_exit)
    }

    /// Whether it is paused, or a machine that it is a submachine of is.
    #[inline]
    pub(crate) fn is_held_still(&self) -> bool {
        self.is_paused() || self.gate().is_some_and(|gate| gate.is_paused)
    }

    /// Passes on the outer machine's pause. True if that is a change.
    pub(crate) fn inherit_pause(&mut self, is_paused: bool) -> bool {
        let changes = self.gate().is_some_and(|gate| gate.is_paused != is_paused);
        if changes {
            self.change_gate(|gate| gate.is_paused = is_paused);
        }
        changes
    }

    /// Lets it run, or not, and leaves its state as it is.
    pub(crate) fn set_closed(&mut self, is_closed: bool) {
        self.change_gate(|gate| gate.is_closed = is_closed);
    }

    /// Closes it at the end of a visit. If it ran in that visit, it owes its `exit` callbacks.
    pub(crate) fn close_and_owe_exit(&mut self) {
        let has_run = self.is_running() && !self.is_closed();
        self.change_gate(|gate| {
            (gate.is_closed, gate.owes_exit) = (true, gate.owes_exit || has_run);
        });
    }

    /// Makes it ready for the next visit, with no callback, unless it owes some. True if that ends
    /// a run.
    pub(crate) fn rewind(&mut self) -> bool {
        let ends_run = self.is_running() || self.0.is_entering();
        if self.is_waiting() || (self.is_running() && self.owes_exit()) {
            return false;
        }
        if ends_run {
            self.0.reset();
        }
        self.change_gate(|gate| gate.owes_exit = false);
        let state = self.gate().and_then(|gate| gate.starts_in.clone());
        if self.0.plan_start(state.as_deref().map(Key::Name)).is_err() {
            // A reload has taken that state away.
            _ = self.0.plan_start(None);
        }
        ends_run
    }

    /// A submachine that is restored to running takes calls at once: the outer machine is likely to have
    /// been restored with it. If not, the bindings close it again before its next update.
    pub(super) fn trust_restored_submachine(&mut self) {
        if self.is_submachine() {
            let is_running = self.is_running();
            self.change_gate(|gate| {
                (gate.is_closed, gate.owes_exit) = (gate.is_closed && !is_running, false);
            });
        }
    }

    /// What a save of a submachine is to say of its start. An empty name is the initial state of the day.
    pub(super) fn start_of_each_visit(&self) -> Option<&str> {
        match self.gate()?.starts_in.as_deref() {
            state if self.0.waits_to_start() => Some(state.unwrap_or("")),
            state => state.filter(|_| self.is_running()),
        }
    }

    /// The reverse of [`start_of_each_visit`](Self::start_of_each_visit).
    pub(super) fn keep_start_of_each_visit(&mut self, state: Option<&str>) {
        if state.is_some() && (self.is_submachine() || self.is_running()) {
            self.change_gate(|gate| gate.starts_in = state.map(Box::from));
        }
    }
}
