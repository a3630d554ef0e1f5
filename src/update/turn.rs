//! One machine by itself: a call from outside, an update that a crowd cannot do, or the rest of one
//! that a crowd has begun.

use std::{
    any::Any,
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
};

use bevy_ecs::{
    change_detection::Tick, prelude::*, query::QueryItem, system::SystemParamItem,
    world::CommandQueue,
};
use detent_core::{
    Ctx, Error, ErrorKind, Fsm, Me, Status, Table,
    host::{self, Command, Data, Key, Listener, Mailbox, Outcome, Posted, Reply, Resume},
};

use crate::{
    access::{Bridge, Caller, EcsFsm, Frame, Lent, ParamOf, QueryOf},
    bindings::Standing,
    effects::{Clock, Effect, Output, Runtime, Telling, Wanted, Work},
    machine::{CallNow, CallWith, Inner, StateMachine},
};

/// What the turns of one update, on every thread, share.
pub(crate) struct Shared<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) clock: Clock,
    pub(super) wanted: Wanted,
    pub(super) has_state_components: bool,
    last_update: Tick,
}

impl<'a> Shared<'a> {
    pub(crate) fn new<M: Fsm>(frame: &'a Frame<'a>, runtime: &Runtime<M>) -> Self {
        let Runtime { settings, clock, last_update, .. } = *runtime;
        let (wanted, has_state_components) = (settings.wanted(), settings.has_state_components);
        Self { frame, clock, wanted, has_state_components, last_update }
    }
}

/// What one thread's turns write to. All but the output is empty between turns.
pub(crate) struct Desk<'d, M: Fsm> {
    pub(super) output: &'d RefCell<Output<M>>,
    pub(super) queue: &'d mut CommandQueue,
    pub(super) mailbox: Mailbox<M::Event>,
    posted: Vec<Posted<M::Event>>,
}

impl<'d, M: Fsm> Desk<'d, M> {
    pub(crate) fn new(output: &'d RefCell<Output<M>>, queue: &'d mut CommandQueue) -> Self {
        Self { output, queue, mailbox: Mailbox::default(), posted: Vec::new() }
    }

    /// Ends a turn that cannot go on. Its commands stand, and its events are dropped.
    #[cold]
    pub(super) fn abandon(&mut self, entity: Entity, panic: Option<Box<dyn Any + Send>>) {
        self.mailbox = Mailbox::default();
        let mut output = self.output.borrow_mut();
        output.take_commands(self.queue);
        panic.into_iter().for_each(|payload| output.push(Effect::Panicked(Mutex::new(payload))));
        output.end_turn(entity);
    }
}

pub(crate) struct Turn<'t, 'd, 'w, 's, 'pw, 'ps, M: EcsFsm> {
    pub(crate) entity: Entity,
    pub(crate) machine: Mut<'w, StateMachine<M>>,
    pub(crate) item: QueryItem<'w, 's, QueryOf<M>>,
    pub(crate) param: Lent<'t, SystemParamItem<'pw, 'ps, ParamOf<M>>>,
    pub(crate) shared: &'t Shared<'t>,
    pub(crate) desk: &'t mut Desk<'d, M>,
}

/// # Updates
impl<M: EcsFsm> Turn<'_, '_, '_, '_, '_, '_, M> {
    /// Gives the machine its frame, or leaves that for when the whole world is at hand.
    pub(super) fn update_or_postpone(&mut self) {
        if let Some(error) = self.machine().take_mistake() {
            self.note_refusal(*error);
        }
        if self.machine.waiting().is_some_and(|waiting| !waiting.is_seen) {
            self.add_turn(Effect::Attach);
        } else if M::Data::WRITES || self.is_unsettled() || self.machine.0.lacks_seed() {
            self.add_turn(Effect::Work(Work::Update));
        } else {
            self.update();
        }
    }

    pub(crate) fn update(&mut self) {
        let mut moves = self.make_queued_calls() + self.catch_up();
        if self.is_held() {
            return;
        }
        let mut pace = self.machine.0.pace();
        if self.machine.is_held_still() {
            if pace.sit_out(self.shared.clock.dt_ms) && self.shared.wanted.bindings {
                self.add_turn(Effect::Look);
            }
            return self.machine().0.set_pace(pace);
        }
        let dt_ms = pace.scale(self.shared.clock.dt_ms);
        self.machine().0.set_pace(pace);

        let mut posted = std::mem::take(&mut self.desk.posted);
        self.machine().0.take_posted(&mut posted);
        for event in posted.drain(..) {
            moves += self.command(Command::Send(event)).map_or(0, |outcome| outcome.moves.into());
        }
        self.desk.posted = posted;

        if self.shared.has_state_components {
            moves += u32::from(
                self.run(pace.speed, |machine, data, listener| {
                    machine.take_deferred(dt_ms, data, listener)
                })
                .moves,
            );
            if moves > 0 {
                // The new state's `update` must get its own component.
                return self.add_turn(Effect::Work(Work::FinishUpdate(dt_ms)));
            }
        }
        self.run(pace.speed, |machine, data, listener| {
            machine.call(Command::Update(dt_ms), data, listener).unwrap_or_default()
        });
    }

