//! bevy_animation, posed by a machine's clocks. A state in a chart file names its clip and its fade.

// ANCHOR: recipe
use std::{collections::HashMap, iter};

use bevy::{app::AnimationSystems, prelude::*};
use bevy_detent::{file::Registry, prelude::*};
use serde::{Deserialize, Serialize};

states! { pub enum Knight {} }
events! { #[derive(Serialize, Deserialize)] pub enum Combat { Strike, Hit } }
impl Fsm for Knight {
    type Data = Ecs<(), Res<'static, Clips>>;
    type Event = Combat;
}

/// By name, each clip's node in the animation graph and its length in seconds.
#[derive(Resource)]
pub struct Clips(pub HashMap<String, (AnimationNodeIndex, f32)>);

#[derive(Component, Clone)]
struct Clip {
    name: String,
    fade_ms: u32,
    loops: bool,
}

impl Clips {
    /// The clip that a state names, with its node and its length.
    fn of<'a>(
        &self,
        machine: &'a impl Status<Knight>,
        state: &str,
    ) -> Option<(&'a Clip, AnimationNodeIndex, f32)> {
        let clip: &Clip = machine.states().find(|it| it.name() == state)?.component()?;
        let Some(&(node, length)) = self.0.get(&clip.name) else {
            warn_once!("`{state}` names the clip `{}`, which `Clips` lacks", clip.name);
            return None;
        };
        Some((clip, node, length))
    }
}

pub fn plugin(app: &mut App) {
    let clip =
        |loops| move |(name, ms): &(String, u32)| Clip { name: name.clone(), fade_ms: *ms, loops };
    let registry = Registry::<Knight>::new()
        .component_with("Clip", clip(false))
        .component_with("Loop", clip(true))
        .delay("clip", |_, ctx| {
            let clip = ctx.param.of(ctx, ctx.state_name());
            clip.map_or(0, |(.., length)| (length * 1000.0).round() as u32)
        });
    app.add_plugins(FsmPlugin::<Knight>::default().with_charts(registry))
        .add_systems(PostUpdate, pose.before(AnimationSystems));
}

fn pose(
    clips: If<Res<Clips>>,
    mut players: Query<(Entity, &mut AnimationPlayer)>,
    machines: Query<&StateMachine<Knight>>,
    parents: Query<&ChildOf>,
) {
    for (entity, mut player) in &mut players {
        // A glTF scene has its player on a descendant.
        let mut owners = iter::once(entity).chain(parents.iter_ancestors(entity));
        let Some(machine) = owners.find_map(|it| machines.get(it).ok()) else { continue };
        let clip_of = |state: Option<&str>| clips.of(machine, state?);
        player.stop_all();
        let Some(now @ (clip, node, _)) = clip_of(machine.current_name()) else { continue };
        let before = clip_of(machine.previous_name()).filter(|it| it.1 != node);

        // The outermost state's clock outlasts a transition, so a loop runs on while it fades out.
        let loop_ms = machine.active().next().map_or(0, |(_, ms)| ms);
        let mut show = |(clip, node, length): (&Clip, _, f32), own_ms: u32, weight| {
            let secs = |ms| f64::from(ms) / 1000.0;
            let time = if clip.loops { secs(loop_ms) % f64::from(length) } else { secs(own_ms) };
            player.play(node).pause().set_seek_time(length.min(time as f32)).set_weight(weight);
        };
        let ms = machine.time_in_state_ms();
        match before.filter(|_| ms < clip.fade_ms) {
            Some(before) => {
                let weight = ms as f32 / clip.fade_ms as f32;
                show(before, u32::MAX, 1.0 - weight);
                show(now, ms, weight);
            }
            None => show(now, ms, 1.0),
        }
    }
}
// ANCHOR_END: recipe
