//! Seeded random tables, charts and calls. `SEEDS=20000` plays more of them, and `STRESS=1000000`
//! raises the count of damaged saves.

mod damaged;
mod design;
mod edits;
mod generate;
mod model;
mod real;
mod sleeping;
mod stored;

use std::{cell::Cell, collections::BTreeSet};

use detent_core::{
    ErrorKind, MaybeRecorder, TableErrorKind,
    host::{Trace, Tracer, View},
};
use fastrand::Rng;

use self::{
    design::{Ask, Call, Design, Hook, Input, Seen, Step, TABLE},
    model::Model,
    real::{Id, Real, World, number, roomy},
};
use crate::support::{Machine, Status};

const STEPS: usize = 60;

/// A design that is within the limits of a table.
fn design(rng: &mut Rng) -> Design {
    loop {
        let design = Design::random(rng);
        match real::table(&design, rng) {
            Ok(_) => return design,
            Err(error) => assert_eq!(error.kind(), TableErrorKind::TooMuchMemory, "{error}"),
        }
    }
}

fn leak(design: Design) -> &'static Design {
    Box::leak(Box::new(design))
}

fn for_each_seed(mut test: impl FnMut(&mut Rng, &'static Design, &[Step], &str)) {
    let seeds: u64 = std::env::var("SEEDS").map_or(0, |count| count.parse().expect("SEEDS"));
    for seed in 0..seeds.max(600) {
        let mut rng = Rng::with_seed(seed);
        let design = leak(design(&mut rng));
        let steps: Vec<_> = (0..STEPS).map(|_| Step::random(&mut rng, design)).collect();
        test(&mut rng, design, &steps, &format!("seed {seed}"));
    }
}

fn play(machine: &mut impl Real, world: &mut World, steps: &[Step]) -> Vec<Seen> {
    steps.iter().map(|step| machine.play(world, step)).collect()
}

fn active(machine: &impl Status<Id>) -> BTreeSet<usize> {
    machine.active().map(|(name, _)| number(name)).collect()
}

#[test]
fn every_kind_of_machine_agrees_with_a_plain_model_of_the_rules() {
    let mut reached = BTreeSet::new();
    for_each_seed(|rng, design, steps, seed| {
        let mut model = Model::new(design);
        let expect = |step| Some(model.play(step)).filter(|_| !model.has_piled_up);
        let expected: Vec<_> = steps.iter().map_while(expect).collect();
        let machine = roomy(design, rng);
        let mut runs = vec![
            play(&mut machine.clone(), &mut World::new(design), steps),
            play(&mut machine.clone().with_recorder::<4>(), &mut World::new(design), steps),
        ];
        if machine.table().memory_bytes() == 0 {
            runs.push(play(&mut Machine::new(machine.table()), &mut World::new(design), steps));
        }
        for (kind, run) in runs.iter().enumerate() {
            for (at, (seen, expected)) in run.iter().zip(&expected).enumerate() {
                assert_eq!(seen, expected, "{seed}, machine {kind}, step {at}: {:?}", steps[at]);
            }
        }

        reached.append(&mut model.reached);
        for seen in expected {
            reached.extend(seen.calls.iter().filter_map(|call| Some(call.change?.2.as_str())));
            let catches_up = seen.calls.iter().any(|call| matches!(call.action, Some((_, 2..))));
            reached.extend(catches_up.then_some("several periods"));
            reached.extend((seen.overflows > 0).then_some("overflow"));
            let is_deep = seen.active.iter().any(|&(state, _)| design.path(state).len() == 8);
            reached.extend(is_deep.then_some("eight levels"));
            reached.extend((seen.stack_depth == 8).then_some("deepest stack"));
            reached.extend(seen.is_finished.then_some("finished"));
        }
    });
    // The runs must come to the hard cases.
    assert_eq!(
        Vec::from_iter(reached).join(", "),
        "always, chain, conflict, deepest stack, deferred, done, eight levels, event, finished, \
         guard, guard that lasted, held event discarded, held event dropped, held event expired, \
         held event taken, join, kept by a margin, loop, no longer done, \
         overflow, pop, push, push from several leaves, queue full, request, restart, \
         rule aimed at another region, several periods, start, stop, timeout, \
         timeouts in several regions"
    );
}

/// Counts the events that a machine tells of having dropped.
#[derive(Clone, Copy)]
struct Dropped<'a>(&'a Cell<usize>);

impl Tracer for Dropped<'_> {
    fn trace(&mut self, _: &View<'_>, trace: Trace<'_>) {
        use ErrorKind::{Discarded, EventDropped, NotRunning, QueueFull};
        let is_drop = matches!(
            trace,
            Trace::Expired(_)
                | Trace::Dropped(Discarded | EventDropped | NotRunning | QueueFull, _)
        );
        self.0.set(self.0.get() + usize::from(is_drop));
    }
}

