//! Six enemies surround the hero, and two attack tokens keep the fight fair.
//!
//! A token is a state component, so it comes back however an attack ends, even by a despawn.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

const TOKENS: usize = 2;

#[derive(Component, Clone)]
struct HasToken;

#[derive(Component)]
struct Health(u32);

type Attackers = Query<'static, 'static, (), With<HasToken>>;
type Heroes = Query<'static, 'static, &'static mut Health>;

states! { enum Enemy { Circling, WindingUp, Striking, Recovering } }

impl Fsm for Enemy {
    // `EcsMut` updates the enemies one at a time, so each sees the token that the last one took.
    type Data = EcsMut<(), (Attackers, Heroes)>;
    type Event = ();
}

table! {
    static ENEMY: Table<Enemy> {
        Circling { when has_free_token => WindingUp; }
        WindingUp { tag Attacking; after 300 ms => Striking; }
        Striking { tag Attacking; enter strike; after 100 ms => Recovering; }
        Recovering { after 1000 ms => Circling; }
    }
}

fn has_free_token(_: &Me<Enemy>, ctx: &Ctx<Enemy>) -> bool {
    let (attackers, _) = &ctx.param;
    attackers.count() < TOKENS
}

fn strike(_: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
    let (_, heroes) = &mut ctx.param;
    for mut health in heroes.iter_mut() {
        health.0 = health.0.saturating_sub(5);
    }
}

fn report(attackers: Query<&Name, With<HasToken>>, hero: Single<&Health>, mut last: Local<String>) {
    let names: Vec<_> = attackers.iter().map(Name::as_str).collect();
    let line = format!("health {:3}, attacked by {}", hero.0, names.join(" and "));
    if line != *last {
        println!("{line}");
        *last = line;
    }
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Enemy>::default().with_state_component("Attacking", HasToken))
        .add_systems(Update, report.after(FsmSystems::Update));
    app.world_mut().spawn(Health(100));
    let [wolf, ..] = ["wolf", "bandit", "troll", "bat", "ghoul", "imp"]
        .map(|name| app.world_mut().spawn((Name::new(name), StateMachine::new(&ENEMY))).id());
    common::play(&mut app, 200);
    println!("The wolf is slain in mid-attack.");
    app.world_mut().despawn(wolf);
    common::play(&mut app, 1000);
}
