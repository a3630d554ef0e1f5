//! A real game's work: eight shuffled states, each with its own arithmetic.

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{Contender, splitmix64};

/// Periods are 1 to 2 times this, so that about 2% of the units change state each frame.
const BASE_MS: u32 = 550;
const DT: f32 = 0.016;

#[derive(Component)]
pub struct Unit {
    position: [f32; 2],
    velocity: [f32; 2],
    health: f32,
    period_ms: u32,
}

#[derive(Resource)]
pub struct Target([f32; 2]);

impl Unit {
    /// The direction to the target, and the distance.
    #[inline]
    fn toward(&self, target: &Target) -> ([f32; 2], f32) {
        let [x, y] = [target.0[0] - self.position[0], target.0[1] - self.position[1]];
        let distance = (x * x + y * y + 1.0).sqrt();
        ([x / distance, y / distance], distance)
    }

    #[inline]
    fn steer(&mut self, wanted: [f32; 2], grip: f32) {
        for (axis, wanted) in wanted.into_iter().enumerate() {
            self.velocity[axis] += (wanted - self.velocity[axis]) * grip;
            self.position[axis] += self.velocity[axis] * DT;
        }
    }

    #[inline]
    fn seek(&mut self, target: &Target) {
        let ([x, y], _) = self.toward(target);
        self.steer([x * 5.0, y * 5.0], 0.1);
    }

    #[inline]
    fn flee(&mut self, target: &Target) {
        let ([x, y], distance) = self.toward(target);
        let fear = -60.0 / (distance + 10.0);
        self.steer([x * fear, y * fear], 0.2);
    }

    #[inline]
    fn orbit(&mut self, target: &Target) {
        let ([x, y], distance) = self.toward(target);
        let pull = (distance - 20.0) * 0.1;
        self.steer([x * pull - y * 4.0, y * pull + x * 4.0], 0.15);
    }

    #[inline]
    fn wander(&mut self, _: &Target) {
        let [x, y] = self.velocity;
        self.steer([x * 0.8 - y * 0.6 + 0.3, x * 0.6 + y * 0.8 - 0.2], 0.1);
    }

    #[inline]
    fn aim(&mut self, target: &Target) {
        let ([x, y], distance) = self.toward(target);
        let lead = (x * self.velocity[0] + y * self.velocity[1]) / distance;
        self.steer([y * lead + 0.1, x * lead - 0.1], 0.3);
    }

    #[inline]
    fn fight(&mut self, target: &Target) {
        let ([x, y], distance) = self.toward(target);
        self.health = (self.health - 2.0 / distance).max(1.0);
        self.steer([x * self.health * 0.02, y * self.health * 0.02], 0.25);
    }

    #[inline]
    fn heal(&mut self, _: &Target) {
        self.health += (100.0 - self.health) * 0.01;
        self.steer([0.05, 0.05], 0.05);
    }

    #[inline]
    fn dodge(&mut self, target: &Target) {
        let ([x, y], _) = self.toward(target);
        let side = (x * self.velocity[1] - y * self.velocity[0]).clamp(-1.0, 1.0);
        self.steer([x - y * side * 7.0, y + x * side * 7.0], 0.4);
    }
}

states! { enum Tactic { Seek, Flee, Orbit, Wander, Aim, Fight, Heal, Dodge } }

impl Fsm for Tactic {
    type Data = Ecs<&'static mut Unit, Res<'static, Target>>;
    type Event = ();
}

/// Writes the table and the `match` from one list of `State: its work => the next state`.
macro_rules! tactics {
    ($($state:ident: $work:ident => $next:ident,)+) => {
        table! {
            static TACTICS: Table<Tactic> {$(
                $state {
                    update |unit, ctx| {
                        unit.$work(ctx.param);
                        if ctx.time_in_state_ms() >= unit.period_ms {
                            ctx.request(Tactic::$next);
                        }
                    };
                }
            )+}
        }

        #[inline]
        fn work(tactic: Tactic, unit: &mut Unit, target: &Target) -> Tactic {
            match tactic {$(
                Tactic::$state => {
                    unit.$work(target);
                    Tactic::$next
                }
            )+}
        }
    };
}

tactics! {
    Seek: seek => Orbit,
    Orbit: orbit => Aim,
    Aim: aim => Fight,
    Fight: fight => Dodge,
    Dodge: dodge => Flee,
    Flee: flee => Heal,
    Heal: heal => Wander,
    Wander: wander => Seek,
}

fn units(count: usize) -> impl Iterator<Item = (Unit, Tactic)> {
    (0..count as u64).map(|index| {
        let [a, b, c, d, ..] = splitmix64(!index).to_le_bytes();
        let unit = Unit {
            position: [f32::from(a) - 128.0, f32::from(b) - 128.0],
            velocity: [1.0, -1.0],
            health: 50.0 + f32::from(c % 50),
            period_ms: BASE_MS + (splitmix64(index) % u64::from(BASE_MS)) as u32,
        };
        (unit, <Tactic as bevy_detent::States>::ALL[usize::from(d % 8)])
    })
}

fn checksum(world: &mut World) -> u64 {
    super::checksum(world, |it: &Unit| {
        [it.position[0], it.position[1], it.health].map(f32::to_bits)
    })
}

pub fn detent(count: usize, parallel: bool) -> Contender {
    let mut app = super::app();
    app.insert_resource(Target([3.0, -7.0])).add_plugins(super::plugin::<Tactic>(parallel));
    let units =
        units(count).map(|(unit, tactic)| (unit, StateMachine::new(&TACTICS).starting_in(tactic)));
    app.world_mut().spawn_batch(units);
    Contender::new(app, count, checksum)
}

#[derive(Component)]
struct ByHand {
    tactic: Tactic,
    time_ms: u32,
}

pub fn by_hand(count: usize) -> Contender {
    fn update(time: Res<Time>, target: Res<Target>, mut units: Query<(&mut Unit, &mut ByHand)>) {
        let dt_ms = time.delta().as_millis() as u32;
        units.iter_mut().for_each(|(mut unit, mut state)| {
            state.time_ms += dt_ms;
            let next = work(state.tactic, &mut unit, &target);
            if state.time_ms >= unit.period_ms {
                *state = ByHand { tactic: next, time_ms: 0 };
            }
        });
    }
    let mut app = super::app();
    app.insert_resource(Target([3.0, -7.0])).add_systems(Update, update);
    app.world_mut()
        .spawn_batch(units(count).map(|(unit, tactic)| (unit, ByHand { tactic, time_ms: 0 })));
    Contender::new(app, count, checksum)
}
