use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::{prelude::*, system::RunSystemOnce};

use crate::{allocations, alone, crowd::*, live_bytes};

const UNITS: usize = 4000;
const FRAMES: usize = 10;

/// How much of what a test is about has happened.
#[derive(Resource, Default)]
struct Count(usize);

table! {
    static FLAT: Table<Unit> {
        Walk { update |_, ctx| drop(ctx.request(Unit::Work)); }
        Work { update |_, ctx| drop(ctx.defer(Unit::Walk)); }
    }
    static NESTED: Table<Unit> {
        Rest { after 16 ms => Busy; }
        Busy {
            initial Walk;
            after 32 ms => Rest;
            Walk { after 16 ms => Work; }
            Work {}
        }
    }
    static COMMANDING: Table<Unit> {
        Walk { enter count; after 16 ms => Work; }
        Work { enter count; after 16 ms => Walk; }
    }
    static PASSIVE: Table<Unit> {
        Walk { on Go => Work; }
        Work { on Go => Walk; }
    }
}

fn count(_: &mut Me<Unit>, ctx: &mut Ctx<Unit>) {
    ctx.commands().queue(|world: &mut World| world.resource_mut::<Count>().0 += 1);
}

fn count_messages(mut messages: MessageReader<Transitioned<Unit>>, mut count: ResMut<Count>) {
    count.0 += messages.read().count();
}

fn crowd_of(unit: impl Bundle + Clone, plugin: FsmPlugin<Unit>) -> Crowd {
    let mut crowd = Crowd::new(plugin);
    crowd.app.init_resource::<Count>();
    (0..UNITS).for_each(|_| _ = crowd.app.world_mut().spawn(unit.clone()));
    crowd
}

/// Bevy's schedules and threads allocate a little on every frame, whatever the size of the crowd.
const FEW: usize = UNITS / 20;

/// The allocations of each frame, once it has warmed up. Each unit adds to the count on every frame.
fn measure(mut crowd: Crowd) -> [usize; FRAMES] {
    (0..FRAMES).for_each(|_| crowd.app.update());
    crowd.app.world_mut().resource_mut::<Count>().0 = 0;
    let frames = [(); FRAMES].map(|()| {
        let before = allocations();
        crowd.app.update();
        allocations() - before
    });
    assert!(crowd.app.world().resource::<Count>().0 >= UNITS * FRAMES);
    frames
}

#[track_caller]
fn assert_steady(crowd: Crowd) {
    let frames = measure(crowd);
    assert!(frames.iter().sum::<usize>() < FEW * FRAMES, "{frames:?}");
}

#[test]
fn transitions_and_their_messages_allocate_nothing() {
    let _alone = alone();
    let named =
        StateMachine::<Unit>::named("unit").with_fn("Spin", |_, ctx| drop(ctx.request("Spin")));
    for machine in [StateMachine::new(&FLAT), StateMachine::new(&NESTED), named] {
        let mut crowd = crowd_of(machine, FsmPlugin::default());
        crowd.app.add_systems(Update, count_messages.after(FsmSystems::Update));
        assert_steady(crowd);
    }
}

#[test]
fn callbacks_commands_allocate_nothing() {
    let _alone = alone();
    assert_steady(crowd_of(StateMachine::new(&COMMANDING), FsmPlugin::default().serial()));

    // A thread's buffers still grow on a frame in which it takes a larger share than ever before.
    let frames = measure(crowd_of(StateMachine::new(&COMMANDING), FsmPlugin::default()));
    assert!(frames.iter().filter(|&&frame| frame < FEW).count() >= FRAMES / 2, "{frames:?}");
}

#[test]
fn events_and_state_components_allocate_nothing() {
    let _alone = alone();
    let plugin = FsmPlugin::default().with_state_component(Unit::Work, Working);
    let mut crowd = crowd_of(StateMachine::new(&NESTED), plugin);
    crowd.app.add_observer(|_: On<StateEntered<Unit>>, mut count: ResMut<Count>| count.0 += 1);
    assert_steady(crowd);
}

/// With no state component: Bevy allocates to remove any component from an entity that has an
/// observed one, and the plugin observes `RecordTransitions`.
#[test]
fn the_recorder_allocates_nothing() {
    let _alone = alone();
    let unit = (StateMachine::new(&NESTED), RecordTransitions::last(4));
    let mut crowd = crowd_of(unit, FsmPlugin::default());
    crowd.app.add_systems(Update, count_messages.after(FsmSystems::Update));
    assert_steady(crowd);
}

