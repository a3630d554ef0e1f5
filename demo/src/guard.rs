//! What a guard can do and notice. When it does what is in `assets/stealth_guard.fsm.ron`.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};
use bevy_detent::{Chart, file::Registry, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    Position,
    level::{self, Level},
    noise::Noise,
    thief::{Spotted, Struck, Thief},
};

/// The chart's file, in the assets folder.
pub const CHART: &str = "stealth_guard.fsm.ron";
/// Half the angle of the vision cone.
pub const HALF_CONE: f32 = 0.62;
/// How far a blow reaches.
pub const REACH: f32 = 1.3;

// Only the states that Rust code asks about. The chart has more, and you can add your own.
states! {
    pub enum Guard { Patrol, Doze, Wary, Suspicious, Alert, Attack }
}

events! {
    pub enum Stimulus { Noise(Vec2), Pebble }
}

impl Fsm for Guard {
    type Data = Ecs<Body, Senses<'static, 'static>>;
    type Event = Stimulus;
}

/// What a guard remembers.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mind {
    /// The angle that it looks along.
    pub facing: f32,
    pub route: usize,
    /// How many posts it has visited.
    pub posts: usize,
    /// Where it last saw or heard something.
    pub lead: Vec2,
    /// The seconds since it last saw the thief.
    pub unseen: f32,
}

/// What callbacks get as `me`.
#[derive(QueryData)]
#[query_data(mutable)]
pub struct Body {
    position: &'static mut Position,
    mind: &'static mut Mind,
}

/// What callbacks get as `ctx.param`.
#[derive(SystemParam)]
pub struct Senses<'w, 's> {
    level: Res<'w, Level>,
    thief: Others<'w, 's, Guard, &'static Position, With<Thief>>,
}

#[derive(Resource)]
pub struct GuardChart(pub Handle<Chart<Guard>>);

impl FromWorld for GuardChart {
    fn from_world(world: &mut World) -> Self {
        Self(world.resource::<AssetServer>().load(CHART))
    }
}

/// The functions that the chart may name.
pub fn functions() -> Registry<Guard> {
    Registry::<Guard>::new()
        .callback("walk_route", |me, ctx| go(me, ctx, post(me, ctx), 1.7))
        .callback("walk_to_lead", |me, ctx| go(me, ctx, me.mind.lead, 2.4))
        .callback("run_to_lead", run_to_lead)
        .callback("next_post", |me, _| me.mind.posts += 1)
        .callback("look_around", look_around)
        .callback("turn_around", |me, ctx| me.mind.facing += 2.0 * ctx.delta_secs())
        .callback("stare", |me, ctx| face(me, ctx, me.mind.lead))
        .callback("watch", watch)
        .callback("note_noise", note_noise)
        .callback("shout", shout)
        .callback("strike", strike)
        .guard("at_post", |me, ctx| me.position.0.distance(post(me, ctx)) < 0.1)
        .guard("at_lead", |me, _| me.position.0.distance(me.mind.lead) < 0.8)
        .guard("lap_done", |me, ctx| me.mind.posts % route(me, ctx).len() == 0)
        .guard("sees_thief", |me, ctx| seen(me, ctx).is_some())
        .guard("lost_thief", |me, _| me.mind.unseen > 2.5)
        .guard("in_reach", |me, ctx| is_within(me, ctx, 0.75))
}

/// How far a guard sees. It takes a machine or a callback's `ctx`, so cones are drawn true.
pub fn sight(guard: &impl Status<Guard>) -> f32 {
    if guard.is_in("Blind") {
        0.0
    } else if guard.is_in(Guard::Alert) {
        7.5
    } else {
        5.5
    }
}

/// Where the thief is, if this guard can see that.
fn seen(me: &Me<Guard>, ctx: &Ctx<Guard>) -> Option<Vec2> {
    let thief = ctx.param.thief.single().ok()?.0;
    let offset = thief - me.position.0;
    let range = if level::is_shadow(thief) { sight(ctx).min(1.3) } else { sight(ctx) };
    let in_cone = Vec2::from_angle(me.mind.facing).angle_to(offset).abs() < HALF_CONE;
    let touching = offset.length() < 2.0 * level::RADIUS;
    (offset.length() < range && (in_cone || touching) && level::is_clear(me.position.0, thief))
        .then_some(thief)
}

fn is_within(me: &Me<Guard>, ctx: &Ctx<Guard>, distance: f32) -> bool {
    ctx.param.thief.single().is_ok_and(|thief| {
        thief.0.distance(me.position.0) < distance && level::is_clear(me.position.0, thief.0)
    })
}

fn route<'a>(me: &Me<Guard>, ctx: &'a Ctx<Guard>) -> &'a [Vec2] {
    ctx.param.level.route(me.mind.route)
}

fn post(me: &Me<Guard>, ctx: &Ctx<Guard>) -> Vec2 {
    let route = route(me, ctx);
    route[me.mind.posts % route.len()]
}

fn go(me: &mut Me<Guard>, ctx: &Ctx<Guard>, goal: Vec2, speed: f32) {
    let at = me.position.0;
    let next = ctx.param.level.way(at, goal);
    face(me, ctx, next);
    me.position.0 = level::slide(at, (next - at).clamp_length_max(speed * ctx.delta_secs()));
}

fn face(me: &mut Me<Guard>, ctx: &Ctx<Guard>, point: Vec2) {
    if let Some(direction) = (point - me.position.0).try_normalize() {
        let most = 7.0 * ctx.delta_secs();
        me.mind.facing += Vec2::from_angle(me.mind.facing).angle_to(direction).clamp(-most, most);
    }
}

fn run_to_lead(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    // It stops at arm's length, and does not stand on the thief.
    let gap = me.position.0.distance(me.mind.lead) - 2.0 * level::RADIUS;
    let speed = (gap.max(0.0) / ctx.delta_secs()).min(4.4);
    go(me, ctx, me.mind.lead, speed);
}

fn look_around(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    let ahead = ctx.param.level.way(me.position.0, post(me, ctx)) - me.position.0;
    let sweep = Vec2::from_angle(0.7 * (ctx.time_in_state_secs() * 4.2).sin());
    face(me, ctx, me.position.0 + sweep.rotate(ahead));
}

fn watch(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    me.mind.unseen = if seen(me, ctx).is_some() { 0.0 } else { me.mind.unseen + ctx.delta_secs() };
    // For a moment after losing sight, a guard guesses right: it follows round one corner.
    if me.mind.unseen < 0.6
        && let Ok(thief) = ctx.param.thief.single()
    {
        me.mind.lead = thief.0;
    }
}

fn note_noise(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    if let Some(&Stimulus::Noise(at)) = ctx.event() {
        me.mind.lead = at;
    }
}

fn shout(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    ctx.commands().spawn(Noise::at(me.position.0, 8.0));
    ctx.commands().trigger(Spotted);
}

fn strike(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    if is_within(me, ctx, REACH) {
        ctx.commands().trigger(Struck);
    }
}
