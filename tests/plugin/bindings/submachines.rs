//! A submachine runs exactly while its state is active.

use bevy_detent::{ErrorKind, prelude::*};
use bevy_ecs::prelude::*;

use crate::{bindings::soldier::*, game::Game, logs};

#[test]
fn a_submachine_whose_data_is_a_state_component_starts_and_stops_in_any_order_of_declaration() {
    let outers: [fn() -> FsmPlugin<Mv>; 2] = [
        || mv().with_submachine::<Gun>(Armed).with_state_component(Armed, Holster),
        || mv().with_state_component(Armed, Holster).with_submachine::<Gun>(Armed),
    ];
    for mut game in
        outers.iter().flat_map(|it| [Game::new((it(), gun())), Game::new((gun(), it()))])
    {
        let soldier =
            game.spawn((StateMachine::new(&TIMED), StateMachine::new(&GUN), Diary::default()));
        game.frame();
        game.steps(4, 1000);
        let visit = "-Walk +Armed +Ready -Armed +Walk -Ready";
        assert_eq!(game.soldier_calls(soldier), format!("+Walk {visit} {visit}"));
    }
    logs::assert_none();
}

#[test]
fn a_submachine_starts_as_soon_as_its_data_is_there() {
    let (mut game, soldier) = Game::with_soldier(mv());
    game.entity(soldier).remove::<Holster>().request(Armed);
    game.frame();
    assert_eq!(game.state_name::<Gun>(soldier), None);
    game.entity(soldier).insert(Holster);
    game.frame();
    assert_eq!(game.soldier_calls(soldier), "-Walk +Armed +Ready");
}

states! { enum Scope { Seek, Lock } }

#[derive(Component)]
struct Target;

impl Fsm for Scope {
    type Data = Ecs<&'static mut Diary, Single<'static, 'static, &'static Target>>;
    type Event = ();
}

table! {
    static SCOPE: Table<Scope> {
        Seek {
            update |diary, _| diary.calls.push("seek".into());
            exit |diary, _| diary.calls.push("-Seek".into());
        }
        Lock { enter |diary, _| diary.calls.push("+Lock".into()); }
    }
}

#[test]
fn a_submachine_that_could_not_exit_never_runs_outside_its_state_and_exits_as_soon_as_it_can() {
    let mut game = Game::new((mv().with_submachine::<Scope>(Armed), FsmPlugin::<Scope>::default()));
    let target = game.spawn(Target);
    let machines = (StateMachine::new(&MV).starting_in(Armed), StateMachine::new(&SCOPE));
    let soldier = game.spawn((machines, Diary::default()));
    game.steps(2, 0);
    game.soldier_calls(soldier);

    game.entity(target).despawn();
    game.entity(soldier).request(Walk);
    game.frame();
    assert_eq!(game.soldier_calls(soldier), "-Armed +Walk");
    game.spawn(Target);
    let refused = game.now(|scopes| scopes.request(soldier, Scope::Lock));
    game.steps(3, 10);
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Waiting);
    assert_eq!((&*game.soldier_calls(soldier), game.state_name::<Scope>(soldier)), ("-Seek", None));
}

#[test]
fn a_submachine_that_is_loaded_or_assigned_outside_its_state_waits_for_it() {
    let changes: [fn(&mut StateMachine<Gun>, &StateMachine<Gun>); 5] = [
        |gun, firing| gun.load(&firing.save()).unwrap(),
        |gun, firing| gun.restore(&firing.snapshot()).unwrap(),
        |gun, firing| *gun = firing.clone(),
        |gun, firing| *gun = StateMachine::from_save(firing.save()),
        |gun, _| *gun = StateMachine::new(&GUN),
    ];
    for change in changes {
        let (mut game, soldier) = Game::with_soldier(mv());
        game.entity(soldier).request(Armed).request(Fire);
        let firing = game.machine::<Gun>(soldier).clone();
        game.entity(soldier).request(Walk);
        game.soldier_calls(soldier);

        change(&mut game.machine_mut(soldier), &firing);
        game.steps(3, 10);
        assert_eq!((&*game.soldier_calls(soldier), game.state_name::<Gun>(soldier)), ("", None));
        game.entity(soldier).request(Armed);
        assert_eq!(game.soldier_calls(soldier), "-Walk +Armed +Ready");
    }
}

#[test]
fn a_pause_reaches_submachines_and_speed_does_not() {
    let (mut game, soldier) = Game::with_soldier(mv());
    let clocks = |game: &Game| {
        (
            game.machine::<Mv>(soldier).time_in_state_ms(),
            game.machine::<Gun>(soldier).time_in_state_ms(),
        )
    };
    game.entity(soldier).request(Armed);
    game.machine_mut::<Mv>(soldier).set_speed(2.0);
    game.step(100);
    assert_eq!(clocks(&game), (200, 100));
    game.machine_mut::<Mv>(soldier).pause();
    game.steps(3, 100);
    assert_eq!(clocks(&game), (200, 100));
    game.machine_mut::<Mv>(soldier).unpause();
    game.step(100);
    assert_eq!(clocks(&game), (400, 200));
}

#[test]
fn every_visit_starts_a_submachine_in_the_state_that_it_was_given() {
    let (mut game, soldier) = Game::with_soldier(mv());
    game.entity(soldier).insert(StateMachine::new(&GUN).starting_in(Fire));
    for _ in 0..3 {
        game.entity(soldier).request(Armed);
        assert_eq!(game.state_name(soldier), Some(Fire));
        game.entity(soldier).request(Ready).request(Walk);
    }
}

#[test]
fn a_submachine_that_is_restored_with_its_state_takes_a_request_at_once() {
    let requests: [fn(&mut Game, Entity); 2] = [
        |game, soldier| _ = game.entity(soldier).request(Fire),
        |game, soldier| game.now(|guns| guns.request(soldier, Fire)).unwrap(),
    ];
    for request in requests {
        let (mut game, soldier) = Game::with_soldier(mv());
        game.entity(soldier).request(Armed);
        let (armed, ready) =
            (game.machine::<Mv>(soldier).snapshot(), game.machine::<Gun>(soldier).snapshot());
        game.entity(soldier).request(Walk);
        game.soldier_calls(soldier);

        game.machine_mut::<Mv>(soldier).restore(&armed).unwrap();
        game.machine_mut::<Gun>(soldier).restore(&ready).unwrap();
        request(&mut game, soldier);
        game.frame();
        assert_eq!(
            (&*game.soldier_calls(soldier), game.state_name(soldier)),
            ("-Ready +Fire", Some(Fire))
        );
    }
    logs::assert_none();
}

#[test]
fn both_machines_replaced_during_a_transition_keep_none_of_its_scoped_entities() {
    let (mut game, soldier) = Game::with_soldier(mv());
    game.on_soldier(soldier, "+Armed", |ctx| _ = ctx.spawn_scoped(Glow));
    type Both = (&'static mut StateMachine<Mv>, &'static mut StateMachine<Gun>);
    game.add_observer(|_: On<StateExited<Mv>>, both: Single<Both>| {
        let (mut outer, mut inner) = both.into_inner();
        *outer = StateMachine::new(&MV).starting_in(Armed);
        *inner = StateMachine::new(&GUN);
    });
    game.add_observer(move |_: On<StateEntered<Mv>>, mut machines: Machines<Mv>| {
        machines.request(soldier, Armed).unwrap();
    });
    game.commands(|commands| _ = commands.entity(soldier).request(Armed));
    game.frame();
    assert_eq!((game.state_name(soldier), game.all::<Glow>().len()), (Some(Armed), 1));
}