#[test]
fn requests_by_every_route_allocate_nothing() {
    fn ask(units: Query<Entity, With<Name>>, mut machines: Machines<Unit>, mut commands: Commands) {
        for unit in &units {
            machines.restart(unit).unwrap();
            commands.entity(unit).request(Unit::Work);
        }
    }
    fn post(mut machines: Query<&mut StateMachine<Unit>>) {
        machines.iter_mut().for_each(|mut machine| machine.post(Order::Go));
    }
    let _alone = alone();
    let plugin = FsmPlugin::default().with_state_component(Unit::Work, Working);
    let mut crowd = crowd_of((StateMachine::new(&PASSIVE), Name::new("unit")), plugin);
    crowd.app.add_systems(Update, (ask, post, count_messages).chain().before(FsmSystems::Prepare));
    assert_steady(crowd);
}

#[test]
fn an_event_that_no_rule_takes_allocates_nothing() {
    fn broadcast(
        units: Query<Entity, With<Name>>,
        mut machines: Machines<Unit>,
        mut count: ResMut<Count>,
    ) {
        count.0 += units.iter().filter(|&unit| machines.send(unit, Order::Go) == Ok(false)).count();
    }
    let _alone = alone();
    let mut crowd = crowd_of((StateMachine::new(&NESTED), Name::new("unit")), FsmPlugin::default());
    crowd.app.add_systems(Update, broadcast.before(FsmSystems::Update));
    assert_steady(crowd);
}

#[test]
fn memory_does_not_grow_when_the_same_charts_are_loaded_and_dropped() {
    let _alone = alone();
    for with_machine in [false, true] {
        let mut crowd = Crowd::new(FsmPlugin::default());
        let mut cycles = |count| {
            for form in 0..count {
                let chart = crowd.load(form);
                if with_machine {
                    let unit = crowd.app.world_mut().spawn(StateMachine::from_chart(chart)).id();
                    crowd.app.update();
                    assert!(
                        crowd.app.world().get::<StateMachine<Unit>>(unit).unwrap().is_running()
                    );
                    crowd.app.world_mut().despawn(unit);
                } else {
                    drop(chart);
                }
                // The plugin lets go of it, and then Bevy does.
                (0..3).for_each(|_| crowd.app.update());
            }
            live_bytes()
        };
        let (warm, after) = (cycles(60), cycles(120));
        println!("{warm} bytes, then {after}");
        // Far less for each load than one table takes.
        assert!(after < warm + 120 * 200);
    }
}

#[test]
fn a_thousand_reloads_under_a_crowd_leave_memory_level() {
    let _alone = alone();
    let mut crowd = Crowd::new(FsmPlugin::default().with_state_component(Unit::Work, Working));
    let chart = crowd.load(0);
    let machine = StateMachine::from_chart(chart);
    crowd.app.world_mut().spawn_batch(vec![machine.clone(); 20]);
    crowd.app.world_mut().spawn((machine, RecordTransitions::last(8)));
    let mut reload = |forms: std::ops::Range<usize>| {
        forms.for_each(|form| drop(crowd.load(form)));
        live_bytes()
    };
    let (warm, after) = (reload(1..200), reload(200..1200));
    // One table takes several thousand.
    assert!(after < warm + 40_000, "{warm} bytes, then {after}");
}

#[test]
fn the_buffers_of_a_burst_are_freed() {
    let _alone = alone();
    let mut crowd = Crowd::new(FsmPlugin::default());
    let unit = crowd.app.world_mut().spawn(StateMachine::new(&PASSIVE)).id();
    crowd.app.update();
    let before = live_bytes();
    let burst = move |mut machines: Machines<Unit>| {
        (0..100_000).for_each(|_| _ = machines.send(unit, Order::Go));
    };
    crowd.app.world_mut().run_system_once(burst).unwrap();
    assert!(live_bytes() > before + 1_000_000);
    (0..300).for_each(|_| crowd.app.update());
    // Bevy keeps the room that the messages took.
    let messages = 100_000 * (size_of::<Transitioned<Unit>>() + size_of::<usize>());
    assert!(live_bytes() < before + messages + 100_000, "{before} bytes, then {}", live_bytes());
}
