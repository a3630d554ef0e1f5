//! One machine by itself: a call from outside, an update that a group cannot do, or its part in one that
//! a group has begun.

mod tracer;

use std::{any::Any, mem};

use bevy_ecs::{prelude::*, query::QueryItem, system::SystemParamItem, world::CommandQueue};
use detent_core::{
    Ctx, Error, ErrorKind, Fsm, Me, Status,
    host::{
        Command, Counts, Data, Growth, Key, MachineCtx, Mailbox, Outbox, Outcome, Pace, Pending,
        Reply, Resume, ResumeAt, Route, Stage, Step, Trace, Tracer,
    },
};

use self::tracer::LogTracer;
use crate::{
    access::{Bridge, Caller, EcsFsm, Frame, ParamOf, ParamRef, QueryOf},
    machine::StateMachine,
    react::{self, Births, Buffers, CallKind, Clock, Scopes, Settings},
    state_ref::OwnedKey,
    transitions::{Item, Job, Jump, Writer},
};

/// What the calls of one update, on every thread, share.
pub(crate) struct Context<'a> {
    pub(crate) frame: Frame<'a>,
    pub(crate) clock: Clock,
    pub(crate) settings: Settings,
    pub(crate) scopes: &'a Scopes,
    /// `None` if machines that were replaced in place have been seen to already.
    pub(crate) births: Option<&'a Births>,
}

impl<'a> Context<'a> {
    /// The same with no time in it.
    pub(crate) fn standing_still(&self) -> Self {
        let clock = Clock { now_ms: self.clock.now_ms, ..Clock::default() };
        Self { frame: Frame { delta: clock.delta, ..self.frame }, clock, ..*self }
    }
}

/// A machine with all that its functions need. `'w` and `'s` are those of its system parameter.
pub(crate) struct Call<'a, 'w, 's, M: EcsFsm> {
    pub(crate) machine: Mut<'a, StateMachine<M>>,
    data: EntityData<'a, 'w, 's, M>,
    mailbox: &'a mut Mailbox<M::Event>,
    refusals: &'a mut Vec<Error>,
}

struct EntityData<'a, 'w, 's, M: EcsFsm> {
    item: QueryItem<'a, 'a, QueryOf<M>>,
    param: ParamRef<'a, SystemParamItem<'w, 's, ParamOf<M>>>,
    commands: &'a mut CommandQueue,
    writer: Writer<'a>,
    context: &'a Context<'a>,
    /// In thousandths. It is 0 in a call from outside.
    speed: u32,
}

impl<M: EcsFsm> Data<M> for &mut EntityData<'_, '_, '_, M> {
    #[inline(always)]
    fn lend(
        &mut self,
        machine: MachineCtx<'_, '_, M>,
        stage: Stage,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply {
        let (reply, has_commands) = {
            let caller =
                Caller::new(self.writer.entity, &self.context.frame, self.commands, self.speed);
            let mut ctx = machine.with_env(M::Data::env(self.param.reborrow(), caller));
            let answer = function(M::Data::me(&mut self.item), &mut ctx);
            (Reply::new(answer, &ctx), M::Data::has_commands(&ctx))
        };
        if has_commands {
            self.writer.commands(self.commands, stage);
        }
        reply
    }
}

/// Gives the machine back what it lent the mailbox.
impl<M: EcsFsm> Drop for Call<'_, '_, '_, M> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(growth) = self.mailbox.growth.as_mut().filter(|growth| growth.is_changed) {
            take_back(self.machine.bypass_change_detection(), growth);
        }
    }
}

#[inline(never)]
fn take_back<M: Fsm>(machine: &mut StateMachine<M>, growth: &mut Growth<M::Event>) {
    growth.is_changed = false;
    if growth.random != machine.spare_random() {
        machine.set_spare_random(growth.random);
    }
    if !growth.held.events.is_empty() && machine.is_running() {
        mem::swap(&mut growth.held, &mut machine.extras_mut().spilled);
    }
    growth.held.events.clear();
    growth.held.data.clear();
}

