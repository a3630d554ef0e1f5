//! The animation recipe, with a real player that moves a real `Transform`.
//!
//! Each clip moves one bone along an axis of its own, from 1 and by 1 in a second. So the bone's place
//! shows every clip's time and weight.

use std::time::Duration;

use bevy::{
    animation::{AnimatedBy, AnimationTargetId, animated_field},
    prelude::*,
};
use bevy_detent::prelude::*;
use detent_integrations::animation::{self, Clips, Combat, Knight};

use crate::headless::{self, Frames};

const CLIPS: [(&str, Vec3, f32); 3] =
    [("idle", Vec3::X, 1.0), ("slash", Vec3::Y, 0.4), ("flinch", Vec3::Z, 0.15)];

/// The pose of each clip at a time.
fn idle(ms: u16) -> Vec3 {
    Vec3::X * (1.0 + f32::from(ms) / 1000.0)
}

fn slash(ms: u16) -> Vec3 {
    idle(ms).yxz()
}

fn flinch(ms: u16) -> Vec3 {
    idle(ms).zyx()
}

struct Stage {
    app: App,
    knight: Entity,
    bone: Entity,
}

impl Stage {
    fn new() -> Self {
        Self::with(StateMachine::<Knight>::from_chart_path("knight.fsm.ron"))
    }

    /// A knight that is built as a glTF scene is: its child has the player, and its grandchild is the bone.
    fn with(knight: impl Bundle) -> Self {
        let mut app = headless::app((AnimationPlugin, animation::plugin));
        let (world, target) = (app.world_mut(), AnimationTargetId::from_iter(["bone"]));
        let mut graph = AnimationGraph::new();
        let clips = CLIPS.map(|(name, axis, length)| {
            let keys = [(0.0, axis), (length, axis * (1.0 + length))];
            let curve = AnimatableKeyframeCurve::new(keys).unwrap();
            let mut clip = AnimationClip::default();
            let field = animated_field!(Transform::translation);
            clip.add_curve_to_target(target, AnimatableCurve::new(field, curve));
            let length = clip.duration();
            (name.into(), (graph.add_clip(world.add_asset(clip), 1.0, graph.root), length))
        });
        world.insert_resource(Clips(clips.into()));

        let graph = AnimationGraphHandle(world.add_asset(graph));
        let knight = world.spawn(knight).id();
        let player = world.spawn((AnimationPlayer::default(), graph, ChildOf(knight))).id();
        let bone = world.spawn((Transform::default(), target, AnimatedBy(player))).id();
        app.wait(|world| world.get::<Transform>(bone).unwrap().translation != Vec3::ZERO);
        Self { app, knight, bone }
    }

    /// A knight that stood for 200 ms, and is 25 ms into the 100 that its attack fades in for.
    fn fading() -> Self {
        let mut stage = Self::new();
        stage.expect(200, idle(200));
        stage.send(Combat::Strike);
        stage.expect(25, idle(225).lerp(slash(25), 0.25));
        stage
    }

    /// Checks that it is where [`fading`](Self::fading) left its knight, and goes on from there.
    #[track_caller]
    fn expect_rest_of_fade(&mut self) {
        self.expect(0, idle(225).lerp(slash(25), 0.25));
        self.expect(50, idle(275).lerp(slash(75), 0.75));
        self.expect(50, slash(125));
    }

    fn machine(&mut self) -> Mut<'_, StateMachine<Knight>> {
        self.app.world_mut().get_mut(self.knight).unwrap()
    }

    fn send(&mut self, event: Combat) {
        self.app.world_mut().entity_mut(self.knight).send::<Knight>(event);
    }

    /// Runs one frame, and checks the bone.
    #[track_caller]
    fn expect(&mut self, ms: u64, pose: Vec3) {
        self.app.step(ms);
        let bone = self.app.world().get::<Transform>(self.bone).unwrap().translation;
        assert!(bone.abs_diff_eq(pose, 1e-4), "the bone is at {bone}, not {pose}");
    }
}

#[test]
fn a_loop_goes_round() {
    let mut stage = Stage::new();
    for ms in [240, 480, 720, 960, 200] {
        stage.expect(240, idle(ms));
    }
}

