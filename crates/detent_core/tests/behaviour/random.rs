//! Seeded random tables, charts and calls. `STRESS=1000000` raises the count of damaged saves.

mod damaged;
mod design;
mod model;
mod real;

use detent_core::{Save, Snapshot};
use fastrand::Rng;

use self::{
    design::{Call, Design, Hook, Input, Step},
    model::Model,
    real::{Id, Real, Seen, World},
};
use crate::support::{Machine, Memory, Status};

const SEEDS: u64 = 600;
const STEPS: usize = 60;

fn for_each_seed(test: impl Fn(&mut Rng, &'static Design, &[Step], &str)) {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let design = Box::leak(Box::new(Design::random(&mut rng)));
        let steps: Vec<_> = (0..STEPS).map(|_| Step::random(&mut rng, design)).collect();
        test(&mut rng, design, &steps, &format!("seed {seed}"));
    }
}

fn with_memory(design: &Design, rng: &mut Rng) -> Machine<Id, Memory> {
    Machine::new(real::table(design, rng)).with_memory()
}

fn play(machine: &mut impl Real, world: &mut World, steps: &[Step]) -> Vec<Seen> {
    steps.iter().map(|step| machine.play(world, step)).collect()
}

#[test]
fn every_kind_of_machine_agrees_with_a_plain_model_of_the_rules() {
    for_each_seed(|rng, design, steps, seed| {
        let mut model = Model::new(design);
        let expected: Vec<_> = steps.iter().map(|step| model.play(step)).collect();
        let table = real::table(design, rng);
        let bare = Machine::new(table);
        let mut runs = vec![
            play(&mut bare.clone().with_memory(), &mut World::new(design), steps),
            play(&mut bare.clone().with_memory().with_recorder(), &mut World::new(design), steps),
        ];
        if !design.needs_memory() {
            runs.push(play(&mut bare.clone(), &mut World::new(design), steps));
        }
        for (kind, run) in runs.iter().enumerate() {
            for (at, (seen, expected)) in run.iter().zip(&expected).enumerate() {
                assert_eq!(seen, expected, "{seed}, machine {kind}, step {at}: {:?}", steps[at]);
            }
        }
    });
}

/// Follows the calls of one step, and checks that they nest. `open` is the entered states.
fn check_nesting(design: &Design, open: &mut Vec<usize>, seen: &Seen, context: &str) {
    for &Call { hook, state, .. } in &seen.calls {
        match hook {
            Hook::Enter => {
                assert_eq!(design.states[state].parent, open.last().copied(), "{context}");
                open.push(state);
            }
            Hook::Exit => assert_eq!(open.pop(), Some(state), "{context}"),
            Hook::Update => assert!(open.contains(&state), "{context}"),
        }
    }
    assert!(open.iter().eq(seen.active.iter().map(|(state, _)| state)), "{context}");
    let is_leaf = |state: usize| design.states[state].initial.is_none();
    assert!(open.last().is_none_or(|&last| is_leaf(last)), "{context}");
    let transitions = seen.calls.iter().filter(|c| c.hook == Hook::Enter && is_leaf(c.state));
    assert!(transitions.count() <= 8, "{context}");
}

#[test]
fn enters_and_exits_nest_on_one_path_within_the_bound() {
    for_each_seed(|rng, design, steps, seed| {
        let design = Box::leak(Box::new(design.with_every_callback()));
        let (mut machine, mut world) = (with_memory(design, rng), World::new(design));
        let mut open = Vec::new();
        for step in steps.iter().chain([&Step::from(Input::Stop)]) {
            if matches!(step.input, Input::Reset) {
                open.clear();
            }
            check_nesting(design, &mut open, &machine.play(&mut world, step), seed);
        }
        assert!(open.is_empty(), "{seed}");
    });
}