    pub(crate) fn finish_update(&mut self, dt_ms: u32) {
        if !self.is_held() {
            self.run(self.machine.0.pace().speed, |machine, data, listener| {
                machine.finish_update(dt_ms, data, listener)
            });
        }
    }

    /// Does what the machine owes: a submachine's exit, a reload's entries, and its start. Returns how
    /// many transitions that took.
    pub(crate) fn catch_up(&mut self) -> u32 {
        let mut moves = 0;
        if self.machine.owes_exit() {
            moves += self.moves_of(Command::Stop);
            self.machine().rewind();
        }
        if !self.is_held() && self.machine.0.is_entering() {
            moves += self.moves_of(Command::FinishReload);
        }
        if !self.is_held() && self.machine.0.can_start() {
            moves += self.moves_of(Command::StartAsPlanned);
        }
        moves
    }

    /// Has the engine take over an ordinary machine of `table` from a crowd.
    #[inline(always)]
    pub(super) fn resume(&mut self, table: &'static Table<M>, speed: u32, place: Resume) {
        let mut rest = None;
        // If only Studio listens, and no state has a parent, the move tells all without a trace.
        #[cfg(feature = "studio")]
        let is_sighted = self.shared.wanted.is_only_sightings() && table.memory_bytes() == 0;
        let _outcome = self.run_as(
            speed,
            false,
            #[inline(always)]
            |machine, data, listener| {
                #[cfg(feature = "studio")]
                let listener =
                    Listener { is_traced: listener.is_traced && !is_sighted, ..listener };
                let outcome;
                (outcome, rest) = machine.move_once(table, place, data, listener);
                outcome
            },
        );
        #[cfg(feature = "studio")]
        if is_sighted && _outcome.moves > 0 {
            let sightings = &mut self.desk.output.borrow_mut().sightings;
            sightings.note_move(self.entity, &self.machine.view(), place);
        }
        if let Some(rest) = rest {
            self.resume_apart(speed, rest);
        }
    }

    #[inline(never)]
    fn resume_apart(&mut self, speed: u32, place: Resume) {
        self.run_as(speed, false, |machine, data, listener| machine.resume(place, data, listener));
    }

    fn moves_of(&mut self, command: Command<Key<'_, M>, M::Event>) -> u32 {
        self.command(command).map_or(0, |outcome| outcome.moves.into())
    }
}

/// # Calls from outside
impl<M: EcsFsm> Turn<'_, '_, '_, '_, '_, '_, M> {
    /// Makes the commands that came too early, and returns how many there were.
    pub(crate) fn make_queued_calls(&mut self) -> u32 {
        std::iter::from_fn(|| self.make_queued_call()).count() as u32
    }

    pub(crate) fn make_queued_call(&mut self) -> Option<()> {
        let call = self.machine().take_queued_call()?;
        _ = self.call(call.now());
        Some(())
    }

    /// The `bool` is whether an event was taken.
    pub(crate) fn call(&mut self, call: CallNow<'_, M>) -> Result<bool, Error> {
        if self.machine.owes_exit() || !matches!(call, CallWith::Start(_) | CallWith::Reset) {
            self.catch_up();
        }
        if self.is_held() {
            return self.refuse(ErrorKind::Waiting.into());
        }
        let is_event = matches!(call, CallWith::Send(_) | CallWith::SendNamed(_));
        let command = match call {
            CallWith::Start(state) => state.map_or(Command::StartAsPlanned, Command::StartIn),
            CallWith::Request(state) => Command::Request(state),
            CallWith::Send(event) => Command::Send(Posted::Variant(event)),
            CallWith::SendNamed(name) => match self.machine.0.event_named(name) {
                Ok(event) => Command::Send(event),
                Err(error) => return self.refuse(error),
            },
            CallWith::Restart => Command::Restart,
            CallWith::Reenter(state) => Command::Reenter(state),
            CallWith::Push(state) => Command::Push(state),
            CallWith::Pop => Command::Pop,
            CallWith::Stop => Command::Stop,
            CallWith::Reset => {
                self.reset();
                return Ok(true);
            }
        };
        self.command(command).map(|outcome| outcome.taken || !is_event)
    }

    /// Passes on a refusal, to the recorder, the log and the caller.
    pub(crate) fn refuse(&mut self, error: Error) -> Result<bool, Error> {
        self.note_refusal(error.clone());
        Err(error)
    }

    fn reset(&mut self) {
        if self.machine.is_running() {
            self.machine.set_changed();
        }
        self.machine().0.reset();
        self.tell_bindings();
    }

    #[cold]
    fn note_refusal(&mut self, error: Error) {
        let now_ms = self.shared.clock.now_ms;
        self.machine().0.set_recorder_time(now_ms);
        self.machine().0.record_refusal(&error);
        let mut output = self.desk.output.borrow_mut();
        output.refuse(&self.machine.view(), error);
        output.end_turn(self.entity);
    }
}

