//! A chart that is edited at random while a machine is saved, or runs.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{
    STEPS, active,
    design::{
        ACTIONS, Branch, Call, Design, Hook, Input, Rule, State, Step, TABLE, Target, Time,
        Trigger, Unit,
    },
    follow, for_each_seed, leak,
    real::{self, Real, World, roomy},
};
use crate::{
    hosted::{FORGET, Hosted},
    support::Status,
};

/// The actions of the rules that are watched: each state's one `after`, and its `done`.
const DOSE: usize = ACTIONS - 1;
const DONE: usize = ACTIONS - 2;

fn staying(trigger: Trigger, action: usize) -> Rule {
    let branch = Branch { guard: None, action: Some(action), target: Target::Stay };
    Rule { trigger, during: None, lasts: None, branch, reenter: false, carry: false }
}

fn after(ms: u32, action: usize) -> Rule {
    staying(Trigger::After(Time::Fixed(Unit::Ms, ms)), action)
}

fn free_watched_actions(target: &mut Target) {
    let branches = match target {
        Target::Choose(branches) => branches.iter_mut().collect(),
        Target::Random(branches) | Target::Best(_, branches) => {
            branches.iter_mut().map(|(_, branch)| branch).collect()
        }
        _ => Vec::new(),
    };
    for branch in branches {
        branch.action = branch.action.map(|action| action % DONE);
        free_watched_actions(&mut branch.target);
    }
}

fn with_watched_rules(design: &Design, rng: &mut Rng) -> Design {
    let mut design = design.with_every_enter_and_few_updates();
    design.actions[DONE..].fill(Vec::new());
    for state in design.states.iter_mut().chain([&mut design.table]) {
        state.initial.iter_mut().for_each(free_watched_actions);
        for Rule { branch, .. } in &mut state.rules {
            branch.action = branch.action.map(|action| action % DONE);
            free_watched_actions(&mut branch.target);
        }
    }
    for number in 0..design.states.len() {
        let (is_leaf, state) = (design.is_leaf(number), &mut design.states[number]);
        let dose = (!state.is_final).then(|| after(rng.u32(1..20), DOSE));
        state
            .rules
            .splice(..0, (!is_leaf).then(|| staying(Trigger::Done, DONE)).into_iter().chain(dose));
    }
    design
}

/// Changes something at `number`. The result may be no table.
fn edit(design: &mut Design, number: usize, rng: &mut Rng) {
    let (count, is_leaf, parent) =
        (design.states.len(), design.is_leaf(number), design.states[number].parent);
    let new = State { callbacks: [Some(Vec::new()), None, Some(Vec::new())], ..State::default() };
    let state = &mut design.states[number];
    let timers = usize::from(!is_leaf)..state.rules.len();
    match rng.u8(..7) {
        0 => state.rules.insert(timers.start, after(rng.u32(1..90), rng.usize(..DONE))),
        1 => rng.shuffle(&mut state.rules[timers]),
        2 => {
            for rule in state.rules.iter_mut().filter(|rule| rule.branch.action == Some(DOSE)) {
                *rule = after(rng.u32(1..20), DOSE);
            }
        }
        3 if is_leaf => (state.is_final, state.rules, state.holds) = (true, Vec::new(), None),
        4 if is_leaf && count < 14 => {
            (state.is_final, state.initial) = (false, Some(Target::Go(count)));
            state.rules.insert(0, staying(Trigger::Done, DONE));
            design.states.push(State { parent: number, is_final: rng.bool(), ..new });
        }
        5 if count < 14 => {
            state.parent = count;
            let rules = vec![staying(Trigger::Done, DONE)];
            design.states.push(State { parent, initial: Some(Target::Go(number)), rules, ..new });
            let around = design.states.get_mut(parent).unwrap_or(&mut design.table);
            around.initial.iter_mut().for_each(|initial| *initial = Target::Go(count));
        }
        _ => {
            state.parent = rng
                .choice([TABLE, rng.clone().usize(..=number)])
                .filter(|&it| it < number)
                .unwrap_or(TABLE);
        }
    }
}