/// # Calls from outside
impl<'a, 'w, 's, M: EcsFsm> Call<'a, 'w, 's, M> {
    #[inline(always)]
    pub(crate) fn new(
        (mut machine, item): (Mut<'a, StateMachine<M>>, QueryItem<'a, 'a, QueryOf<M>>),
        param: ParamRef<'a, SystemParamItem<'w, 's, ParamOf<M>>>,
        Buffers { commands, mailbox, refusals }: &'a mut Buffers<M>,
        writer: Writer<'a>,
        context: &'a Context<'a>,
    ) -> Self {
        let data = EntityData { item, param, commands, writer, context, speed: 0 };
        if let Some(growth) = mailbox.growth.as_mut().filter(|growth| !growth.is_changed) {
            growth.random = machine.spare_random();
            if let Some(extras) = machine
                .bypass_change_detection()
                .existing_extras()
                .filter(|it| !it.spilled.events.is_empty())
            {
                mem::swap(&mut growth.held, &mut extras.spilled);
                growth.is_changed = true;
            }
        }
        Self { machine, data, mailbox, refusals }
    }

    #[inline(always)]
    pub(crate) fn machine(&mut self) -> &mut StateMachine<M> {
        self.machine.bypass_change_detection()
    }

    /// Does what must come before `command`, and says whether the machine can take that.
    pub(crate) fn get_ready(
        &mut self,
        command: &Command<Key<'_, M>, M::Event>,
    ) -> Result<(), Error> {
        let starts_or_resets =
            matches!(command, Command::StartAsPlanned | Command::StartIn(_) | Command::Reset);
        if self.machine.must_stop() || !starts_or_resets {
            self.catch_up();
        }
        if self.is_blocked() {
            return Err(self.refuse(ErrorKind::Waiting.into()));
        }
        Ok(())
    }

    /// Has the engine do `command`, with all that follows from it.
    pub(crate) fn run(&mut self, command: Command<Key<'_, M>, M::Event>) -> Result<Outcome, Error> {
        let EntityData { writer, context, .. } = self.data;
        let was_running = self.machine.is_running();
        let resets = matches!(command, Command::Reset);
        if !was_running
            && !matches!(
                command,
                Command::Send(_) | Command::SendNamed(_) | Command::Stop | Command::Reset
            )
        {
            self.machine().ensure_seed();
        }

        let static_chart = self.machine.static_chart();
        let (mut machine, watchers) = self.machine.bypass_change_detection().split();
        let mut tracer = LogTracer::<M>::new(writer, context.settings);
        tracer.static_chart = static_chart;
        tracer.watchers = watchers;
        let mut wants_reasons = context.settings.has_studio;
        if let Some(recorder) = tracer.watchers.as_mut().and_then(|it| it.recorder.as_mut()) {
            recorder.set_time(context.clock.now_ms);
            wants_reasons = true;
        }
        let mut outbox = Outbox::new(self.mailbox, Some(&mut tracer));
        outbox.wants_reasons = wants_reasons;
        let outcome = match machine.prepare(command, &mut outbox)? {
            Some(op) => machine.run(op, &mut self.data, outbox),
            None => Outcome::default(),
        };

        if outcome.moves > 0 {
            let enters_top = tracer.enters_top;
            self.machine().count_move(enters_top);
        }
        if outcome.moves > 0 || (resets && was_running) {
            self.log_arrival();
        } else if resets {
            self.machine().forget_input();
        }
        if resets {
            self.log_jump();
        }
        Ok(outcome)
    }

    /// Ends a call that has moved the machine.
    fn log_arrival(&mut self) {
        self.machine.set_changed();
        self.data.writer.arrived(&self.machine.view());
        if !self.machine.is_running() {
            self.machine().forget_input();
        }
    }

    /// Makes the oldest command that came too early, if there is one.
    pub(crate) fn run_queued(&mut self) -> Option<()> {
        let command = self.machine().take_queued_command()?;
        let command = command.map(OwnedKey::key);
        _ = self.get_ready(&command).and_then(|()| self.run(command));
        Some(())
    }

    /// Makes them all, and returns how many there were.
    pub(crate) fn run_all_queued(&mut self) -> usize {
        std::iter::from_fn(|| self.run_queued()).count()
    }

    /// Does what the machine could not do earlier: a submachine's exit, what a load has left, and its
    /// start. True if that moved it.
    pub(crate) fn catch_up(&mut self) -> bool {
        let mut has_moved = false;
        if self.machine.must_stop() {
            has_moved |= self.moves_by(Command::Stop);
            self.machine().rewind();
        }
        if !self.is_blocked()
            && let Some(backlog) = self.machine().take_backlog()
        {
            has_moved |= self.moves_by(Command::CatchUp(backlog));
        }
        if !self.is_blocked() && self.machine.can_start() {
            has_moved |= self.moves_by(Command::StartAsPlanned);
        }
        has_moved
    }

    fn moves_by(&mut self, command: Command<Key<'_, M>, M::Event>) -> bool {
        self.run(command).is_ok_and(|outcome| outcome.moves > 0)
    }

    fn is_blocked(&self) -> bool {
        self.machine.is_waiting() || self.machine.is_closed()
    }

    /// Passes a refusal on to the recorder and the log, and gives it back.
    #[cold]
    pub(crate) fn refuse(&mut self, error: Error) -> Error {
        let EntityData { writer, context, .. } = self.data;
        self.machine().record_refusal(&error, Some(context.clock.now_ms));
        LogTracer::<M>::new(writer, context.settings)
            .trace(&self.machine.view(), Trace::Refused(&error));
        error
    }

    /// Has what is bound or scoped follow the machine to where it is now, before anything that it does
    /// next.
    pub(crate) fn log_jump(&mut self) {
        let entity = self.data.writer.entity;
        let EntityData { writer, context, .. } = self.data;
        self.machine().set_synced(true);
        if self.machine.is_running() {
            self.machine().ensure_seed();
        }
        self.machine().restart_tasks(entity, |task| context.frame.entities.contains_spawned(task));
        if context.settings.bound.is_some() || context.scopes.has_any_of(writer.entity) {
            writer.push(Item::Jumped(Box::new(Jump::to(Some(&*self.machine)))));
        }
    }

    /// Ends a call in which a function panicked. What it did until then stands, and its events are dropped.
    #[cold]
    pub(crate) fn after_panic(&mut self, payload: Box<dyn Any + Send>) -> Error {
        let writer = self.data.writer;
        self.mailbox.clear();
        self.log_refusals();
        writer.retract_unfinished(&self.machine.view());
        writer.commands(self.data.commands, Stage::Between);
        writer.arrived(&self.machine.view());
        self.machine.set_changed();
        self.log_jump();
        writer.panic(payload);
        self.refuse(ErrorKind::Panicked.into())
    }
}

/// # Updates
impl<M: EcsFsm> Call<'_, '_, '_, M> {
    /// Follows a machine that has jumped. False if that needs the whole world, for which its update then
    /// waits.
    #[inline]
    pub(crate) fn sync_or_postpone(&mut self) -> bool {
        let (machine, entity) = (&*self.machine, self.data.writer.entity);
        if machine.is_synced() && machine.waiting().is_none_or(|waiting| waiting.is_seen) {
            return true;
        }
        let seat = self.data.context.births.map_or(machine.birth(), |births| births.of(entity));
        let is_stranger = machine.birth() != seat;
        if machine.needs_attaching(seat) || self.data.context.settings.bound.is_some() {
            if machine.birth() == 0 {
                self.data.writer.call = seat;
            }
            self.data.writer.push(Item::Job(Job::Plain(|world, entity| {
                react::attach::<M>(world, entity);
                react::call_now::<M>(world, entity, CallKind::Update);
            })));
            return false;
        }
        if is_stranger {
            self.data.writer.push(Item::Job(Job::Plain(react::admit::<M>)));
        }
        self.log_jump();
        true
    }

