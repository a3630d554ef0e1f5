use core::ops::{Deref, DerefMut};

use crate::{
    AsState, Cause, Error, ErrorKind, Events, Fsm, Status,
    engine::{Change, Core, Cursor, Goal, Layout, Run},
    events::Mailbox,
    fsm::Env,
    status::View,
};

/// The second argument of a callback: where the machine is, why, and the way to move it.
///
/// Write it as `Ctx<M>`; the lifetimes are elided. It has all of [`Status`]. In Bevy it also
/// dereferences to the entity, the resources and `Commands`.
///
/// What a callback asks for takes effect when it returns, within the same call. There is one slot
/// for that, and the last of [`request`](Self::request), [`restart`](Self::restart),
/// [`push`](Self::push) and [`pop`](Self::pop) wins.
pub struct Ctx<'r, 'a, 'w: 'a, 's: 'a, M: Fsm> {
    link: Link<'r, M>,
    #[cfg(feature = "alloc")]
    pub(crate) swept: Swept,
    pub(crate) late: Option<Late>,
    pub(crate) mailbox: <M::Event as Events>::Mailbox,
    pub(crate) env: Env<'a, 'w, 's, M>,
}

/// How a context reaches its machine.
enum Link<'r, M: Fsm> {
    /// A lone `update` callback of a flat table, for which no [`Run`] has been set up.
    Tick { core: &'r mut Core<M>, dt_ms: u32 },
    /// Any other callback.
    Run(&'r Run<'r>),
}

/// The shortcuts of a [`Sweep`](crate::engine::Sweep), which keeps one context for many machines.
#[cfg(feature = "alloc")]
#[derive(Default)]
pub(crate) struct Swept {
    /// The clock of the callback's state, so that reading it follows no pointer.
    pub(crate) time_ms: Option<u32>,
    /// Whether a callback has asked for anything at all.
    pub(crate) asked: bool,
}

/// What a callback left for its caller. Most leave nothing, and then this is never written.
#[derive(Default)]
pub(crate) struct Late {
    /// The transition that a lone `update` callback asked for.
    pub(crate) goal: Option<Goal>,
    /// The last thing that it was refused.
    pub(crate) error: Option<Error>,
}

/// Whether a machine accepted what a callback asked for.
///
/// It may be ignored: a refusal changes nothing, reaches the recorder, and in Bevy is logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer(Result<(), Error>);

impl Answer {
    /// Whether the machine accepted.
    pub fn is_ok(&self) -> bool {
        self.0.is_ok()
    }

    /// The answer as a `Result`.
    pub fn result(self) -> Result<(), Error> {
        self.0
    }
}

impl<'r, 'a, 'w, 's, M: Fsm> Ctx<'r, 'a, 'w, 's, M> {
    #[inline]
    fn new(link: Link<'r, M>, env: Env<'a, 'w, 's, M>) -> Self {
        Self {
            link,
            #[cfg(feature = "alloc")]
            swept: Swept::default(),
            late: None,
            mailbox: Mailbox::empty(),
            env,
        }
    }

    #[inline]
    pub(crate) fn for_tick(core: &'r mut Core<M>, dt_ms: u32, env: Env<'a, 'w, 's, M>) -> Self {
        Self::new(Link::Tick { core, dt_ms }, env)
    }

    #[inline]
    pub(crate) fn for_run(run: &'r Run<'r>, env: Env<'a, 'w, 's, M>) -> Self {
        Self::new(Link::Run(run), env)
    }

    /// The milliseconds of this update. 0 in a transition that was asked for from outside.
    #[inline]
    pub fn dt_ms(&self) -> u32 {
        match &self.link {
            Link::Tick { dt_ms, .. } => *dt_ms,
            Link::Run(run) => run.dt_ms.get(),
        }
    }

    /// Why this transition happens. `None` in `update` and in guards.
    #[inline]
    pub fn cause(&self) -> Option<Cause> {
        self.change().map(|change| change.cause)
    }

    /// The state that this transition leaves. `None` on start, and outside a transition.
    #[inline]
    pub fn from(&self) -> Option<M> {
        self.layout().variant(self.change()?.from)
    }

    /// The state that this transition goes to. `None` on stop, and outside a transition.
    #[inline]
    pub fn to(&self) -> Option<M> {
        self.layout().variant(self.change()?.to)
    }

    /// [`from`](Self::from) as a name, which every state has.
    pub fn from_name(&self) -> Option<&str> {
        self.layout().name(self.change()?.from)
    }

    /// [`to`](Self::to) as a name, which every state has.
    pub fn to_name(&self) -> Option<&str> {
        self.layout().name(self.change()?.to)
    }

    /// The state that this callback or rule belongs to, which in a chart may be a parent.
    #[inline]
    pub fn state(&self) -> Option<M> {
        self.layout().variant(self.focus())
    }

    /// [`state`](Self::state) as a name, which every state has.
    pub fn state_name(&self) -> &str {
        self.layout().name(self.focus()).unwrap_or("")
    }

    /// The event being handled: in the guards tried for it, and in the one transition it causes.
    #[inline]
    pub fn event(&self) -> Option<&M::Event> {
        self.mailbox.opened()
    }