impl MaybeRecorder for Dropped<'_> {
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }
}

/// The model enters nothing after a failure but on the way to its rule's target, and gives each event one
/// fate. It does not say which leaves a callback is told of while some are missing.
#[test]
fn failures_come_first_and_no_event_goes_untold() {
    let mut reached = BTreeSet::new();
    let without_leaves = |mut seen: Seen| {
        for call in &mut seen.calls {
            (call.current, call.change) =
                (None, call.change.map(|(.., cause)| (None, None, cause)));
            if call.hook == Hook::Action {
                (call.state, call.time_ms) = (None, 0);
            }
        }
        Seen { previous: None, ..seen }
    };
    for_each_seed(|rng, design, steps, seed| {
        let (design, dropped) = (leak(design.with_failures(rng)), Cell::new(0));
        let mut machine = roomy(design, rng).with_tracer(Dropped(&dropped));
        let (mut model, mut world) = (Model::new(design), World::new(design));
        let mut open = BTreeSet::new();
        for (at, step) in steps.iter().enumerate() {
            let seen = machine.play(&mut world, step);
            open.retain(|_| !matches!(step.input, Input::Reset));
            follow(design, &mut open, &seen.calls, seed);
            assert!(
                open == active(&machine) && (open.is_empty() || design.is_complete(&open)),
                "{seed}"
            );
            let expected = model.play(step);
            if model.has_piled_up {
                continue;
            }
            assert_eq!(
                without_leaves(seen),
                without_leaves(expected),
                "{seed}, step {at}: {step:?}"
            );
            assert_eq!(dropped.get(), model.dropped, "{seed}, step {at}");
        }
        reached.append(&mut model.reached);
    });
    for case in [
        "failure answered",
        "failure in the answer",
        "failure not answered",
        "regions entered after a failure",
        "loop",
    ] {
        assert!(reached.contains(case), "{case}");
    }
}

/// Follows `calls`, and checks that they nest. `open` is the entered states.
fn follow(design: &Design, open: &mut BTreeSet<usize>, calls: &[Call], context: &str) {
    for &Call { hook, state, .. } in calls.iter().filter(|call| call.hook != Hook::Action) {
        let state = state.unwrap();
        let parent = design.states[state].parent;
        assert!(parent == TABLE || open.contains(&parent), "{context}");
        let fits = match hook {
            Hook::Enter => open.insert(state),
            Hook::Exit => design.subtree(state, open) == [state] && open.remove(&state),
            _ => open.contains(&state),
        };
        assert!(fits, "{context}: {hook:?} of {state}");
    }
}

/// Plays `steps` on a machine whose states have every callback, and checks that its calls nest.
fn check_nesting(
    design: &'static Design,
    machine: &mut (impl Real + Status<Id>),
    steps: &[Step],
    context: &str,
) {
    let mut open = active(machine);
    for step in steps.iter().chain([&Input::Stop.into()]) {
        assert!(open.is_empty() || design.is_complete(&open), "{context}: {open:?}");
        if matches!(step.input, Input::Reset) {
            open.clear();
        }
        follow(design, &mut open, &machine.play(&mut World::new(design), step).calls, context);
        assert_eq!(open, active(machine), "{context}");
    }
    assert!(open.is_empty(), "{context}");
}

#[test]
fn enters_and_exits_nest() {
    for_each_seed(|rng, design, steps, seed| {
        let design = leak(design.with_every_callback());
        check_nesting(design, &mut roomy(design, rng), steps, seed);
    });
}

#[test]
fn the_recorder_names_every_event_and_says_no_rule_only_if_there_is_none() {
    for_each_seed(|rng, design, steps, seed| {
        let (mut machine, world) = (roomy(design, rng), &mut World::new(design));
        for step in steps {
            if let Input::Ask(Ask::Send(event)) = step.input {
                let mut recorded = machine.clone().with_recorder::<4000>();
                recorded.play(world, step);
                let (text, name) = (recorded.recording().to_string(), format!("E{}", event.kind));
                let first = text.lines().find(|line| line.contains(&name));
                let first = first.unwrap_or_else(|| panic!("{seed}: no {name} in:\n{text}"));

                let states = active(&machine).into_iter().chain([TABLE]).map(|it| design.state(it));
                let is_known = states.into_iter().any(|state| {
                    state.rules.iter().any(|rule| rule.is_on(event.kind))
                        || state.holds.is_some_and(|it| it.kind == event.kind)
                });
                let has_no_rule = machine.is_running() && !machine.is_finished() && !is_known;
                assert_eq!(first.contains("no rule for event"), has_no_rule, "{seed}:\n{text}");
            }
            machine.play(world, step);
        }
    });
}
