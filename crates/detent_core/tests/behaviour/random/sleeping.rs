//! A machine that sleeps for as long as it says misses nothing.

use super::{
    design::{Design, Hold, Input, Level, Rule, Step, Unit},
    for_each_seed, leak,
    real::{Real, Roomy, World, roomy},
};
use crate::support::Status;

struct Resting<'a> {
    design: &'static Design,
    machine: &'a Roomy,
    step: Step,
}

impl Resting<'_> {
    /// Whether these updates would do more than add time. A held event may expire in them.
    fn acts(&self, updates_ms: &[u32]) -> bool {
        let (mut machine, held) = (self.machine.clone(), self.machine.held_events().count());
        let mut states = self.design.states.iter().chain([&self.design.table]);
        let can_expire = states.any(|state| state.holds.is_some_and(|it| it.limit.is_some()));
        updates_ms.iter().any(|&dt_ms| {
            let step = Step { input: Input::Update(dt_ms), ..self.step };
            let seen = machine.play(&mut World::new(self.design), &step);
            !seen.calls.is_empty() || (seen.held.len() != held && !(can_expire && dt_ms > 0))
        })
    }

    fn due_in_ms(&self) -> Option<u32> {
        self.machine.due_in_ms(World::new(self.design).before(&self.step))
    }

    fn with_guards(&self, guards: [bool; 2], delay_ms: u32) -> Self {
        Self { step: Step { guards, delay_ms, ..self.step }, ..*self }
    }
}

fn for_each_resting_place(test: impl Fn(&Resting, &str)) {
    for_each_seed(|rng, design, steps, seed| {
        let design = leak(design.with_every_enter_and_few_updates());
        let (mut machine, mut world) = (roomy(design, rng), World::new(design));
        for (at, &step) in steps.iter().enumerate() {
            machine.play(&mut world, &step);
            if machine.is_running() && machine.deferred_name().is_none() {
                test(&Resting { design, machine: &machine, step }, &format!("{seed}, step {at}"));
            }
        }
    });
}

#[test]
fn nothing_happens_before_a_states_idle_time() {
    for_each_resting_place(|resting @ Resting { machine, .. }, seed| {
        let idle_ms = detent_core::host::Plan::new(&machine.view()).idle_ms;
        if let Some(left @ 1..) = idle_ms.checked_sub(machine.time_in_state_ms())
            && machine.held_events().next().is_none()
        {
            assert!(!resting.with_guards([true; 2], 0).acts(&[left - 1]), "{seed}");
        }
    });
}

#[test]
fn nothing_happens_before_a_machine_is_due() {
    for_each_resting_place(|resting, seed| {
        let Some(quiet_ms) = resting.due_in_ms().map_or(Some(u32::MAX), |ms| ms.checked_sub(1))
        else {
            return;
        };
        assert!(!resting.acts(&[quiet_ms]), "{seed}");
        // A window can open and close within that time, and a tick passes with each update.
        assert!(!resting.acts(&[(quiet_ms / 12).min(8); 12]), "{seed}");
    });
}

#[test]
fn a_machine_is_due_only_for_a_reason() {
    for_each_resting_place(|resting @ Resting { design, machine, step }, seed| {
        let counts_ticks = design.states.iter().chain([&design.table]).any(|state| {
            state.rules.iter().any(Rule::counts_ticks)
                || matches!(state.holds, Some(Hold { limit: Some((Unit::Ticks, _)), .. }))
        });
        match resting.due_in_ms() {
            Some(0) if design.level < Level::Rich => assert!(resting.acts(&[0]), "{seed}"),
            Some(ms) if design.level < Level::Rich => {
                // The longest wait that can be written is told a millisecond short.
                let ms = if ms == u32::MAX - 1 { u32::MAX } else { ms };
                assert!(resting.with_guards([true; 2], step.delay_ms).acts(&[ms]), "{seed}");
            }
            // An update may only use up a period, or draw a branch that is active. That must end.
            Some(0) if !counts_ticks && !resting.acts(&[0; 200]) => {
                let mut machine = Roomy::clone(machine);
                machine.update(World::new(design).before(step), 0);
                assert_ne!(
                    Resting { machine: &machine, ..*resting }.due_in_ms(),
                    Some(0),
                    "{seed}"
                );
            }
            _ => {}
        }
    });
}
