//! Six enemies surround the hero, and two attack tokens keep the fight fair.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

/// How many more enemies may attack now.
#[derive(Resource)]
struct Tokens(u32);

#[derive(Component)]
struct Health(u32);

type Heroes = Query<'static, 'static, &'static mut Health>;

states! { enum Enemy { Circling, Attacking, Recovering } }

impl Fsm for Enemy {
    // `EcsMut` updates the enemies one at a time, so each sees the token that the last one took.
    type Data = EcsMut<(), (ResMut<'static, Tokens>, Heroes)>;
    type Event = ();
}

table! {
    static ENEMY: Table<Enemy> {
        Circling { when has_free_token => Attacking; }
        Attacking { enter take_token; exit give_token_back; after 400 ms do strike => Recovering; }
        Recovering { after 1000 ms => Circling; }
    }
}

fn has_free_token(_: &Me<Enemy>, ctx: &Ctx<Enemy>) -> bool {
    let (tokens, _) = &ctx.param;
    tokens.0 > 0
}

fn take_token(_: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
    let (tokens, _) = &mut ctx.param;
    tokens.0 -= 1;
}

fn give_token_back(_: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
    let (tokens, _) = &mut ctx.param;
    tokens.0 += 1;
}

fn strike(_: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
    let (_, heroes) = &mut ctx.param;
    for mut health in heroes.iter_mut() {
        health.0 = health.0.saturating_sub(5);
    }
}

fn report(
    enemies: Query<(&Name, &StateMachine<Enemy>)>,
    hero: Single<&Health>,
    mut last: Local<String>,
) {
    let attackers = enemies.iter().filter(|(_, machine)| machine.is_in(Enemy::Attacking));
    let names: Vec<_> = attackers.map(|(name, _)| name.as_str()).collect();
    let line = format!("health {:3}, attacked by {}", hero.0, names.join(" and "));
    if line != *last {
        println!("{line}");
        *last = line;
    }
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Enemy>::default())
        .insert_resource(Tokens(2))
        .add_systems(Update, report.after(FsmSystems::Update));
    app.world_mut().spawn(Health(100));
    for name in ["wolf", "bandit", "troll", "bat", "ghoul", "imp"] {
        app.world_mut().spawn((Name::new(name), StateMachine::new(&ENEMY)));
    }
    common::play(&mut app, 1200);
}
