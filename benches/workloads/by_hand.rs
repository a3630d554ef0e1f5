//! The jobs of `features`, as a game without a library does them.

use std::hint::black_box;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{
    Contender,
    crowd::{self, Enemy, Moves, Step},
};

#[derive(Component)]
struct ByHand {
    step: Step,
    time_ms: u32,
}

type Enemies<'w, 's> = Query<'w, 's, (Entity, &'static mut Enemy, &'static mut ByHand)>;

/// Runs a frame of the ring, and calls `moved` with the state left and the state entered.
#[inline(always)]
fn walk(time: &Time, enemies: &mut Enemies, mut moved: impl FnMut(Entity, Step, Step)) {
    let dt_ms = time.delta().as_millis() as u32;
    enemies.iter_mut().for_each(|(entity, mut enemy, mut state)| {
        state.time_ms += dt_ms;
        let (from, is_due) = (state.step, state.time_ms >= enemy.period_ms);
        // A `black_box` of its own keeps each arm a branch, as the arms of a real game are.
        let to = match from {
            Step::Idle => {
                black_box(0_u8);
                Step::Chase
            }
            Step::Chase => {
                black_box(0_u16);
                enemy.x += 2;
                Step::Attack
            }
            Step::Attack => {
                black_box(0_u32);
                enemy.x += 1;
                Step::Flee
            }
            Step::Flee => {
                black_box(0_u64);
                enemy.x -= 3;
                Step::Idle
            }
        };
        if is_due {
            enemy.exited += 1;
            *state = ByHand { step: to, time_ms: 0 };
            enemy.entered += 1;
            moved(entity, from, to);
        }
    });
}

fn enemies(count: usize, base: u32) -> impl Iterator<Item = (Enemy, ByHand)> {
    crowd::enemies(count, base, 1).map(|enemy| (enemy, ByHand { step: Step::Idle, time_ms: 0 }))
}

fn spawn(mut app: App, count: usize, base: u32) -> Contender {
    app.world_mut().spawn_batch(enemies(count, base));
    Contender::new(app, count, crowd::checksum)
}

/// Writes a message for each transition, and reads them.
pub fn messages(count: usize, base: u32) -> Contender {
    #[derive(Message)]
    struct Transitioned {
        _entity: Entity,
        _from: Step,
        to: Option<Step>,
    }

    fn update(time: Res<Time>, mut enemies: Enemies, mut messages: MessageWriter<Transitioned>) {
        walk(&time, &mut enemies, |entity, from, to| {
            messages.write(Transitioned { _entity: entity, _from: from, to: Some(to) });
        });
    }

    fn read(mut messages: MessageReader<Transitioned>) {
        black_box(messages.read().filter(|message| message.to.is_some()).count());
    }

    let mut app = super::app();
    app.add_message::<Transitioned>().add_systems(Update, (update, read).chain());
    spawn(app, count, base)
}

/// Triggers two entity events for each transition, and observes both.
pub fn observers(count: usize, base: u32) -> Contender {
    #[derive(EntityEvent)]
    struct StateEntered {
        entity: Entity,
        _state: Step,
    }

    #[derive(EntityEvent)]
    struct StateExited {
        entity: Entity,
        _state: Step,
    }

    fn update(time: Res<Time>, mut enemies: Enemies, mut commands: Commands) {
        walk(&time, &mut enemies, |entity, from, to| {
            commands.trigger(StateExited { entity, _state: from });
            commands.trigger(StateEntered { entity, _state: to });
        });
    }

    let mut app = super::app();
    app.add_systems(Update, update)
        .add_observer(|entered: On<StateEntered>| _ = black_box(entered.entity))
        .add_observer(|exited: On<StateExited>| _ = black_box(exited.entity));
    spawn(app, count, base)
}

