//! The crowd workload with other crates, each written for speed within its own idiom.

use bevy::prelude::*;
use bevy_fsm::{Enter, Exit, FSMPlugin, FSMState, FSMTransition, StateChangeRequest};
use moonshine_behavior::prelude::{
    Behavior, BehaviorPlugin, InstanceCommands, Next, Transition, transition,
};

use crate::workloads::{
    self, Contender,
    crowd::{Enemy, Step, checksum, enemies},
};

/// The time in state, which neither plugin keeps.
#[derive(Component, Default)]
struct Clock(u32);

/// One frame of an enemy. Returns the next state when it is due.
#[inline]
fn advance(step: Step, enemy: &mut Enemy, clock: &mut Clock, dt_ms: u32) -> Option<Step> {
    let (stride, next) = step.plan();
    clock.0 += dt_ms;
    enemy.x += stride;
    (clock.0 >= enemy.period_ms).then(|| {
        clock.0 = 0;
        next
    })
}

#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[reflect(opaque)]
struct Mode(Step);

impl FSMTransition for Mode {
    fn can_transition(_: Self, _: Self) -> bool {
        true
    }
}
// The derive would also trigger three events for each variant, which nothing here observes.
impl FSMState for Mode {}

pub fn bevy_fsm(count: usize, base: u32) -> Contender {
    fn update(
        time: Res<Time>,
        mut all: Query<(Entity, &Mode, &mut Enemy, &mut Clock)>,
        mut commands: Commands,
    ) {
        let dt_ms = time.delta().as_millis() as u32;
        all.iter_mut().for_each(|(entity, mode, mut enemy, mut clock)| {
            if let Some(next) = advance(mode.0, &mut enemy, &mut clock, dt_ms) {
                commands.trigger(StateChangeRequest { entity, next: Mode(next) });
            }
        });
    }

    let mut app = workloads::app();
    app.add_plugins(FSMPlugin::<Mode>::default())
        .add_systems(Update, update)
        .add_observer(|enter: On<Enter<Mode>>, mut all: Query<&mut Enemy>| {
            all.get_mut(enter.entity).unwrap().entered += 1;
        })
        .add_observer(|exit: On<Exit<Mode>>, mut all: Query<&mut Enemy>| {
            all.get_mut(exit.entity).unwrap().exited += 1;
        });
    app.world_mut()
        .spawn_batch(enemies(count, base, 0).map(|enemy| (enemy, Clock(0), Mode(Step::Idle))));
    Contender::new(app, count, checksum)
}

fn edit(mut commands: InstanceCommands<Mode>, edit: impl FnOnce(&mut Enemy) + Send + 'static) {
    commands.queue(move |mut entity: EntityWorldMut| edit(&mut entity.get_mut().unwrap()));
}

impl Behavior for Mode {
    // Otherwise every state left stays on its stack.
    fn is_resumable(&self) -> bool {
        false
    }

    fn on_start(&self, _: Option<&Self>, commands: InstanceCommands<Self>) {
        edit(commands, |enemy| enemy.entered += 1);
    }

    fn on_stop(&self, _: &Self, commands: InstanceCommands<Self>) {
        edit(commands, |enemy| enemy.exited += 1);
    }
}

pub fn moonshine(count: usize, base: u32) -> Contender {
    fn update(
        time: Res<Time>,
        mut all: Query<(&Mode, &mut Transition<Mode>, &mut Enemy, &mut Clock)>,
    ) {
        let dt_ms = time.delta().as_millis() as u32;
        all.iter_mut().for_each(|(mode, mut transition, mut enemy, mut clock)| {
            if let Some(next) = advance(mode.0, &mut enemy, &mut clock, dt_ms) {
                *transition = Next(Mode(next));
            }
        });
    }

    let mut app = workloads::app();
    app.add_plugins(BehaviorPlugin::<Mode>::default())
        .add_systems(Update, (update, transition::<Mode>).chain());
    app.world_mut()
        .spawn_batch(enemies(count, base, 0).map(|enemy| (enemy, Clock(0), Mode(Step::Idle))));
    Contender::new(app, count, checksum)
}

pub use with_statig::statig;

mod with_statig {
    use bevy::prelude::{Component, Query, Res, Time, Update};
    use statig::{blocking::InitializedStateMachine, prelude::*};

    use super::{Contender, Enemy, checksum, enemies, workloads};

    #[derive(Default)]
    pub struct Ring {
        time_ms: u32,
    }

    pub struct Frame(u32);

    impl Ring {
        #[inline]
        fn walk(
            &mut self,
            enemy: &mut Enemy,
            frame: &Frame,
            stride: i32,
            next: State,
        ) -> Outcome<State> {
            self.time_ms += frame.0;
            enemy.x += stride;
            if self.time_ms >= enemy.period_ms { Transition(next) } else { Handled }
        }
    }

    #[state_machine(initial = "State::idle()")]
    impl Ring {
        #[state(entry_action = "enter", exit_action = "exit")]
        fn idle(&mut self, context: &mut Enemy, event: &Frame) -> Outcome<State> {
            self.walk(context, event, 0, State::chase())
        }

        #[state(entry_action = "enter", exit_action = "exit")]
        fn chase(&mut self, context: &mut Enemy, event: &Frame) -> Outcome<State> {
            self.walk(context, event, 2, State::attack())
        }

        #[state(entry_action = "enter", exit_action = "exit")]
        fn attack(&mut self, context: &mut Enemy, event: &Frame) -> Outcome<State> {
            self.walk(context, event, 1, State::flee())
        }

        #[state(entry_action = "enter", exit_action = "exit")]
        fn flee(&mut self, context: &mut Enemy, event: &Frame) -> Outcome<State> {
            self.walk(context, event, -3, State::idle())
        }

        #[action]
        fn enter(&mut self, context: &mut Enemy) {
            self.time_ms = 0;
            context.entered += 1;
        }

        #[action]
        fn exit(context: &mut Enemy) {
            context.exited += 1;
        }
    }

    #[derive(Component)]
    struct Machine(InitializedStateMachine<Ring>);

    pub fn statig(count: usize, base: u32) -> Contender {
        fn update(time: Res<Time>, mut all: Query<(&mut Machine, &mut Enemy)>) {
            let frame = Frame(time.delta().as_millis() as u32);
            all.iter_mut().for_each(|(mut machine, mut enemy)| {
                machine.0.handle_with_context(&frame, &mut enemy)
            });
        }
        let mut app = workloads::app();
        app.add_systems(Update, update);
        app.world_mut().spawn_batch(enemies(count, base, 0).map(|mut enemy| {
            let machine =
                Ring::default().uninitialized_state_machine().init_with_context(&mut enemy);
            (enemy, Machine(machine))
        }));
        Contender::new(app, count, checksum)
    }
}