/// The states that have been entered, and those whose watched rules have fired in this visit.
#[derive(Default)]
struct Visits {
    open: BTreeSet<usize>,
    dosed: BTreeSet<usize>,
    done: BTreeSet<usize>,
}

impl Visits {
    fn follow(&mut self, design: &Design, calls: &[Call], seed: &str) {
        follow(design, &mut self.open, calls, seed);
        for call in calls {
            match (call.hook, call.action, call.state) {
                (Hook::Enter, _, Some(state)) => {
                    _ = (self.dosed.remove(&state), self.done.remove(&state));
                }
                (_, Some((DOSE, _)), Some(state)) => {
                    assert!(self.dosed.insert(state), "{seed}: again in {state}");
                }
                (_, Some((DONE, _)), Some(state)) => _ = self.done.insert(state),
                _ => {}
            }
        }
    }

    fn play(
        &mut self,
        design: &'static Design,
        machine: &mut impl Real,
        steps: &[Step],
        seed: &str,
    ) {
        for step in steps.iter().filter(|step| !matches!(step.input, Input::Reset)) {
            self.follow(design, &machine.play(&mut World::new(design), step).calls, seed);
        }
    }

    /// The entered states that have a final child entered.
    fn finished(&self, design: &Design) -> Vec<usize> {
        let finals =
            self.open.iter().map(|&state| &design.states[state]).filter(|state| state.is_final);
        finals.map(|state| state.parent).filter(|&parent| parent != TABLE).collect()
    }
}

#[test]
fn a_load_or_a_reload_after_random_edits_is_refused_or_right() {
    let mut reached = BTreeSet::new();
    for_each_seed(|rng, old, steps, seed| {
        let old = leak(with_watched_rules(old, rng));
        if real::table(old, rng).is_err() {
            return;
        }
        let (before, after) = steps.split_at(rng.usize(..STEPS));
        let (mut machine, mut visits) = (roomy(old, rng), Visits::default());
        visits.play(old, &mut machine, before, seed);
        let mut new = old.clone();
        for _ in 0..4 {
            let (mut edited, number) = (new.clone(), rng.choice(&visits.open).map_or(0, |&it| it));
            edit(&mut edited, number, rng);
            new = if real::table(&edited, rng).is_ok() { edited } else { new };
        }

        let (new, was_finished) = (leak(new), visits.finished(old));
        let (mut resumed, is_reload) = (roomy(new, rng), rng.bool());
        if is_reload {
            let mut hosted = Hosted::new(resumed.table());
            hosted.put_save(&machine.save(), FORGET).expect(seed);
            visits.open.retain(|state| active(&hosted).contains(state));
            resumed.load(&hosted.save()).expect(seed);
        } else if resumed.load(&machine.save()).is_ok() {
            assert!(
                machine.active().all(|(name, ms)| resumed.time_in_ms(name) == Some(ms)),
                "{seed}"
            );
        } else {
            assert!(!resumed.is_running(), "{seed}");
            reached.insert("refusal");
            return;
        }
        reached
            .extend(visits.dosed.iter().any(|it| visits.open.contains(it)).then_some("fired rule"));
        reached.extend((active(&resumed) != visits.open).then_some("new parent"));

        visits.play(new, &mut resumed, &[Input::Update(0).into()], seed);
        for state in visits.finished(new).iter().filter(|state| !was_finished.contains(state)) {
            let was_cut =
                resumed.overflows() > machine.overflows() || resumed.overflows() == u8::MAX;
            assert!(visits.done.contains(state) || was_cut, "{seed}: {state} is stuck on done");
            reached.insert("newly done");
        }
        visits.play(new, &mut resumed, after, seed);
        visits.play(new, &mut resumed, &[Input::Stop.into()], seed);
        assert!(visits.open.is_empty(), "{seed}");
    });
    assert_eq!(Vec::from_iter(reached), ["fired rule", "new parent", "newly done", "refusal"]);
}
