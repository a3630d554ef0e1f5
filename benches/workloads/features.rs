//! The crowd workload in each way that real games use a machine.

use std::{collections::HashSet, hint::black_box, ptr};

use bevy_app::Update;
use bevy_detent::{file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{
    Contender,
    crowd::{self, Moves, RING, Ring, count_enter, count_exit, with_machine},
};

fn plugin() -> FsmPlugin<Ring> {
    super::plugin(false)
}

/// Every contender writes messages. This one also reads them.
pub fn messages(count: usize, base: u32) -> Contender {
    with_reader(plain(count, base))
}

/// The same for the chart from a file.
pub fn chart_messages(count: usize, base: u32) -> Contender {
    with_reader(loaded_chart(count, base))
}

fn with_reader(mut contender: Contender) -> Contender {
    let read = |mut messages: MessageReader<Transitioned<Ring>>| {
        black_box(messages.read().filter(|message| message.to.is_some()).count());
    };
    contender.app.add_systems(Update, read.after(FsmSystems::Update));
    contender
}

pub fn observers(count: usize, base: u32) -> Contender {
    let mut contender = with_machine(count, base, plugin(), &StateMachine::new(&RING));
    contender.app.add_observer(|entered: On<StateEntered<Ring>>| _ = black_box(entered.entity));
    contender.app.add_observer(|exited: On<StateExited<Ring>>| _ = black_box(exited.entity));
    contender
}

/// A marker for each of the four states, stored in tables.
pub fn state_components(count: usize, base: u32) -> Contender {
    #[derive(Component, Clone)]
    struct In<const STATE: u8>;
    with_markers(count, base, (In::<0>, In::<1>, In::<2>, In::<3>))
}

/// The same, stored in sparse sets.
pub fn sparse_state_components(count: usize, base: u32) -> Contender {
    #[derive(Component, Clone)]
    #[component(storage = "SparseSet")]
    struct In<const STATE: u8>;
    with_markers(count, base, (In::<0>, In::<1>, In::<2>, In::<3>))
}

trait Marker: Component + Clone {}
impl<C: Component + Clone> Marker for C {}

fn with_markers(
    count: usize,
    base: u32,
    markers: (impl Marker, impl Marker, impl Marker, impl Marker),
) -> Contender {
    let plugin = plugin()
        .with_state_component(Ring::Idle, markers.0)
        .with_state_component(Ring::Chase, markers.1)
        .with_state_component(Ring::Attack, markers.2)
        .with_state_component(Ring::Flee, markers.3);
    with_machine(count, base, plugin, &StateMachine::new(&RING))
}

fn stride<const X: i32>(enemy: &mut Me<Ring>, _: &mut Ctx<Ring>) {
    enemy.x += X;
}

fn period(enemy: &Me<Ring>, _: &Ctx<Ring>) -> u32 {
    enemy.period_ms
}

fn is_due(enemy: &Me<Ring>, ctx: &Ctx<Ring>) -> bool {
    ctx.time_in_state_ms() >= enemy.period_ms
}

table! {
    static RULES: Table<Ring> {
        Idle { enter count_enter; exit count_exit; after period => Chase; }
        Chase { enter count_enter; exit count_exit; update stride::<2>; after period => Attack; }
        Attack { enter count_enter; exit count_exit; update stride::<1>; after period => Flee; }
        Flee { enter count_enter; exit count_exit; update stride::<-3>; after period => Idle; }
    }

    static CHART: Table<Ring> {
        Alive {
            initial Calm;
            Calm {
                initial Idle;
                Idle { enter count_enter; exit count_exit; when is_due => Chase; }
                Flee { enter count_enter; exit count_exit; update stride::<-3>; when is_due => Idle; }
            }
            Hostile {
                initial Chase;
                Chase { enter count_enter; exit count_exit; update stride::<2>; when is_due => Attack; }
                Attack { enter count_enter; exit count_exit; update stride::<1>; when is_due => Flee; }
            }
        }
    }
}

fn is_lost(enemy: &Me<Ring>, _: &Ctx<Ring>) -> bool {
    enemy.x == i32::MIN
}

table! {
    /// The same ring, with three more questions on the way to each transition.
    static CHOICES: Table<Ring> {
        Idle { enter count_enter; exit count_exit; when !is_lost && is_due => choose { when is_lost => Flee; else => Chase; } }
        Chase { enter count_enter; exit count_exit; update stride::<2>; when !is_lost && is_due => choose { when is_lost => Idle; else => Attack; } }
        Attack { enter count_enter; exit count_exit; update stride::<1>; when (is_lost || is_due) && !in(Idle) => Flee; }
        Flee { enter count_enter; exit count_exit; update stride::<-3>; when !is_lost && is_due => choose { when !is_lost => Idle; else => Chase; } }
    }
}

pub fn choices(count: usize, base: u32) -> Contender {
    with_machine(count, base, plugin(), &StateMachine::new(&CHOICES))
}

pub fn rules(count: usize, base: u32) -> Contender {
    with_machine(count, base, plugin(), &StateMachine::new(&RULES))
}

pub fn chart(count: usize, base: u32) -> Contender {
    with_machine(count, base, plugin(), &StateMachine::new(&CHART))
}

/// The same chart from a file. A machine from an asset holds just this table once it has loaded.
pub fn loaded_chart(count: usize, base: u32) -> Contender {
    loaded_charts(count, base, 1)
}

/// Neighbouring entities run different tables, as in a game with many kinds of enemy.
pub fn many_charts(count: usize, base: u32) -> Contender {
    loaded_charts(count, base, 100)
}

fn loaded_charts(count: usize, base: u32, charts: usize) -> Contender {
    let registry = Registry::<Ring>::new()
        .callback("count_enter", count_enter)
        .callback("count_exit", count_exit)
        .callback("chase", stride::<2>)
        .callback("attack", stride::<1>)
        .callback("flee", stride::<-3>)
        .guard("is_due", is_due);
    let file = include_bytes!("ring.fsm.ron");
    let load = |index| registry.load(&format!("ring{index}.fsm.ron"), file).unwrap().table();
    let tables: Vec<_> = (0..charts).map(load).collect();
    let distinct: HashSet<_> = tables.iter().map(|table| ptr::from_ref(&**table)).collect();
    assert_eq!(distinct.len(), charts, "each path must give a table of its own");

    let mut app = super::app();
    app.add_plugins(plugin());
    let machines: Vec<_> = tables.into_iter().map(StateMachine::new).collect();
    let enemies = crowd::enemies(count, base, 0).zip(machines.iter().cycle().cloned());
    app.world_mut().spawn_batch(enemies);
    Contender::new(app, count, crowd::checksum)
}

pub fn named(count: usize, base: u32) -> Contender {
    #[derive(Clone)]
    struct Walk(i32, &'static str);

    impl NamedState<Ring> for Walk {
        fn enter(&mut self, enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
            count_enter(enemy, ctx);
        }

        fn update(&mut self, enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
            enemy.x += self.0;
            if is_due(enemy, ctx) {
                ctx.request(self.1);
            }
        }

        fn exit(&mut self, enemy: &mut Me<Ring>, ctx: &mut Ctx<Ring>) {
            count_exit(enemy, ctx);
        }
    }

    let machine = StateMachine::named("ring")
        .with("Idle", Walk(0, "Chase"))
        .with("Chase", Walk(2, "Attack"))
        .with("Attack", Walk(1, "Flee"))
        .with("Flee", Walk(-3, "Idle"));
    with_machine(count, base, plugin(), &machine)
}

pub fn plain(count: usize, base: u32) -> Contender {
    crowd::detent(count, base, false)
}

states! { enum InTurn { Idle, Chase, Attack, Flee } }

impl Fsm for InTurn {
    type Data = EcsMut<&'static mut crowd::Enemy, ResMut<'static, Moves>>;
    type Event = ();
}

/// Writes the ring for a type whose machines are updated one at a time.
macro_rules! in_turn {
    ($($state:ident $stride:literal => $next:ident,)+) => {
        table! {
            static IN_TURN: Table<InTurn> {$(
                $state {
                    enter |enemy, _| enemy.entered += 1;
                    exit |enemy, ctx| {
                        enemy.exited += 1;
                        ctx.param.0 += 1;
                    };
                    update |enemy, ctx| {
                        enemy.x += $stride;
                        if ctx.time_in_state_ms() >= enemy.period_ms {
                            ctx.request(InTurn::$next);
                        }
                    };
                }
            )+}
        }
    };
}
in_turn!(Idle 0 => Chase, Chase 2 => Attack, Attack 1 => Flee, Flee -3 => Idle,);

/// Counts the transitions in a resource.
pub fn writing(count: usize, base: u32) -> Contender {
    let mut app = super::app();
    app.init_resource::<Moves>().add_plugins(super::plugin::<InTurn>(false));
    let enemies = crowd::enemies(count, base, 0);
    app.world_mut().spawn_batch(enemies.map(|enemy| (enemy, StateMachine::new(&IN_TURN))));
    Contender::new(app, count, Moves::checksum)
}

states! { enum Driven { Idle, Chase, Attack, Flee } }
events! { enum Alarm { Due } }

impl Fsm for Driven {
    type Data = Ecs<&'static mut crowd::Enemy>;
    type Event = Alarm;
}

/// Writes the ring for a type whose machines move only when they are sent an event.
macro_rules! driven {
    ($($state:ident $stride:literal => $next:ident,)+) => {
        table! {
            static DRIVEN: Table<Driven> {$(
                $state {
                    enter |enemy, _| enemy.entered += 1;
                    exit |enemy, _| enemy.exited += 1;
                    update |enemy, _| enemy.x += $stride;
                    on Due => $next;
                }
            )+}
        }
    };
}
driven!(Idle 0 => Chase, Chase 2 => Attack, Attack 1 => Flee, Flee -3 => Idle,);

/// A system keeps the time, and sends each transition's event through `Machines`.
pub fn sends(count: usize, base: u32) -> Contender {
    #[derive(Component)]
    struct Clock {
        time_ms: u32,
        period_ms: u32,
    }

    fn send(time: Res<Time>, mut clocks: Query<(Entity, &mut Clock)>, mut all: Machines<Driven>) {
        let dt_ms = time.delta().as_millis() as u32;
        clocks.iter_mut().for_each(|(entity, mut clock)| {
            clock.time_ms += dt_ms;
            if clock.time_ms >= clock.period_ms {
                clock.time_ms = 0;
                all.send(entity, Alarm::Due).unwrap();
            }
        });
    }

    let mut app = super::app();
    app.add_plugins(super::plugin::<Driven>(false))
        .add_systems(Update, send.after(FsmSystems::Update));
    app.world_mut().spawn_batch(crowd::enemies(count, base, 0).map(|enemy| {
        (Clock { time_ms: 0, period_ms: enemy.period_ms }, enemy, StateMachine::new(&DRIVEN))
    }));
    Contender::new(app, count, crowd::checksum)
}
