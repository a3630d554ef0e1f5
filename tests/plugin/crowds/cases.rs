//! The cases, for the kind of data that the module around them gives.

use std::time::Duration;

use bevy_detent::{Snapshot, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};

/// A hash of the calls that the entity has had, which also decides what its callbacks do.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Trail(u64);

states! { enum Prop { Group, Inner, A, B, C, Side, Aside, Absent } }
events! { enum Nudge { Poke } }

impl Fsm for Prop {
    type Data = super::Data<&'static mut Trail>;
    type Event = Nudge;
}

fn mark(trail: &mut Me<Prop>, ctx: &mut Ctx<Prop>) {
    let active: Vec<_> = ctx.active().collect();
    let seen = (ctx.state(), ctx.cause(), ctx.previous(), ctx.time_in_state_ms(), ctx.dt_ms());
    let text =
        format!("{seen:?} {active:?} {:?} {} {:?}", ctx.event(), ctx.stack_depth(), ctx.delta());
    trail.0 = text
        .bytes()
        .fold(trail.0, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
}

fn act(trail: &mut Me<Prop>, ctx: &mut Ctx<Prop>) {
    mark(trail, ctx);
    let entity = ctx.entity();
    match (trail.0 >> 32) % 40 {
        0 => _ = ctx.request(Prop::A),
        1 => _ = ctx.request(Prop::B),
        2 => _ = ctx.defer(Prop::C),
        3 => _ = ctx.restart(),
        4 => _ = ctx.send(Nudge::Poke),
        5 => _ = ctx.push(Prop::Aside),
        6 => _ = ctx.request(Prop::Absent),
        7 => _ = ctx.commands().entity(entity).request(Prop::C),
        _ => {}
    }
}

fn by_chance(trail: &Me<Prop>, ctx: &Ctx<Prop>) -> bool {
    (trail.0 >> 40).wrapping_add(ctx.time_in_state_ms().into()).is_multiple_of(7)
}

fn patience(trail: &Me<Prop>, _: &Ctx<Prop>) -> u32 {
    (trail.0 >> 48) as u32 % 900
}

table! {
    static PLAIN: Table<Prop> {
        A { enter mark; update act; exit mark; }
        B { enter mark; update act; }
        C { update act; }
    }

    static RULES: Table<Prop> {
        any { after 700 ms => A; }
        C { enter mark; after patience => B, carry; on Poke => A; }
        B { update act; when by_chance => C; on Poke => B, reenter; }
        A { exit mark; after 300 ms when by_chance => C; }
    }

    static CHART: Table<Prop> {
        stack 2;
        Group {
            initial Inner; history deep; update act; after 1100 ms => Aside, carry;
            Inner {
                initial A; enter mark; after 400 ms when by_chance => C;
                A { update act; exit mark; when by_chance => B; }
                B { enter mark; after patience => A; on Poke => C; }
            }
            C { enter mark; after 250 ms => Inner; }
        }
        Aside { enter mark; after 100 ms => pop; after 200 ms => Group; }
    }

    static REGIONS: Table<Prop> {
        Group {
            parallel;
            Inner {
                initial A;
                A { enter act; update act; exit mark; when by_chance do mark => B; }
                B { enter mark; after patience => A, carry; after 500 ms do mark => Aside; }
            }
            Side {
                initial C;
                C { enter mark; exit act; when by_chance for 100 ms => Aside; after 300 ms => Aside; }
                Aside { enter act; update mark; after patience => C; on Poke => B; }
            }
        }
    }

    static DORMANT: Table<Prop> {
        A { enter mark; after 1000 ms => B, carry; }
        B { exit mark; after 1500 ms => C; }
        C { enter act; after 1200 ms when by_chance => A; }
    }
}

#[derive(Clone)]
struct Actor;

impl NamedState<Prop> for Actor {
    fn enter(&mut self, trail: &mut Me<Prop>, ctx: &mut Ctx<Prop>) {
        mark(trail, ctx);
    }

    fn update(&mut self, trail: &mut Me<Prop>, ctx: &mut Ctx<Prop>) {
        if trail.0.is_multiple_of(50) {
            trail.0 ^= u64::from(ctx.random(0..1000));
        }
        act(trail, ctx);
    }

    fn exit(&mut self, trail: &mut Me<Prop>, ctx: &mut Ctx<Prop>) {
        mark(trail, ctx);
    }
}

type Outcome = (Vec<(Trail, Snapshot)>, Vec<String>);

fn play(count: u64, new: fn(u64) -> StateMachine<Prop>, recorded: bool) -> Outcome {
    let mut app = crate::game::app();
    app.add_plugins((TimePlugin, FsmPlugin::<Prop>::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)));
    let spawn = |world: &mut World, index, machine| {
        let mut entity = world.spawn((Trail(index), machine));
        if recorded {
            entity.insert(RecordTransitions::last(1));
        }
        entity.id()
    };
    let mut entities: Vec<Entity> =
        (0..count).map(|index| spawn(app.world_mut(), index, new(index))).collect();

    let mut transitions = Vec::new();
    for frame in 0..60 {
        // These start in a frame that takes time, and not all in the same state.
        for index in (0..12).map(|late| count + 12 * frame as u64 + late) {
            let machine = new(index).starting_in([Prop::A, Prop::B, Prop::C][index as usize % 3]);
            entities.push(spawn(app.world_mut(), index, machine));
        }
        let mut odd_one =
            app.world_mut().get_mut::<StateMachine<Prop>>(entities[1 + frame]).unwrap();
        match frame % 3 {
            0 => odd_one.defer(Prop::B).unwrap(),
            1 => odd_one.set_speed(2.0),
            _ => odd_one.pause(),
        }
        app.update();
        let mut messages = app.world_mut().resource_mut::<Messages<Transitioned<Prop>>>();
        transitions.extend(messages.drain().map(|it| format!("{frame} {it:?}")));
    }
    let end = |&entity: &Entity| {
        let entity = app.world().entity(entity);
        (*entity.get::<Trail>().unwrap(), entity.get::<StateMachine<Prop>>().unwrap().snapshot())
    };
    (entities.iter().map(end).collect(), transitions)
}

