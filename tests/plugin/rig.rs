//! The test rig. The `testing` example has its ordinary uses.

use bevy_app::{App, FixedUpdate, Last};
use bevy_detent::{TestRig, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

use crate::{
    game::{Game, Notes},
    npc::*,
};

#[test]
fn it_starts_with_no_update_and_advances_by_exactly_the_time_given() {
    let mut npc = TestRig::new(&FLAT, Trace::default()).with_frame_ms(400);
    assert_eq!(npc.recording(), ["0 ms  start in Idle"]);
    npc.advance_ms(1000).advance_frames(1);
    assert_eq!(npc.time_in_state_ms(), 1400);
    let calls = &npc.get::<Trace>().unwrap().calls;
    assert_eq!(
        calls[..],
        ["enter Idle", "update Idle", "update Idle", "update Idle", "update Idle"]
    );
}

#[test]
fn it_takes_any_machine_and_the_users_own_plugin() {
    let mut npc = TestRig::with_setup(chart().starting_in(Attack), Trace::default(), |app| {
        app.add_plugins(plugin().in_schedule(FixedUpdate))
            .insert_resource(Time::<Fixed>::from_hz(10.0));
    });
    assert_eq!(npc.advance_ms(499).time_in_state_ms(), 400);
    assert!(npc.advance_ms(1).is_in(Chase));
    assert!(!npc.send(Resume));
    assert_eq!(npc.transitions(), ["Attack", "Chase"]);
}

#[test]
#[should_panic(expected = "Npc machine refused: unknown state `Rnu`")]
fn a_refusal_is_a_panic() {
    TestRig::new(&FLAT, Trace::default()).request("Rnu");
}

#[test]
#[should_panic(expected = "every component of its `Data`")]
fn a_missing_component_is_a_panic() {
    TestRig::new(&FLAT, ());
}

#[test]
fn it_and_an_app_with_the_default_plugin_have_tasks_scopes_observers_and_messages_alike() {
    #[derive(Component)]
    struct Spinner;
    states! { enum Level { Loading, Playing } }
    events! { enum News { Loaded } }
    impl Fsm for Level {
        type Data = Ecs;
        type Event = News;
    }
    fn load(_: &mut Me<Level>, ctx: &mut Ctx<Level>) {
        ctx.spawn_scoped(Spinner);
        ctx.spawn_task(async { News::Loaded });
    }
    table! { static LEVEL: Table<Level> { Loading { enter load; on Loaded => Playing; } Playing {} } }

    let notes = Notes::default();
    let listen = |app: &mut App| {
        let [exits, enters, scopes, messages] = [(); 4].map(|()| notes.clone());
        app.add_observer(move |it: On<StateExited<Level>>| exits.add(format!("exit {}", it.state)))
            .add_observer(move |it: On<StateEntered<Level>>| {
                enters.add(format!("enter {}", it.state));
            })
            .add_observer(move |_: On<Despawn<Spinner>>| scopes.add("spinner gone"))
            .add_systems(Last, move |mut moves: MessageReader<Transitioned<Level>>| {
                moves
                    .read()
                    .filter(|it| it.from.is_some())
                    .for_each(|it| messages.add(format!("message {:?}", it.to)));
            });
    };
    let expected =
        "enter Loading, exit Loading, spinner gone, enter Playing, message Some(Playing)";

    let mut rig = TestRig::with_setup(&LEVEL, (), listen);
    crate::tasks::wait(|| rig.advance_frames(1).is_in(Level::Playing));
    assert_eq!(notes.take(), expected);

    let mut game = Game::new(FsmPlugin::<Level>::default());
    listen(&mut game);
    let level = game.spawn(StateMachine::new(&LEVEL));
    crate::tasks::wait(|| {
        game.frame();
        game.machine::<Level>(level).is_in(Level::Playing)
    });
    assert_eq!(notes.take(), expected);
}

#[cfg(feature = "bevy_asset")]
#[test]
#[should_panic(expected = "with_chart_components")]
fn a_chart_whose_components_would_be_missing_is_a_panic() {
    #[derive(Component, Clone)]
    struct Rooted;
    let registry = bevy_detent::file::Registry::<Npc>::new().component("Rooted", Rooted);
    let chart =
        registry.load("rooted.fsm.ron", br#"(states: [(name: Idle, components: ["Rooted"])])"#);
    TestRig::new(chart.unwrap().table(), Trace::default());
}
