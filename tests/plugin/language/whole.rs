//! Random charts, played once straight through and once with every kind of interruption. `SEEDS=2000`
//! plays more of them.

#[path = "../../../crates/detent_core/tests/behaviour/random/design.rs"]
#[allow(dead_code, reason = "the core's own tests use the rest")]
mod design;
#[path = "../../../crates/detent_core/tests/behaviour/random/generate.rs"]
mod generate;
#[path = "../../../crates/detent_core/tests/behaviour/random/real.rs"]
#[allow(dead_code, reason = "the core's own tests use the rest")]
mod real;

use std::{
    any::TypeId,
    collections::HashSet,
    sync::{LazyLock, Mutex},
    thread::{self, ThreadId},
    time::Duration,
};

use bevy_detent::{Snapshot, prelude::*};
use bevy_ecs::prelude::*;
use fastrand::Rng;
use serde_json::{Value, json};

use self::{
    design::{Ask, Design, Input, Step},
    real::{Id, key, signal},
};
use crate::game::Game;

const MACHINES: usize = 6;
const FRAMES: usize = 30;
/// Enough to be shared between two threads.
const BYSTANDERS: usize = 2100;

type Data = PlainData<real::World>;

#[derive(Component)]
struct Shelf<const NUMBER: u8>;

static THREADS: LazyLock<Mutex<HashSet<ThreadId>>> = LazyLock::new(Mutex::default);

table! {
    static IDLE: Table<Id> { S0 {} }
    static WITNESS: Table<Id> {
        S0 { update |_, _| _ = THREADS.lock().unwrap().insert(thread::current().id()); }
    }
}

#[derive(Clone, Copy, Default)]
struct Trouble {
    interrupts: bool,
    watches: bool,
    has_threads: bool,
    /// Every interruption is a save, which loses this field and has the other value for it.
    loses: Option<(&'static str, fn() -> Value)>,
}

struct Run {
    game: Game,
    table: &'static Table<Id>,
    entities: Vec<Entity>,
    trouble: Trouble,
    /// Decides the interruptions, so that they take nothing from the inputs.
    rng: Rng,
}

impl Run {
    fn new(
        design: &'static Design,
        table: &'static Table<Id>,
        trouble: Trouble,
        seed: u64,
    ) -> Self {
        let mut game = Game::new(FsmPlugin::<Id>::default().with_table(table));
        let data = || PlainData(real::World::new(design));
        let entities =
            Vec::from_iter((0..MACHINES).map(|_| game.spawn((StateMachine::new(table), data()))));
        for number in 0..if trouble.has_threads { BYSTANDERS } else { 0 } {
            game.spawn((
                StateMachine::new(if number % 300 == 0 { &WITNESS } else { &IDLE }),
                data(),
            ));
        }
        game.frame();
        Self { game, table, entities, trouble, rng: Rng::with_seed(!seed) }
    }

    fn give(&mut self, who: usize, step: &Step, rng: &mut Rng) {
        let mut entity = self.game.entity(self.entities[who]);
        entity.get_mut::<Data>().unwrap().0.before(step);
        match step.input {
            Input::Ask(Ask::Request(state)) => entity.request::<Id>(key(state)),
            Input::Ask(Ask::Defer(state)) => entity.defer::<Id>(key(state)),
            Input::Ask(Ask::Push(state)) => entity.push::<Id>(key(state)),
            Input::Ask(Ask::Reenter(state)) => entity.reenter::<Id>(key(state)),
            Input::Ask(Ask::Send(event)) if rng.bool() => entity.post::<Id>(signal(event)),
            Input::Ask(Ask::Send(event)) => entity.send::<Id>(signal(event)),
            Input::Ask(Ask::Pop) => entity.pop::<Id>(),
            Input::Ask(_) => entity.restart::<Id>(),
            Input::Start => entity.start::<Id>(),
            Input::Stop => entity.stop::<Id>(),
            Input::Reset => entity.reset::<Id>(),
            Input::Update(_) => match rng.u8(..24) {
                0 => entity.pause_for::<Id>(Duration::from_micros(rng.u64(..40_000))),
                2 => entity.pause_for_ticks::<Id>(rng.u32(..4)),
                1 => entity.set_speed::<Id>(rng.choice([0.333, 1.0, 1.0, 2.5]).unwrap()),
                _ => &mut entity,
            },
        };
    }

    /// The machine, after it has been in one of the stored forms.
    fn stored(&mut self, machine: &StateMachine<Id>) -> StateMachine<Id> {
        if let Some((field, blank)) = self.trouble.loses {
            let mut save = serde_json::to_value(machine).unwrap();
            *save.get_mut(field).unwrap() = blank();
            return serde_json::from_value(save).unwrap();
        }
        let mut fresh = StateMachine::new(self.table);
        match self.rng.u8(..8) {
            0 => fresh = machine.clone(),
            1 => fresh.restore(&machine.snapshot()).unwrap(),
            2 => {
                let (snapshot, mut buffer) = (machine.snapshot(), [0; _]);
                let read =
                    snapshot.write_bytes(&mut buffer).map(|it| Snapshot::from_bytes(it).unwrap());
                fresh.restore(&read.unwrap_or(snapshot)).unwrap();
            }
            3 => fresh.load(&machine.save()).unwrap(),
            4 => fresh = StateMachine::from_save(machine.save()),
            5 => fresh = ron::from_str(&ron::to_string(machine).unwrap()).unwrap(),
            6 => fresh = serde_json::from_str(&serde_json::to_string(machine).unwrap()).unwrap(),
            _ => fresh = postcard::from_bytes(&postcard::to_allocvec(machine).unwrap()).unwrap(),
        }
        fresh
    }

