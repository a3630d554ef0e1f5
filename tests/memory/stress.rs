//! Everything at once. `STRESS=1000000` sets the number of entities, and makes the run longer.

use std::time::Instant;

use bevy_asset::Handle;
use bevy_detent::{Chart, prelude::*};
use bevy_ecs::prelude::*;
use fastrand::Rng;

use crate::{alone, crowd::*, live_bytes};

#[derive(Component)]
struct Tool;

#[derive(Resource, Default)]
struct Entries(usize);

table! {
    static FLAT: Table<Unit> {
        Rest { on Go => Walk; after 5000 ms => Walk; }
        Walk { update arrive; }
        Work { enter take_tool; after 1000 ms => Rest; }
    }
    static NESTED: Table<Unit> {
        Rest { on Go => Busy; after 4000 ms => Busy; }
        Busy {
            initial Walk;
            history shallow;
            after 6000 ms => Rest;
            Walk { after 3000 ms => Work; }
            Work { enter take_tool; after 1000 ms => Walk; }
        }
    }
}

fn arrive(_: &mut Me<Unit>, ctx: &mut Ctx<Unit>) {
    if ctx.time_in_state_ms() > 3000 {
        ctx.request(Unit::Work);
    }
}

fn take_tool(_: &mut Me<Unit>, ctx: &mut Ctx<Unit>) {
    ctx.spawn_scoped(Tool);
}

fn named() -> StateMachine<Unit> {
    let machine = StateMachine::<Unit>::named("unit").with_fn(Unit::Rest, |_, _| {});
    machine.with_fn(Unit::Walk, arrive).with_fn(Unit::Work, |_, _| {})
}

const STATES: [Unit; 3] = [Unit::Rest, Unit::Walk, Unit::Work];

/// A new machine for a place in the crowd. The kind goes by the place, so the mix stays the same.
fn machine(place: usize, chart: &Handle<Chart<Unit>>, rng: &mut Rng) -> StateMachine<Unit> {
    let machine = match place % 20 {
        0 => named(),
        1..=2 => StateMachine::from_chart(chart.clone()),
        3..=6 => StateMachine::new(&NESTED),
        _ => StateMachine::new(&FLAT),
    };
    machine.starting_in(STATES[rng.usize(..STATES.len())])
}

fn meddle(world: &mut World, unit: &mut Entity, new: StateMachine<Unit>, rng: &mut Rng) {
    let state = STATES[rng.usize(..STATES.len())];
    let mut entity = world.entity_mut(*unit);
    let mut machine = entity.get_mut::<StateMachine<Unit>>().unwrap();
    match rng.u8(..6) {
        0 | 1 => {
            entity.despawn();
            *unit = world.spawn(new).id();
        }
        2 => _ = entity.request(state),
        3 => _ = entity.send::<Unit>(Order::Go),
        4 => machine.defer(state).unwrap(),
        _ => {
            let save = machine.save();
            entity.insert(StateMachine::<Unit>::from_save(save));
        }
    }
}

/// Every machine runs, and has exactly what is bound to its state.
fn assert_in_line(world: &mut World, units: &[Entity]) {
    let mut tools = 0;
    for (place, &unit) in units.iter().enumerate() {
        let machine = world.get::<StateMachine<Unit>>(unit).unwrap();
        assert!(machine.is_running(), "{machine:?}");
        assert_eq!(world.get::<Working>(unit).is_some(), machine.is_in(Unit::Work), "{machine:?}");
        tools += usize::from(place % 20 >= 3 && machine.is_in(Unit::Work));
    }
    assert_eq!(world.query::<&Tool>().iter(world).count(), tools);
}

#[test]
fn memory_stays_flat_through_spawns_despawns_requests_reloads_and_saves() {
    let _alone = alone();
    let size = std::env::var("STRESS").ok().map(|size| size.parse().expect("STRESS is a number"));
    let (size, frames) = size.map_or((2000, 80), |size| (size, 200));

    let plugin = FsmPlugin::default();
    let plugin = plugin.with_table(&FLAT).with_table(&NESTED).with_template(named());
    let mut crowd = Crowd::new(plugin.with_state_component(Unit::Work, Working));
    crowd.app.init_resource::<Entries>();
    crowd.app.add_observer(|_: On<StateEntered<Unit>>, mut all: ResMut<Entries>| all.0 += 1);
    let chart = crowd.load(0);
    let rng = &mut Rng::with_seed(9);
    let spawn = |place| crowd.app.world_mut().spawn(machine(place, &chart, rng)).id();
    let mut units: Vec<_> = (0..size).map(spawn).collect();

    let (began, mut live) = (Instant::now(), Vec::with_capacity(10));
    for round in 1..=10 {
        for _ in 0..frames {
            for _ in 0..(size / 1000).max(10) {
                let place = rng.usize(..size);
                meddle(crowd.app.world_mut(), &mut units[place], machine(place, &chart, rng), rng);
            }
            crowd.app.update();
        }
        crowd.load(round);
        assert_in_line(crowd.app.world_mut(), &units);
        live.push(live_bytes());
        println!("round {round}: {} bytes live, {:.1?}", live[round - 1], began.elapsed());
    }

    let (entries, took) = (crowd.app.world().resource::<Entries>().0, began.elapsed());
    println!("{size} entities, {} frames, {entries} states entered, {took:.1?}", frames * 10);
    assert!(entries > 3 * size);
    let warm = live[..5].iter().max().unwrap();
    assert!(live[9] <= warm + warm / 50, "memory grew by more than 2% in the second half");
}