    /// Gives the machine its frame.
    pub(crate) fn update(&mut self) {
        let Context { clock, settings, .. } = *self.data.context;
        if let Some(error) = self.machine().existing_extras().and_then(|it| it.mistake.take()) {
            self.refuse(*error);
        }
        let mut has_moved = self.run_all_queued() > 0;
        has_moved |= self.catch_up();
        if self.is_blocked() {
            return;
        }
        let mut pace = self.machine.pace();
        if self.machine.stands_still() {
            if pace.sit_out(clock.frame.lapse) && settings.bound.is_some() {
                self.data.writer.push(Item::Job(Job::Plain(react::look::<M>)));
            }
            return self.machine().set_pace(pace);
        }
        let (dt_ms, is_tick) =
            (pace.scale(clock.frame.lapse), clock.frame.lapse.0 > 0 && pace.speed > 0);
        self.machine().set_pace(pace);
        has_moved |= self.send_posted();
        if !self.machine.is_running() {
            return;
        }
        let mut at = ResumeAt::Clocks(Counts::default());
        if self.machine.deferred_name().is_some() {
            let outcome = self.resume(Resume { dt_ms, is_tick, at: ResumeAt::Deferred });
            has_moved |= outcome.moves > 0;
            at = ResumeAt::Clocks(outcome.counts);
        }
        let rest = Resume { dt_ms, is_tick, at };
        if has_moved && settings.has_state_components {
            // The new state's `update` must get its own component.
            return self.data.writer.push(Item::Job(Job::Resume(rest, |world, entity, rest| {
                react::call_now::<M>(world, entity, CallKind::Resume(rest));
            })));
        }
        self.resume(rest);
    }