#[test]
fn a_clip_fades_in_over_the_time_that_the_file_gives() {
    Stage::fading().expect_rest_of_fade();
}

#[test]
fn a_rule_waits_for_the_end_of_the_clip_whose_last_pose_then_fades_out() {
    let mut stage = Stage::fading();
    stage.expect(200, slash(225));
    stage.expect(174, slash(399));
    assert_eq!(stage.machine().current_name(), Some("Attack"));
    stage.expect(1, slash(400));
    assert_eq!(stage.machine().current_name(), Some("Idle"));
    stage.expect(100, slash(400).lerp(idle(700), 0.5));
}

#[test]
fn a_fade_of_zero_cuts_and_each_state_waits_for_its_own_clip() {
    let mut stage = Stage::fading();
    stage.send(Combat::Hit);
    stage.expect(0, flinch(0));
    stage.expect(149, flinch(149));
    assert_eq!(stage.machine().current_name(), Some("Hurt"));
    stage.expect(1, flinch(150));
    assert_eq!(stage.machine().current_name(), Some("Idle"));
    stage.expect(200, idle(575));
}

#[test]
fn hit_stop_holds_both_clips_and_the_fade() {
    let mut stage = Stage::fading();
    stage.machine().pause_for(Duration::from_millis(60));
    for _ in 0..3 {
        stage.expect(20, idle(225).lerp(slash(25), 0.25));
    }
    stage.expect_rest_of_fade();
}

#[test]
fn a_slow_machine_is_animated_slowly() {
    let mut stage = Stage::fading();
    stage.machine().set_speed(0.5);
    stage.expect(50, idle(250).lerp(slash(50), 0.5));
}

#[test]
fn a_save_resumes_in_the_middle_of_a_fade() {
    let text = ron::to_string(&*Stage::fading().machine()).unwrap();
    Stage::with(ron::from_str::<StateMachine<Knight>>(&text).unwrap()).expect_rest_of_fade();
}

#[test]
fn a_rollback_goes_back_into_a_fade() {
    let mut stage = Stage::fading();
    let kept = stage.machine().clone();
    stage.send(Combat::Hit);
    stage.expect(100, flinch(100));
    StateMachine::clone_from(&mut stage.machine(), &kept);
    stage.expect_rest_of_fade();
}

#[test]
fn a_replica_is_posed_from_a_packet_and_plays_on_by_itself() {
    let (mut server, mut client) = (Stage::fading(), Stage::new());
    client.app.world_mut().entity_mut(client.knight).insert(Replica);
    client.machine().read_packet(&server.machine().to_packet().unwrap()).unwrap();
    client.expect_rest_of_fade();

    // It holds the last pose until it is told that the attack is over.
    client.expect(250, slash(375));
    client.expect(250, slash(400));
    server.expect(250, slash(275));
    server.expect(125, slash(400));
    server.app.step(100);
    client.machine().read_packet(&server.machine().to_packet().unwrap()).unwrap();
    client.expect(0, slash(400).lerp(idle(700), 0.5));
}

#[test]
fn a_replica_sits_out_a_hit_stop_by_itself() {
    let (mut server, mut client) = (Stage::fading(), Stage::new());
    server.machine().pause_for(Duration::from_millis(60));
    client.app.world_mut().entity_mut(client.knight).insert(Replica);
    client.machine().read_packet(&server.machine().to_packet().unwrap()).unwrap();
    for _ in 0..3 {
        client.expect(20, idle(225).lerp(slash(25), 0.25));
    }
    client.expect_rest_of_fade();
}

#[test]
fn a_replica_that_joins_late_is_posed_in_the_middle_of_a_fade() {
    let mut server = Stage::fading();
    let mut machine = StateMachine::new(server.machine().table_handle().unwrap());
    machine.read_packet(&server.machine().to_packet().unwrap()).unwrap();
    Stage::with((machine, Replica)).expect_rest_of_fade();
}

#[test]
fn a_state_whose_clip_is_missing_does_not_wait_for_it() {
    let mut stage = Stage::new();
    stage.app.world_mut().resource_mut::<Clips>().0.remove("slash");
    stage.send(Combat::Strike);
    stage.expect(10, idle(10));
    assert_eq!(stage.machine().previous_name(), Some("Attack"));
}
