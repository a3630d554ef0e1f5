//! Callbacks that write resources and other entities.

use bevy_detent::{Replica, prelude::*};
use bevy_ecs::{
    entity_disabling::Disabled,
    error::{FallbackErrorHandler, ignore},
    prelude::*,
};

use crate::{game::Game, logs};

#[derive(Resource)]
struct Tokens(u32);

#[derive(Component)]
struct Health(u32);

#[derive(Component, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

#[derive(Component, Clone)]
struct Swinging;

states! { enum Enemy { Wait, Attack } }

impl Fsm for Enemy {
    type Data = EcsMut<(), (ResMut<'static, Tokens>, Query<'static, 'static, &'static mut Health>)>;
    type Event = ();
}

fn strike(_: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
    let (tokens, victims) = &mut ctx.param;
    tokens.0 -= 1;
    victims.iter_mut().for_each(|mut health| health.0 -= 10);
    ctx.spawn_scoped(Rank(99));
}

table! {
    static ENEMY: Table<Enemy> {
        Wait { after 100 ms when |_, ctx| ctx.param.0.0 > 0 => Attack; }
        Attack { enter strike; exit |_, ctx| ctx.param.0.0 += 1; after 100 ms => Wait; }
    }
}

fn fight(plugin: FsmPlugin<Enemy>, count: u32) -> (Game, Vec<Entity>, Entity) {
    let mut game = Game::new(plugin);
    game.insert_resource(Tokens(2));
    let hero = game.spawn(Health(100));
    let mut enemies: Vec<_> = (0..count).map(|_| game.spawn(StateMachine::new(&ENEMY))).collect();
    enemies.sort_by_key(|enemy| enemy.index_u32());
    for (rank, &enemy) in (0..).zip(enemies.iter().rev()) {
        game.entity(enemy).insert(Rank(rank));
    }
    game.frame();
    (game, enemies, hero)
}

fn attackers(game: &Game, enemies: &[Entity]) -> Vec<usize> {
    (0..enemies.len())
        .filter(|&at| game.machine::<Enemy>(enemies[at]).is_in(Enemy::Attack))
        .collect()
}

#[test]
fn with_two_tokens_exactly_two_attack_in_the_order_of_their_entities() {
    for count in [6, 3000] {
        let plugin = FsmPlugin::default().with_state_component(Enemy::Attack, Swinging);
        let (mut game, enemies, hero) = fight(plugin, count);
        game.step(100);
        assert_eq!(attackers(&game, &enemies), [0, 1]);
        assert_eq!(game.get::<Health>(hero).unwrap().0, 80);
        game.step(100);
        assert_eq!(attackers(&game, &enemies), [2, 3]);
        assert_eq!(game.all::<Swinging>().len(), 2);
        assert_eq!(game.all::<Rank>().len(), count as usize + 2);
    }
    logs::assert_none();
}

#[test]
fn the_order_can_be_a_components() {
    let (mut game, enemies, _) = fight(FsmPlugin::default().ordered_by::<Rank>(), 6);
    game.step(100);
    assert_eq!(attackers(&game, &enemies), [4, 5]);
}

#[test]
fn calls_from_outside_write_too() {
    let (mut game, enemies, _) = fight(FsmPlugin::default(), 6);
    game.entity(enemies[0]).request(Enemy::Attack);
    game.now(|machines| machines.request(enemies[1], Enemy::Attack)).unwrap();
    assert_eq!(game.world().resource::<Tokens>().0, 0);
}

#[test]
fn every_machine_sees_the_changes_since_its_last_update() {
    states! { enum Victim { Well, Hurt } }
    impl Fsm for Victim {
        type Data = EcsMut<Ref<'static, Health>>;
        type Event = ();
    }
    table! {
        static VICTIM: Table<Victim> {
            Well { when |health, _| health.is_changed() && !health.is_added() => Hurt; }
            Hurt { enter |_, ctx| _ = ctx.spawn_scoped(()); }
        }
    }
    let mut game = Game::new(FsmPlugin::<Victim>::default());
    let victims = [(); 4].map(|()| game.spawn((Health(9), StateMachine::new(&VICTIM))));
    game.steps(2, 0);
    victims[..3].iter().for_each(|&it| game.entity(it).get_mut::<Health>().unwrap().0 -= 1);
    game.frame();
    assert_eq!(
        victims.map(|it| game.machine::<Victim>(it).is_in(Victim::Hurt)),
        [true, true, true, false]
    );
}

/// The ranks that have had their `update`, in order.
#[derive(Resource, Default)]
struct Roll(Vec<u32>);

/// What its `update` does to another entity, once.
#[derive(Component)]
struct Deed(Option<(Entity, fn(&mut EntityCommands))>);

states! { enum Recruit { Standing } }

impl Fsm for Recruit {
    type Data = EcsMut<(&'static Rank, &'static mut Deed), ResMut<'static, Roll>>;
    type Event = ();
}

fn answer((rank, deed): &mut Me<Recruit>, ctx: &mut Ctx<Recruit>) {
    ctx.param.0.push(rank.0);
    if let Some((other, deed)) = deed.0.take() {
        deed(&mut ctx.commands().entity(other));
    }
}

table! { static RECRUIT: Table<Recruit> { Standing { update answer; } } }