/// Swaps a marker for each state by commands.
pub fn markers(count: usize, base: u32) -> Contender {
    #[derive(Component)]
    struct In<const STATE: u8>;

    fn update(time: Res<Time>, mut enemies: Enemies, mut commands: Commands) {
        walk(&time, &mut enemies, |entity, from, _| {
            let mut enemy = commands.entity(entity);
            match from {
                Step::Idle => enemy.remove::<In<0>>().insert(In::<1>),
                Step::Chase => enemy.remove::<In<1>>().insert(In::<2>),
                Step::Attack => enemy.remove::<In<2>>().insert(In::<3>),
                Step::Flee => enemy.remove::<In<3>>().insert(In::<0>),
            };
        });
    }

    let mut app = super::app();
    app.add_systems(Update, update);
    app.world_mut().spawn_batch(enemies(count, base).map(|enemy| (enemy, In::<0>)));
    Contender::new(app, count, crowd::checksum)
}

/// Counts the transitions in a resource.
pub fn writing(count: usize, base: u32) -> Contender {
    fn update(time: Res<Time>, mut enemies: Enemies, mut moves: ResMut<Moves>) {
        walk(&time, &mut enemies, |_, _, _| moves.0 += 1);
    }

    let mut app = super::app();
    app.init_resource::<Moves>().add_systems(Update, update);
    Contender { checksum: Moves::checksum, ..spawn(app, count, base) }
}

trait State: Send + Sync {
    fn enter(&mut self, enemy: &mut Enemy);
    /// Gives the name of the next state when it is due.
    fn update(&mut self, enemy: &mut Enemy, time_ms: u32) -> Option<&'static str>;
    fn exit(&mut self, enemy: &mut Enemy);
}

struct Walk(i32, &'static str);

impl State for Walk {
    fn enter(&mut self, enemy: &mut Enemy) {
        enemy.entered += 1;
    }

    fn update(&mut self, enemy: &mut Enemy, time_ms: u32) -> Option<&'static str> {
        enemy.x += self.0;
        (time_ms >= enemy.period_ms).then_some(self.1)
    }

    fn exit(&mut self, enemy: &mut Enemy) {
        enemy.exited += 1;
    }
}

#[derive(Component)]
struct Boxed {
    states: Vec<(&'static str, Box<dyn State>)>,
    active: usize,
    time_ms: u32,
}

impl Boxed {
    fn ring() -> Self {
        // Without `black_box` the compiler could tell that every state is a `Walk`.
        let boxed = |walk: Walk| black_box::<Box<dyn State>>(Box::new(walk));
        let states = vec![
            ("Idle", boxed(Walk(0, "Chase"))),
            ("Chase", boxed(Walk(2, "Attack"))),
            ("Attack", boxed(Walk(1, "Flee"))),
            ("Flee", boxed(Walk(-3, "Idle"))),
        ];
        Self { states, active: 0, time_ms: 0 }
    }

    #[inline]
    fn update(&mut self, enemy: &mut Enemy, dt_ms: u32) {
        self.time_ms += dt_ms;
        let state = &mut self.states[self.active].1;
        let Some(next) = state.update(enemy, self.time_ms) else { return };
        state.exit(enemy);
        self.active = self.states.iter().position(|&(name, _)| name == next).unwrap();
        self.time_ms = 0;
        self.states[self.active].1.enter(enemy);
    }
}

/// Each entity owns its states as trait objects, and finds the next one by name.
pub fn boxed_states(count: usize, base: u32) -> Contender {
    fn update(time: Res<Time>, mut enemies: Query<(&mut Enemy, &mut Boxed)>) {
        let dt_ms = time.delta().as_millis() as u32;
        enemies.iter_mut().for_each(|(mut enemy, mut machine)| machine.update(&mut enemy, dt_ms));
    }

    let mut app = super::app();
    app.add_systems(Update, update);
    app.world_mut().spawn_batch(crowd::enemies(count, base, 1).map(|enemy| (enemy, Boxed::ring())));
    Contender::new(app, count, crowd::checksum)
}