fn assert_same_as_one_by_one(count: u64, new: fn(u64) -> StateMachine<Prop>) {
    let (together, alone) = (play(count, new, false), play(count, new, true));
    assert!(alone.1.len() as u64 > 3 * count, "only {} transitions", alone.1.len());
    assert_eq!(together.0.iter().zip(&alone.0).find(|(a, b)| a != b), None);
    assert_eq!(together.1.iter().zip(&alone.1).find(|(a, b)| a != b), None);
    assert_eq!(together.1.len(), alone.1.len());
}

#[test]
fn a_crowd_of_one_flat_table_does_what_its_machines_do_alone() {
    assert_same_as_one_by_one(300, |_| StateMachine::new(&PLAIN));
}

#[test]
fn a_crowd_of_mixed_tables_does_what_its_machines_do_alone() {
    assert_same_as_one_by_one(600, |index| {
        StateMachine::new([&PLAIN, &RULES, &CHART, &DORMANT, &REGIONS][index as usize % 5])
    });
}

#[test]
fn a_dormant_crowd_with_a_few_busy_machines_does_what_they_do_alone() {
    assert_same_as_one_by_one(4200, |index| {
        StateMachine::new(if index % 1000 == 999 { &CHART } else { &DORMANT })
    });
}

#[test]
fn a_crowd_with_regions_does_what_its_machines_do_alone() {
    assert_same_as_one_by_one(300, |_| StateMachine::new(&REGIONS));
}

#[test]
fn a_crowd_of_named_machines_among_tables_does_what_they_do_alone() {
    assert_same_as_one_by_one(400, |index| {
        let states = [Prop::A, Prop::B, Prop::C, Prop::Aside].into_iter();
        let named = states.fold(StateMachine::named("actors"), |all, it| all.with(it, Actor));
        if index % 4 == 0 { StateMachine::new(&RULES) } else { named }
    });
}