/// The roll of a frame in which the second of five does `deed` to the fourth.
fn roll_after(deed: fn(&mut EntityCommands)) -> Vec<u32> {
    let mut game = Game::new(FsmPlugin::<Recruit>::default());
    game.insert_resource(FallbackErrorHandler(ignore)).init_resource::<Roll>();
    let all =
        [0, 1, 2, 3, 4].map(|n| game.spawn((Rank(n), Deed(None), StateMachine::new(&RECRUIT))));
    game.steps(2, 0);
    game.entity(all[1]).insert(Deed(Some((all[3], deed))));
    game.insert_resource(Roll::default());
    game.step(10);
    game.world_mut().remove_resource::<Roll>().unwrap().0
}

#[test]
fn a_later_machine_is_updated_wherever_a_command_has_moved_it() {
    assert_eq!(roll_after(|it| _ = it.insert(Swinging)), [0, 1, 2, 3, 4]);
    assert_eq!(roll_after(|it| _ = it.insert(Rank(7))), [0, 1, 2, 7, 4]);
    assert_eq!(roll_after(|it| _ = it.insert(StateMachine::new(&RECRUIT))), [0, 1, 2, 3, 4]);
}

#[test]
fn a_later_machine_is_not_updated_once_a_command_has_taken_it_out() {
    let deeds: [fn(&mut EntityCommands); 6] = [
        |it| it.despawn(),
        |it| _ = it.insert(Disabled),
        |it| _ = it.insert(Replica),
        |it| _ = it.remove::<Rank>(),
        |it| _ = it.remove::<StateMachine<Recruit>>(),
        |it| _ = it.stop::<Recruit>(),
    ];
    for (at, deed) in deeds.into_iter().enumerate() {
        assert_eq!(roll_after(deed), [0, 1, 2, 4], "deed {at}");
    }
}

#[test]
fn a_panic_costs_the_later_machines_nothing_and_its_commands_stand() {
    let deed = |it: &mut EntityCommands| {
        it.insert(Rank(7));
        panic!("jammed");
    };
    assert_eq!(roll_after(deed), [0, 1, 2, 7, 4]);
}

#[test]
fn a_machine_that_a_command_lets_in_waits_for_the_next_update() {
    let mut game = Game::new(FsmPlugin::<Recruit>::default());
    game.init_resource::<Roll>();
    let all = [0, 1].map(|n| game.spawn((Rank(n), Deed(None), StateMachine::new(&RECRUIT))));
    game.frame();
    game.entity(all[1]).insert(Replica);
    game.entity(all[0]).insert(Deed(Some((all[1], |it| _ = it.remove::<Replica>()))));
    game.step(10);
    assert_eq!(all.map(|it| game.machine::<Recruit>(it).time_in_state_ms()), [10, 10]);
}

#[test]
fn data_that_asks_for_disabled_entities_gets_them() {
    states! { enum Sleeper { Asleep, Dreaming } }
    impl Fsm for Sleeper {
        type Data = EcsMut<Has<Disabled>>;
        type Event = ();
    }
    table! {
        static SLEEPER: Table<Sleeper> { Asleep { when |is_disabled, _| *is_disabled => Dreaming; } Dreaming {} }
    }
    let mut game = Game::new(FsmPlugin::<Sleeper>::default());
    let sleeper = game.spawn(StateMachine::new(&SLEEPER));
    game.frame();
    game.entity(sleeper).insert(Disabled);
    game.frame();
    assert!(game.machine::<Sleeper>(sleeper).is_in(Sleeper::Dreaming));
}

states! { enum Nest { Laying, Hatching } }

impl Fsm for Nest {
    type Data = EcsMut<(), Commands<'static, 'static>>;
    type Event = ();
}

#[test]
fn what_the_parameter_buffers_is_applied_after_an_update_and_after_a_command() {
    table! {
        static NEST: Table<Nest> {
            Laying { update |_, ctx| _ = ctx.param.spawn(Health(1)); }
            Hatching { enter |_, ctx| _ = ctx.param.spawn(Swinging); }
        }
    }
    let mut game = Game::new(FsmPlugin::<Nest>::default());
    let nests = [(); 3].map(|()| game.spawn(StateMachine::new(&NEST)));
    game.steps(2, 0);
    assert_eq!(game.all::<Health>().len(), 6);
    game.entity(nests[0]).request(Nest::Hatching);
    assert_eq!(game.all::<Swinging>().len(), 1);
    game.now(|machines| machines.request(nests[1], Nest::Hatching)).unwrap();
    assert_eq!(game.all::<Swinging>().len(), 2);
    logs::assert_none();
}

#[test]
fn a_loop_through_the_parameters_commands_is_stopped() {
    fn again(_: &mut Me<Nest>, ctx: &mut Ctx<Nest>) {
        let entity = ctx.entity();
        ctx.param.entity(entity).restart::<Nest>();
    }
    table! { static NEST: Table<Nest> { Laying {} Hatching { enter again; } } }
    let mut game = Game::new(FsmPlugin::<Nest>::default());
    let nest = game.spawn(StateMachine::new(&NEST));
    game.frame();
    game.entity(nest).request(Nest::Hatching);
    logs::assert_one(&["answer each other without end"]);
}
