//! The speed gate's program, which `.ci/speed` runs under callgrind.
//!
//! With no argument it lists its rows. With a row's name it does that row's work inside
//! [`measured`], checks the result, and prints the number of entities times the number of frames.

#[expect(dead_code, reason = "the other contenders and the timing are for main.rs")]
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::{hint::black_box, time::Duration};

use bevy_detent::StateMachine;
use bevy_time::TimeUpdateStrategy;
use workloads::{
    Contender, FRAME_MS, assert_agree,
    crowd::{self, CALM, CHURN},
    dormant, features, regions, skirmish,
};

const ENTITIES: usize = 4_000;
/// The frames after which churn's transitions repeat.
const ROUND: usize = 12;
const FRAMES: usize = 2 * ROUND;

/// Makes a contender from a number of entities and the crowd's base period.
type Make = fn(usize, u32) -> Contender;

/// A name, Detent's contender, and another that must compute the same.
type Row = (&'static str, Make, Make);

/// Each is run calm and with churn.
const CROWDS: [Row; 11] = [
    ("messages", features::messages, crowd::by_hand),
    ("chart", features::chart_messages, crowd::by_hand),
    ("observers", features::observers, crowd::by_hand),
    ("components", features::state_components, crowd::by_hand),
    ("writing", features::writing, crowd::by_hand),
    ("named", features::named, crowd::by_hand),
    ("many_charts", features::many_charts, crowd::by_hand),
    ("regions", regions::two_regions, regions::two_machines),
    ("rules", features::rules, crowd::by_hand),
    ("choices", features::choices, crowd::by_hand),
    ("sends", features::sends, crowd::by_hand),
];
/// These have periods of their own.
const OTHERS: [Row; 2] = [
    ("dormant", |count, _| dormant::detent(count), |count, _| dormant::by_hand(count)),
    ("skirmish", |count, _| skirmish::detent(count, false), |count, _| skirmish::by_hand(count)),
];

/// Callgrind counts only what this calls, and finds it by its name.
#[inline(never)]
fn measured(work: &mut dyn FnMut()) {
    black_box(work)();
    // Keeps the call from becoming a jump.
    black_box(());
}

fn warm_up(contender: &mut Contender, base: u32) {
    let mut run = |frames, frame_ms: u32| {
        let frame = Duration::from_millis(frame_ms.into());
        contender.app.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
        contender.run(frames);
    };
    // Callgrind slows the warm-up too, so a few long frames spread the entities over their states.
    if base != CHURN {
        run(28, 15 * FRAME_MS);
    }
    run(ROUND, FRAME_MS);
}

fn steady((_, ours, other): Row, base: u32) -> usize {
    let mut contenders = [ours, other].map(|make| make(ENTITIES, base));
    contenders.iter_mut().for_each(|contender| warm_up(contender, base));
    measured(&mut || contenders[0].run(FRAMES));
    contenders[1].run(FRAMES);
    assert_agree(&mut contenders);
    ENTITIES * FRAMES
}

/// Spawns the crowd and runs its first frame.
fn spawn() -> usize {
    let mut contenders = [features::plain(0, CALM), crowd::by_hand(ENTITIES, CALM)];
    contenders.iter_mut().for_each(|contender| contender.run(1));
    let (app, machine) = (&mut contenders[0].app, StateMachine::new(&crowd::RING));
    measured(&mut || {
        let enemies = crowd::enemies(ENTITIES, CALM, 0);
        app.world_mut().spawn_batch(enemies.map(|enemy| (enemy, machine.clone())));
        app.update();
    });
    assert_agree(&mut contenders);
    ENTITIES
}

fn main() -> Result<(), String> {
    workloads::use_two_threads();
    let paces = |row: Row| {
        [("calm", CALM), ("churn", CHURN)]
            .map(|(pace, base)| (format!("{}_{pace}", row.0), row, base))
    };
    let mut rows =
        CROWDS.into_iter().flat_map(paces).chain(OTHERS.map(|row| (row.0.to_owned(), row, 0)));
    match std::env::args().nth(1).as_deref() {
        None => {
            rows.for_each(|(name, ..)| println!("{name}"));
            println!("spawn");
        }
        Some("spawn") => println!("{}", spawn()),
        Some(name) => {
            let (_, row, base) =
                rows.find(|(known, ..)| known == name).ok_or(format!("no row is named {name}"))?;
            println!("{}", steady(row, base));
        }
    }
    Ok(())
}