    /// Goes to `state` when this callback returns.
    ///
    /// In a table, a state that is already active stays as it is. A named machine re-enters it.
    // Out of line where there is `alloc`, whose lookups would make every callback save registers.
    #[cfg_attr(feature = "alloc", inline(never))]
    #[cfg_attr(not(feature = "alloc"), inline)]
    pub fn request(&mut self, state: impl AsState<M>) -> Answer {
        let layout = self.layout();
        let cause = if self.change().is_some() { Cause::Chain } else { Cause::Request };
        let goal = layout.resolve(state.key()).map(|row| {
            Some(Goal::new(row, cause)).filter(|goal| goal.moves(layout, self.cursor().current))
        });
        self.ask(goal)
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    pub fn defer(&mut self, state: impl AsState<M>) -> Answer {
        let deferred = self.layout().resolve(state.key()).map(|row| match &mut self.link {
            Link::Tick { core, .. } => core.cursor.set_deferred(row),
            Link::Run(run) => _ = run.cursor.replace_deferred(row),
        });
        self.answer(deferred)
    }

    /// Exits the current state and enters it again, when this `update` callback returns.
    pub fn restart(&mut self) -> Answer {
        self.ask(match self.change() {
            None => Ok(Some(Goal::new(self.cursor().current, Cause::Restart))),
            Some(_) => Err(ErrorKind::RestartOutsideUpdate.into()),
        })
    }

    /// Remembers the current state and goes to `state`, when this callback returns.
    pub fn push(&mut self, state: impl AsState<M>) -> Answer {
        let view = self.view();
        let goal = view.layout.resolve(state.key()).and_then(|row| Ok(Goal::push(&view, row)?));
        self.ask(goal.map(Some))
    }

    /// Goes back to the state that the last push left, when this callback returns.
    pub fn pop(&mut self) -> Answer {
        self.ask(Goal::pop(&self.view()).map(Some).map_err(Error::from))
    }

    /// Sends the machine an event, which is handled in order once the transitions under way end.
    pub fn send(&mut self, event: M::Event) -> Answer {
        let name = event.name();
        let result = if self.layout().shape.is_plain() {
            Err(Error::about(ErrorKind::NoRule, name))
        } else if self.cause() != Some(Cause::Stop) && self.mailbox.post(event) {
            Ok(())
        } else {
            Err(Error::about(ErrorKind::EventDropped, name))
        };
        self.answer(result)
    }

    #[inline]
    fn ask(&mut self, goal: Result<Option<Goal>, Error>) -> Answer {
        if let Ok(Some(goal)) = goal {
            match &self.link {
                Link::Tick { .. } => self.late.get_or_insert_default().goal = Some(goal),
                Link::Run(run) => run.goal.set(Some(goal)),
            }
        }
        self.answer(goal.map(drop))
    }

    #[inline]
    fn answer(&mut self, result: Result<(), Error>) -> Answer {
        #[cfg(feature = "alloc")]
        {
            self.swept.asked = true;
        }
        if let Err(error) = &result {
            self.keep(error);
        }
        Answer(result)
    }

    #[cfg_attr(feature = "alloc", cold, inline(never))]
    #[cfg_attr(not(feature = "alloc"), inline(always))]
    fn keep(&mut self, error: &Error) {
        self.late.get_or_insert_default().error = Some(error.clone());
    }

    #[inline]
    fn layout(&self) -> Layout<'r> {
        match &self.link {
            Link::Tick { core, .. } => core.layout(),
            Link::Run(run) => run.layout,
        }
    }

    #[inline]
    fn cursor(&self) -> Cursor {
        match &self.link {
            Link::Tick { core, .. } => core.cursor,
            Link::Run(run) => run.cursor.get(),
        }
    }

    #[inline]
    fn change(&self) -> Option<Change> {
        match &self.link {
            Link::Tick { .. } => None,
            Link::Run(run) => run.change(),
        }
    }

    #[inline]
    fn focus(&self) -> u8 {
        match &self.link {
            Link::Tick { core, .. } => core.cursor.current,
            Link::Run(run) => run.focus(),
        }
    }
}

impl<M: Fsm> Status<M> for Ctx<'_, '_, '_, '_, M> {
    #[inline]
    fn view(&self) -> View<'_> {
        match &self.link {
            Link::Tick { core, .. } => View::new(core.cursor, core.layout(), None),
            Link::Run(run) => run.view(),
        }
    }

    #[inline]
    fn time_in_state_ms(&self) -> u32 {
        #[cfg(feature = "alloc")]
        if let Some(time_ms) = self.swept.time_ms {
            return time_ms;
        }
        match &self.link {
            Link::Tick { core, .. } => core.cursor.time_ms,
            Link::Run(run) => run.clock(self.focus()),
        }
    }
}

impl<'a, 'w, 's, M: Fsm> Deref for Ctx<'_, 'a, 'w, 's, M> {
    type Target = Env<'a, 'w, 's, M>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.env
    }
}

impl<M: Fsm> DerefMut for Ctx<'_, '_, '_, '_, M> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.env
    }
}