#[test]
fn the_random_runs_reach_the_hard_cases() {
    let reached = std::cell::RefCell::new(std::collections::BTreeSet::new());
    for_each_seed(|_, design, steps, _| {
        let (mut model, mut reached) = (Model::new(design), reached.borrow_mut());
        for seen in steps.iter().map(|step| model.play(step)) {
            reached.extend(seen.calls.iter().filter_map(|call| Some(call.change?.2.as_str())));
            reached.extend((seen.overflows > 0).then_some("overflow"));
            reached.extend((seen.active.len() == 8).then_some("eight levels"));
            reached.extend((seen.stack_depth == 8).then_some("deepest stack"));
        }
    });
    assert_eq!(
        Vec::from_iter(reached.into_inner()).join(", "),
        "chain, deepest stack, deferred, eight levels, event, guard, overflow, pop, push, \
         request, restart, start, stop, timeout"
    );
}

#[test]
fn a_restored_snapshot_replays_the_same() {
    for_each_seed(|rng, design, steps, seed| {
        let (before, after) = steps.split_at(rng.usize(..STEPS));
        let (mut machine, mut world) = (with_memory(design, rng), World::new(design));
        play(&mut machine, &mut world, before);
        let snapshot = machine.snapshot();
        let (first, end) = (play(&mut machine, &mut world, after), machine.snapshot());
        machine.restore(&Snapshot::from_bytes(&snapshot.to_bytes()).unwrap()).expect(seed);
        assert_eq!(play(&mut machine, &mut world, after), first, "{seed}");
        assert_eq!(machine.snapshot(), end, "{seed}");
    });
}

#[test]
fn a_save_replays_the_same_in_a_table_with_shuffled_rows() {
    for_each_seed(|rng, design, steps, seed| {
        let (before, after) = steps.split_at(rng.usize(..STEPS));
        let (mut machine, mut world) = (with_memory(design, rng), World::new(design));
        play(&mut machine, &mut world, before);
        let save = machine.save();
        let stored: Save = match rng.u8(..3) {
            0 => ron::from_str(&ron::to_string(&save).unwrap()).unwrap(),
            1 => serde_json::from_str(&serde_json::to_string(&save).unwrap()).unwrap(),
            _ => postcard::from_bytes(&postcard::to_allocvec(&save).unwrap()).unwrap(),
        };
        let mut shuffled = with_memory(design, rng);
        shuffled.load(&stored).expect(seed);
        let expected = play(&mut machine, &mut world, after);
        assert_eq!(play(&mut shuffled, &mut world, after), expected, "{seed}");
    });
}

/// Whether an update of `dt_ms` would do more than add time.
fn acts(machine: &Machine<Id, Memory>, world: &mut World, step: &Step, dt_ms: u32) -> bool {
    let step = Step { input: Input::Update(dt_ms), ..*step };
    !machine.clone().play(world, &step).calls.is_empty()
}

fn for_each_resting_place(test: impl Fn(&Machine<Id, Memory>, &mut World, &Step, &str)) {
    for_each_seed(|rng, design, steps, seed| {
        let design = Box::leak(Box::new(design.with_every_enter_and_few_updates()));
        let (mut machine, mut world) = (with_memory(design, rng), World::new(design));
        for step in steps {
            machine.play(&mut world, step);
            if machine.is_running() && machine.deferred_name().is_none() {
                test(&machine, &mut world, step, seed);
            }
        }
    });
}

#[test]
fn nothing_happens_before_a_states_idle_time() {
    for_each_resting_place(|machine, world, step, seed| {
        let idle_ms = detent_core::host::Plan::new(&machine.view()).idle_ms;
        if let Some(left @ 1..) = idle_ms.checked_sub(machine.time_in_state_ms()) {
            let eager = Step { guards: [true; 2], delay_ms: 0, ..*step };
            assert!(!acts(machine, world, &eager, left - 1), "{seed}");
        }
    });
}

#[test]
fn nothing_happens_before_a_machine_is_due() {
    for_each_resting_place(|machine, world, step, seed| match machine.due_in_ms(world) {
        None => assert!(!acts(machine, world, step, u32::MAX), "{seed}"),
        Some(0) => assert!(acts(machine, world, step, 0), "{seed}"),
        Some(ms) => {
            assert!(!acts(machine, world, step, ms - 1), "{seed}");
            assert!(acts(machine, world, &Step { guards: [true; 2], ..*step }, ms), "{seed}");
        }
    });
}
