//! A brawl in which fighters come and go all the time. None is given a seed.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use bevy::prelude::*;
use bevy_detent::prelude::*;

use super::session::{GgrsSchedule, Inputs, Rollback, RollbackDespawnCommandExtension};

const MOST_FIGHTERS: usize = 40;

states! {
    pub enum Fighter { Alive, Legs, Stand, Walk, Leap, Arms, Ready, Strike, Hurt, Dying, Dead }
}
events! { #[derive(Hash)] pub enum Blow { Punch, Hit { by: Entity } } }

impl Fsm for Fighter {
    type Data = Ecs<
        (&'static mut Body, Option<&'static mut Swing>),
        Query<'static, 'static, &'static Badge>,
    >;
    type Event = Blow;
}

table! {
    static FIGHTER: Table<Fighter> {
        Alive {
            parallel;
            when is_beaten => Dying;

            Legs {
                initial Stand;
                Stand { after 20..200 ms => random { 3 => Walk; 1 => Leap; }; }
                Walk { update stride; after 100..300 ms => Stand; }
                Leap { after 9 ticks => Stand; }
            }
            Arms {
                initial Ready;
                Ready {
                    on Hit { by } do suffer(by) => Hurt;
                    on Punch => Strike;
                    after 100..700 ms => Strike;
                }
                Strike { enter reach; update wind_up; hold Hit for 300 ms; after 150 ms => Ready; }
                Hurt { hold Hit for 300 ms; hold latest Punch for 6 ticks; after 80 ms => Ready; }
            }
        }
        Dying { after 60 ms => Dead; }
        Dead { final; }
    }
}

/// A fighter's number, which is the same on every peer.
#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Badge(pub u32);

#[derive(Component, Clone, Default, Hash)]
pub struct Body {
    x: u32,
    /// Who has hit it, of those that were still there when it felt the blow.
    pub wounds: Vec<Option<Badge>>,
}

/// The state component of `Strike`, which changes during a visit.
#[derive(Component, Clone, Hash)]
pub struct Swing(u32);

/// The state component of `Leap`, which only the plugin restores.
#[derive(Component, Clone, Hash)]
pub struct Airborne;

/// The scoped entity of `Strike`.
#[derive(Component, Clone, Hash)]
pub struct Fist {
    age: u32,
    aim: u32,
}

#[derive(Resource, Clone, Default, Hash)]
pub struct Arena {
    pub badges: u32,
    /// A hash of every entry to a state, in order.
    entries: u64,
}

/// How a fighter leaves.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// A rollback spawns it again, with another id.
    Despawn,
    /// It keeps its id for as long as a rollback can bring it back.
    DespawnRollback,
}

fn is_beaten((body, _): &Me<Fighter>, _: &Ctx<Fighter>) -> bool {
    body.wounds.len() >= 3
}

fn stride((body, _): &mut Me<Fighter>, ctx: &mut Ctx<Fighter>) {
    body.x += ctx.random(0..4) * ctx.dt_ms();
}

fn suffer((body, _): &mut Me<Fighter>, ctx: &mut Ctx<Fighter>, by: Entity) {
    body.wounds.push(ctx.param.get(by).ok().copied());
}

fn reach(_: &mut Me<Fighter>, ctx: &mut Ctx<Fighter>) {
    let aim = ctx.random(0..1000);
    ctx.spawn_scoped((Fist { age: 0, aim }, Rollback));
}

fn wind_up((body, swing): &mut Me<Fighter>, _: &mut Ctx<Fighter>) {
    let swing = swing.as_mut().expect("a state's update has its component");
    swing.0 += 1;
    body.x += swing.0;
}

pub fn plugin(app: &mut App) {
    let fighters = FsmPlugin::<Fighter>::default()
        .in_schedule(GgrsSchedule)
        .with_state_component(Fighter::Strike, Swing(0))
        .with_state_component(Fighter::Leap, Airborne);
    app.add_plugins(fighters)
        .init_resource::<Arena>()
        .add_observer(note_entry)
        .add_systems(GgrsSchedule, (enter, land_blows).chain().before(FsmSystems::Prepare))
        .add_systems(GgrsSchedule, (enter_late, leave).chain().after(FsmSystems::Update));
}

fn note_entry(it: On<StateEntered<Fighter>>, badges: Query<&Badge>, mut arena: ResMut<Arena>) {
    let mut hasher = DefaultHasher::new();
    (arena.entries, badges.get(it.entity).unwrap(), it.state.name()).hash(&mut hasher);
    arena.entries = hasher.finish();
}

type Fighters<'w, 's> = Query<'w, 's, (Entity, &'static Badge)>;

fn in_order(fighters: &Fighters) -> Vec<Entity> {
    fighters.iter().sort::<&Badge>().map(|it| it.0).collect()
}

fn spawn(arena: &mut Arena, commands: &mut Commands) {
    arena.badges += 1;
    commands.spawn((StateMachine::new(&FIGHTER), Badge(arena.badges), Body::default(), Rollback));
}

fn enter(inputs: Res<Inputs>, all: Fighters, mut arena: ResMut<Arena>, mut commands: Commands) {
    if inputs.0[0] < 100 && all.count() < MOST_FIGHTERS {
        spawn(&mut arena, &mut commands);
    }
    if let Some(&fighter) = in_order(&all).get(usize::from(inputs.0[0]) % MOST_FIGHTERS) {
        commands.entity(fighter).send::<Fighter>(Blow::Punch);
    }
}

/// These are saved before they have started, and so before they have a seed.
fn enter_late(inputs: Res<Inputs>, mut arena: ResMut<Arena>, mut commands: Commands) {
    if inputs.0[1] >= 230 {
        spawn(&mut arena, &mut commands);
    }
}

fn land_blows(
    mut fists: Query<(&mut Fist, &DespawnOnStateExit)>,
    fighters: Fighters,
    mut commands: Commands,
) {
    let (targets, mut blows) = (in_order(&fighters), Vec::new());
    for (mut fist, scope) in &mut fists {
        fist.age += 1;
        if fist.age == 3 {
            let (by, badge) = fighters.get(scope.owner()).unwrap();
            blows.push((badge, by, targets[fist.aim as usize % targets.len()]));
        }
    }
    blows.sort();
    for (_, by, target) in blows {
        commands.entity(by).pause_for_ticks::<Fighter>(3);
        commands
            .entity(target)
            .send::<Fighter>(Blow::Hit { by })
            .pause_for::<Fighter>(Duration::from_millis(40));
    }
}

/// The dead leave, and so does one whom a player picks, whatever it is doing.
fn leave(
    inputs: Res<Inputs>,
    exit: Res<Exit>,
    fighters: Fighters,
    machines: Query<&StateMachine<Fighter>>,
    mut commands: Commands,
) {
    for (at, fighter) in in_order(&fighters).into_iter().enumerate() {
        if machines.get(fighter).unwrap().is_finished() || at == usize::from(inputs.0[1]) {
            match *exit {
                Exit::Despawn => commands.entity(fighter).despawn(),
                Exit::DespawnRollback => {
                    commands.entity(fighter).stop::<Fighter>().despawn_rollback();
                }
            }
        }
    }
}