    /// True if they moved the machine.
    fn send_posted(&mut self) -> bool {
        let Some(extras) = self.machine().existing_extras() else { return false };
        let (mut posted, mut has_moved) = (mem::take(&mut extras.posted), false);
        for event in posted.drain(..) {
            has_moved |= self.moves_by(Command::Send(event));
        }
        self.machine().extras_mut().posted = posted;
        has_moved
    }

    /// Has the engine go on with an update.
    #[inline(never)]
    pub(crate) fn resume(&mut self, resume: Resume) -> Outcome {
        if self.is_blocked() {
            return Outcome::default();
        }
        self.data.speed = self.machine.pace().speed;
        self.run(Command::Resume(resume)).unwrap_or_default()
    }
}

/// # As a member of a group
impl<M: EcsFsm> Call<'_, '_, '_, M> {
    /// The milliseconds that its clocks have advanced by.
    #[inline(always)]
    pub(crate) fn dt_ms(&self) -> u32 {
        self.machine.dt_ms(self.data.context.clock.frame)
    }

    /// Whether a function has sent it an event.
    #[inline(always)]
    pub(crate) fn has_mail(&self) -> bool {
        !self.mailbox.is_empty()
    }

    /// Its answer to one step of its plan.
    #[inline(always)]
    pub(crate) fn ask(&mut self, step: &Step) -> u32 {
        let time = (self.dt_ms(), self.data.context.clock.frame.lapse.0 > 0);
        let mut tracer = LogTracer::<M>::new(self.data.writer, self.data.context.settings);
        let mut outbox = Outbox::new(self.mailbox, Some(&mut tracer));
        outbox.wants_reasons = false;
        self.data.speed = Pace::UNIT;
        self.machine.bypass_change_detection().inner().ask(step, time, &mut self.data, outbox)
    }

    /// Makes the transition that `resume` comes to by its route, and leaves the rest to the engine.
    #[inline(always)]
    pub(crate) fn follow(&mut self, route: &Route, resume: Resume) {
        self.machine.count_move(route.step.enters_top());
        self.data.writer.push(Item::Moved(self.machine.label(0), route.step));
        route.leaves.into_iter().for_each(|leaves| self.data.writer.push(Item::Leaves(leaves)));
        self.follow_from(route, (0, None), resume);
    }

    /// The same once the move is in the log, from one of the route's calls on, with what has been asked for.
    #[inline(always)]
    pub(crate) fn follow_from(
        &mut self,
        route: &Route,
        from: (usize, Option<Pending>),
        resume: Resume,
    ) {
        let mut tracer = LogTracer::<M>::new(self.data.writer, self.data.context.settings);
        self.data.speed = Pace::UNIT;
        let outbox = Outbox::new(self.mailbox, Some(&mut tracer));
        if let Some(rest) = self.machine.bypass_change_detection().inner().follow(
            route,
            from,
            resume,
            &mut self.data,
            outbox,
        ) {
            // A failure may have ended the route short of its target, with no further move.
            if !self.moves_by(Command::Resume(rest)) {
                self.log_arrival();
            }
        }
    }

    /// Logs what a function has left in a kernel.
    pub(crate) fn after_kernel(&mut self, stage: Stage) {
        self.log_refusals();
        self.data.writer.commands(self.data.commands, stage);
    }

    fn log_refusals(&mut self) {
        mem::take(self.refusals).into_iter().for_each(|error| _ = self.refuse(error));
    }
}