/// # What all of those share
impl<'w, 's, 'pw, 'ps, M: EcsFsm> Turn<'_, '_, 'w, 's, 'pw, 'ps, M> {
    #[inline(always)]
    pub(crate) fn machine(&mut self) -> &mut StateMachine<M> {
        self.machine.bypass_change_detection()
    }

    fn is_held(&self) -> bool {
        self.machine.is_waiting() || self.machine.is_closed()
    }

    /// Whether it has changed in a way that its type's bindings have not seen.
    #[inline]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.shared.wanted.bindings && !self.machine.is_settled_on(self.entity)
    }

    /// Has the bindings follow the machine to where it is now, before anything that it does next.
    pub(crate) fn tell_bindings(&mut self) {
        if self.shared.wanted.bindings {
            let entity = self.entity;
            self.machine().settle_on(entity);
            self.add_turn(Effect::Jumped(Box::new(Standing::of(
                &self.machine,
                self.shared.last_update,
            ))));
        }
    }

    fn add_turn(&mut self, effect: Effect<M>) {
        let mut output = self.desk.output.borrow_mut();
        output.push(effect);
        output.end_turn(self.entity);
    }

    /// Runs `work`, whose panic costs only this machine the rest of it.
    pub(crate) fn guarded<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> Result<R, Error> {
        catch_unwind(AssertUnwindSafe(|| work(self))).map_err(|payload| {
            self.machine().0.recover();
            self.after_panic(payload);
            ErrorKind::Panicked.into()
        })
    }

    /// Ends a turn in which a callback panicked. What it did until then stands.
    #[cold]
    pub(super) fn after_panic(&mut self, payload: Box<dyn Any + Send>) {
        self.desk.abandon(self.entity, None);
        self.machine.set_changed();
        self.tell_bindings();
        self.note_refusal(ErrorKind::Panicked.into());
        self.add_turn(Effect::Panicked(Mutex::new(payload)));
    }

    fn command(&mut self, command: Command<Key<'_, M>, M::Event>) -> Result<Outcome, Error> {
        let mut refusal = None;
        let outcome = self.run(0, |machine, data, listener| {
            machine
                .call(command, data, listener)
                .map_err(|error| refusal = Some(error))
                .unwrap_or_default()
        });
        refusal.map_or(Ok(outcome), Err)
    }

    /// Makes one call into the core, as a turn. `speed` is 0 unless time passes in it.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        speed: u32,
        call: impl FnOnce(
            &mut Inner<M>,
            Lender<'_, 'w, 's, 'pw, 'ps, M>,
            Listener<'_, M::Event>,
        ) -> Outcome,
    ) -> Outcome {
        let now_ms = self.shared.clock.now_ms;
        self.machine().0.set_recorder_time(now_ms);
        self.run_as(speed, self.machine.logs(), call)
    }

    #[inline(always)]
    fn run_as(
        &mut self,
        speed: u32,
        logs: bool,
        call: impl FnOnce(
            &mut Inner<M>,
            Lender<'_, 'w, 's, 'pw, 'ps, M>,
            Listener<'_, M::Event>,
        ) -> Outcome,
    ) -> Outcome {
        let Shared { frame, wanted, .. } = *self.shared;
        let Desk { output, queue, mailbox, .. } = self.desk;
        let machine = self.machine.bypass_change_detection();
        let mut tracer = Telling { output, wanted, logs };
        let is_traced = wanted.is_anything() || tracer.logs;
        let data = Lender {
            entity: self.entity,
            item: &mut self.item,
            param: self.param.again(),
            frame,
            queue,
            output,
            speed,
        };
        let outcome =
            call(&mut machine.0, data, Listener { mailbox, tracer: &mut tracer, is_traced });

        let mut output = output.borrow_mut();
        if outcome.moves > 0 {
            self.machine.set_changed();
            output.transitions += u64::from(outcome.moves);
        }
        output.end_turn(self.entity);
        outcome
    }
}

/// Lends one entity's data to the functions of one call.
pub(super) struct Lender<'a, 'w, 's, 'pw, 'ps, M: EcsFsm> {
    entity: Entity,
    item: &'a mut QueryItem<'w, 's, QueryOf<M>>,
    param: Lent<'a, SystemParamItem<'pw, 'ps, ParamOf<M>>>,
    frame: &'a Frame<'a>,
    queue: &'a mut CommandQueue,
    output: &'a RefCell<Output<M>>,
    speed: u32,
}

impl<M: EcsFsm> Data<M> for Lender<'_, '_, '_, '_, '_, M> {
    #[inline(always)]
    fn lend(
        &mut self,
        call: host::Call<'_, '_, M>,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply {
        let caller = Caller::new(self.entity, self.frame, self.queue, self.speed);
        let (reply, has_commands) =
            M::Data::run(call, self.item, self.param.again(), caller, function);
        if has_commands {
            self.output.borrow_mut().take_commands(self.queue);
        }
        reply
    }
}
