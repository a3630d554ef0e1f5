//! Music that cross-fades between moods: each mood is a named state that fades its own track in,
//! and the others out.

mod common;

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

const TRACKS: [&str; 3] = ["calm", "tense", "battle"];

/// The volume of each track, from 0 to 1. A game would copy these to its audio sinks.
#[derive(Component, Default)]
struct Mixer([f32; 3]);

states! { enum Music {} }

impl Fsm for Music {
    type Data = Ecs<&'static mut Mixer>;
    type Event = ();
}

#[derive(Clone)]
struct Mood {
    track: usize,
    fade_secs: f32,
    /// The volumes when the fade began, so that one fade can interrupt another with no jump.
    from: [f32; 3],
}

impl Mood {
    fn new(track: usize, fade_secs: f32) -> Self {
        Self { track, fade_secs, from: [0.0; 3] }
    }
}

impl NamedState<Music> for Mood {
    fn enter(&mut self, mixer: &mut Me<Music>, _: &mut Ctx<Music>) {
        self.from = mixer.0;
    }

    fn update(&mut self, mixer: &mut Me<Music>, ctx: &mut Ctx<Music>) {
        let progress = (ctx.time_in_state_secs() / self.fade_secs).min(1.0);
        for (track, (volume, from)) in mixer.0.iter_mut().zip(self.from).enumerate() {
            let target = if track == self.track { 1.0 } else { 0.0 };
            *volume = from + (target - from) * progress;
        }
    }
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Music>::default());

    let moods = StateMachine::<Music>::named("music")
        .with("Calm", Mood::new(0, 1.6))
        .with("Tense", Mood::new(1, 2.0))
        .with("Battle", Mood::new(2, 0.8));
    let music = app.world_mut().spawn((Mixer([1.0, 0.0, 0.0]), moods)).id();
    app.update();

    // The battle begins before the tense music has faded in.
    for (mood, lines) in [("Tense", 3), ("Battle", 3), ("Calm", 4)] {
        println!("{mood}");
        app.world_mut().entity_mut(music).request::<Music>(mood);
        for _ in 0..lines {
            common::play(&mut app, 400);
            let mixer = app.world().get::<Mixer>(music).expect("the music has a mixer");
            for (track, volume) in TRACKS.iter().zip(mixer.0) {
                print!("    {track} {:.<10}", "#".repeat((volume * 10.0).round() as usize));
            }
            println!();
        }
    }
}
