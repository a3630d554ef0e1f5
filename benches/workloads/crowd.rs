//! Pure overhead: a ring of four states with next to no work in them.

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{Contender, splitmix64};

/// The base period at which about 1% of the entities change state each frame.
pub const CALM: u32 = 1000;
/// The base period at which about 30% do.
pub const CHURN: u32 = 32;

#[derive(Component)]
pub struct Enemy {
    pub x: i32,
    pub period_ms: u32,
    pub entered: u32,
    pub exited: u32,
}

/// `entered` is 1 for implementations that do not enter their first state themselves.
pub fn enemies(count: usize, base: u32, entered: u32) -> impl Iterator<Item = Enemy> {
    let period_ms = move |index| base + (splitmix64(index) % u64::from(base)) as u32;
    (0..count as u64).map(move |index| Enemy {
        x: 0,
        period_ms: period_ms(index),
        entered,
        exited: 0,
    })
}

pub fn checksum(world: &mut World) -> u64 {
    super::checksum(world, |it: &Enemy| [it.x as u32, it.period_ms, it.entered, it.exited])
}

/// The transitions so far, which contenders that write a resource count.
#[derive(Resource, Default)]
pub struct Moves(pub u64);

impl Moves {
    /// The crowd's checksum, if every transition was counted.
    pub fn checksum(world: &mut World) -> u64 {
        let exits: u64 = world.query::<&Enemy>().iter(world).map(|it| u64::from(it.exited)).sum();
        assert_eq!(world.resource::<Self>().0, exits, "the resource missed transitions");
        checksum(world)
    }
}

states! { pub enum Ring { Idle, Chase, Attack, Flee, Alive, Calm, Hostile } }

impl Fsm for Ring {
    type Data = Ecs<&'static mut Enemy>;
    type Event = ();
}

table! {
    pub static RING: Table<Ring> {
        Idle { enter count_enter; exit count_exit; update idle; }
        Chase { enter count_enter; exit count_exit; update chase; }
        Attack { enter count_enter; exit count_exit; update attack; }
        Flee { enter count_enter; exit count_exit; update flee; }
    }
}

pub fn count_enter(enemy: &mut Me<Ring>, _: &mut Ctx<Ring>) {
    enemy.entered += 1;
}

pub fn count_exit(enemy: &mut Me<Ring>, _: &mut Ctx<Ring>) {
    enemy.exited += 1;
}

pub fn idle(enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
    if ctx.time_in_state_ms() >= enemy.period_ms {
        ctx.request(Ring::Chase);
    }
}

pub fn chase(enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
    enemy.x += 2;
    if ctx.time_in_state_ms() >= enemy.period_ms {
        ctx.request(Ring::Attack);
    }
}

pub fn attack(enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
    enemy.x += 1;
    if ctx.time_in_state_ms() >= enemy.period_ms {
        ctx.request(Ring::Flee);
    }
}

pub fn flee(enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
    enemy.x -= 3;
    if ctx.time_in_state_ms() >= enemy.period_ms {
        ctx.request(Ring::Idle);
    }
}

pub fn detent(count: usize, base: u32, parallel: bool) -> Contender {
    with_machine(count, base, super::plugin(parallel), &StateMachine::new(&RING))
}

pub fn with_machine(
    count: usize,
    base: u32,
    plugin: FsmPlugin<Ring>,
    machine: &StateMachine<Ring>,
) -> Contender {
    let mut app = super::app();
    app.add_plugins(plugin);
    app.world_mut().spawn_batch(enemies(count, base, 0).map(|enemy| (enemy, machine.clone())));
    Contender::new(app, count, checksum)
}

/// The ring as a game without a library has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Idle,
    Chase,
    Attack,
    Flee,
}

impl Step {
    /// How far it moves each frame, and the state after it.
    #[inline]
    pub fn plan(self) -> (i32, Self) {
        match self {
            Self::Idle => (0, Self::Chase),
            Self::Chase => (2, Self::Attack),
            Self::Attack => (1, Self::Flee),
            Self::Flee => (-3, Self::Idle),
        }
    }
}

#[derive(Component)]
struct ByHand {
    step: Step,
    time_ms: u32,
}

pub fn by_hand(count: usize, base: u32) -> Contender {
    fn update(time: Res<Time>, mut enemies: Query<(&mut Enemy, &mut ByHand)>) {
        let dt_ms = time.delta().as_millis() as u32;
        enemies.iter_mut().for_each(|(mut enemy, mut state)| {
            let (stride, next) = state.step.plan();
            state.time_ms += dt_ms;
            enemy.x += stride;
            if state.time_ms >= enemy.period_ms {
                enemy.exited += 1;
                *state = ByHand { step: next, time_ms: 0 };
                enemy.entered += 1;
            }
        });
    }
    let mut app = super::app();
    app.add_systems(Update, update);
    spawn_by_hand(app, count, base)
}

/// The same with a `match` whose arms are the four callbacks' own bodies. The one above compiles to
/// a table look-up, which the arms of a real game do not.
pub fn by_hand_with_branches(count: usize, base: u32) -> Contender {
    fn update(time: Res<Time>, mut enemies: Query<(&mut Enemy, &mut ByHand)>) {
        let dt_ms = time.delta().as_millis() as u32;
        enemies.iter_mut().for_each(|(mut enemy, mut state)| {
            state.time_ms += dt_ms;
            let mut next = None;
            match state.step {
                Step::Idle => {
                    if state.time_ms >= enemy.period_ms {
                        next = Some(Step::Chase);
                    }
                }
                Step::Chase => {
                    enemy.x += 2;
                    if state.time_ms >= enemy.period_ms {
                        next = Some(Step::Attack);
                    }
                }
                Step::Attack => {
                    enemy.x += 1;
                    if state.time_ms >= enemy.period_ms {
                        next = Some(Step::Flee);
                    }
                }
                Step::Flee => {
                    enemy.x -= 3;
                    if state.time_ms >= enemy.period_ms {
                        next = Some(Step::Idle);
                    }
                }
            }
            if let Some(step) = next {
                enemy.exited += 1;
                *state = ByHand { step, time_ms: 0 };
                enemy.entered += 1;
            }
        });
    }
    let mut app = super::app();
    app.add_systems(Update, update);
    spawn_by_hand(app, count, base)
}

fn spawn_by_hand(mut app: bevy_app::App, count: usize, base: u32) -> Contender {
    let enemies =
        enemies(count, base, 1).map(|enemy| (enemy, ByHand { step: Step::Idle, time_ms: 0 }));
    app.world_mut().spawn_batch(enemies);
    Contender::new(app, count, checksum)
}