    fn interrupt(&mut self, who: usize) {
        let old = self.entities[who];
        let machine = self.stored(&self.game.machine(old).clone());
        let registry = self.game.world().resource::<AppTypeRegistry>().clone();
        let mut entity = self.game.entity(old);
        match self.rng.u8(..6) {
            0 => _ = entity.insert(machine),
            1 => _ = entity.remove::<StateMachine<Id>>().insert(machine),
            2 => *entity.get_mut().unwrap() = machine,
            3 => entity.get_mut::<StateMachine<Id>>().unwrap().clone_from(&machine),
            4 => {
                let registry = registry.read();
                let component =
                    registry.get_type_data::<ReflectComponent>(TypeId::of::<StateMachine<Id>>());
                component.unwrap().apply(&mut entity, &machine);
            }
            _ => {
                let data = entity.take::<Data>().unwrap();
                entity.despawn();
                // So that it does not get the same id.
                self.game.spawn(());
                self.entities[who] = self.game.spawn((data, machine));
            }
        }
    }

    fn disturb(&mut self) {
        for who in 0..MACHINES {
            if self.trouble.interrupts && self.rng.u8(..4) == 0 {
                self.interrupt(who);
            }
            let mut entity = self.game.entity(self.entities[who]);
            match self.rng.u8(..12) {
                0 if self.trouble.interrupts => entity.insert(Shelf::<0>),
                1 if self.trouble.interrupts => entity.insert(Shelf::<1>),
                2 if self.trouble.interrupts => entity.remove::<(Shelf<0>, Shelf<1>)>(),
                3..6 if self.trouble.watches => entity.insert(RecordTransitions::last(4)),
                6 if self.trouble.watches => entity.remove::<RecordTransitions>(),
                _ => continue,
            };
        }
    }

    /// The messages since the last look, and each machine's callbacks with the numbers that they drew.
    fn happened(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for Transitioned { entity, from, to, cause, .. } in self.game.messages::<Id>() {
            let who = self.entities.iter().position(|&it| it == entity);
            lines.extend(who.map(|who| format!("{who}: {from:?} to {to:?} by {cause:?}")));
        }
        for (who, &entity) in self.entities.iter().enumerate() {
            let calls =
                std::mem::take(&mut self.game.entity(entity).get_mut::<Data>().unwrap().0.calls);
            lines.extend(calls.iter().map(|call| format!("{who}: {call:?}")));
        }
        lines
    }
}

fn play(seed: u64, trouble: Trouble) -> Vec<String> {
    let rng = &mut Rng::with_seed(seed);
    let (design, table) = loop {
        let design = Design::random(rng);
        if let Ok(table) = real::table(&design, rng) {
            break (&*Box::leak(Box::new(design)), table);
        }
    };
    let mut run = Run::new(design, table, trouble, seed);
    let mut story = run.happened();
    for frame in 0..FRAMES {
        run.disturb();
        (0..MACHINES).for_each(|who| run.give(who, &Step::random(rng, design), rng));
        story.extend(run.happened());
        run.disturb();
        run.game.step_by(Duration::from_micros(rng.choice([15_625, 16_667, 700, 41_300]).unwrap()));
        story.extend(run.happened());
        story.push(format!("end of frame {frame}"));
        // A chart that loops has told enough by now.
        if story.len() > 5000 {
            break;
        }
    }
    story
}

#[test]
fn nothing_that_a_machine_goes_through_changes_its_future() {
    let seeds = std::env::var("SEEDS").map_or(60, |count| count.parse().expect("SEEDS"));
    for seed in 0..seeds {
        let expected = play(seed, Trouble::default());
        let trouble = Trouble {
            interrupts: true,
            watches: seed % 2 == 1,
            has_threads: seed % 5 == 0,
            loses: None,
        };
        let found = play(seed, trouble);
        for (at, (found, wanted)) in found.iter().zip(&expected).enumerate() {
            assert_eq!(
                found,
                wanted,
                "seed {seed}, after {:#?}",
                &expected[at.saturating_sub(3)..at]
            );
        }
        assert_eq!(found.len(), expected.len(), "seed {seed}");
    }
    assert!(THREADS.lock().unwrap().len() > 1);
}

#[test]
fn a_save_that_drops_a_field_is_caught() {
    let blanks: [(&str, fn() -> Value); 9] = [
        ("events", || json!([])),
        ("counters", || json!([])),
        ("history", || json!([])),
        ("stack", || json!([])),
        ("deferred", || json!(null)),
        ("random", || json!(null)),
        ("fraction", || json!(0)),
        ("speed_thousandths", || json!(1000)),
        ("birth", || json!(0)),
    ];
    for blank in blanks {
        let trouble = Trouble { interrupts: true, loses: Some(blank), ..Trouble::default() };
        let differs = |seed| play(seed, trouble) != play(seed, Trouble::default());
        assert!((0..60).any(differs), "{}", blank.0);
    }
}
