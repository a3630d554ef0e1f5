//! The one routine that makes an entity's components and submachines agree with its visits.

use bevy_ecs::{change_detection::Tick, prelude::*};
use detent_core::host::StateLabel;
use smallvec::SmallVec;

use super::{
    Bindings, Order, Phase, TypeIndex,
    record::{Change, Claim, Record},
    registry::{Registry, Target, TargetKind},
};

/// What is to become of one target, in the order in which it is done: a submachine's callbacks may need
/// a state component, so submachines stop before components go and start after they come.
#[derive(Clone, Copy)]
enum Step {
    Close(Order),
    Remove,
    Insert(Keep),
    Open(Order),
}

/// When a component that is there already is left as it is.
#[derive(Clone, Copy)]
enum Keep {
    Never,
    Always,
    /// The user has restored it along with the machine.
    IfWrittenAfter(Tick),
}

impl Step {
    fn rank(self) -> u8 {
        match self {
            Self::Close(_) => 0,
            Self::Remove => 1,
            Self::Insert(_) => 2,
            Self::Open(_) => 3,
        }
    }
}

/// A step, its target, and the claim that the target is made for afterwards.
type Steps = SmallVec<[(Step, u16, Option<Claim>); 4]>;

/// Does nothing unless the record has a change. Hooks and observers may call it again from inside:
/// the inner call then does the rest.
pub(super) fn reconcile(world: &mut World, entity: Entity) {
    let Bindings { registry, records, .. } = world.resource_mut::<Bindings>().into_inner();
    let Some(record) = records.get_mut(&entity) else { return };
    let Some(change) = record.change else { return };
    record.attempt = record.attempt.wrapping_add(1);
    let (registry, attempt) = (registry.clone(), record.attempt);

    let mut steps = Steps::new();
    for (index, target) in (0..).zip(&registry.targets) {
        plan(record, change, index, target, &mut steps);
    }
    steps.sort_by_key(|(step, ..)| step.rank());
    for (step, index, claim) in steps {
        let now = world.change_tick();
        let Some(record) = super::record(world, entity).filter(|it| it.attempt == attempt) else {
            return;
        };
        record.set_supplied(index, claim);
        if let Step::Insert(_) = step {
            record.written_until = now;
        }
        take(world, entity, &registry, &registry.targets[usize::from(index)], step, claim);
    }
    if let Some(record) = super::record(world, entity).filter(|record| record.attempt == attempt) {
        record.end();
        if registry.has_submachines() {
            pass_on_pauses(world, entity);
        }
    }
}

fn plan(record: &Record, change: Change, index: u16, target: &Target, steps: &mut Steps) {
    let owners = || target.owners().filter_map(|owner| record.member(owner));
    let submachine = target.submachine().and_then(|submachine| record.member(submachine));
    let submachine_has_jumped = submachine.is_some_and(|submachine| submachine.has_jumped);
    if owners().next().is_none() {
        return steps.extend(submachine_has_jumped.then_some((
            Step::Open(Order::RunFreely),
            index,
            None,
        )));
    }
    let before = record.supplied(index);
    let after = record.winner(target, before);
    let has_jumped = owners().any(|owner| owner.has_jumped);
    let is_undecided = owners().any(|owner| owner.phase == Phase::Undecided);

    let mut add = |step, claim| steps.push((step, index, claim));
    match (change, target.kind, after) {
        (Change::Transition, ..) if before == after => {}
        (Change::Transition, TargetKind::Component(_), None) => add(Step::Remove, None),
        (Change::Transition, TargetKind::Component(_), _) => add(Step::Insert(Keep::Never), after),
        (Change::Transition, TargetKind::Submachine(_), _) => {
            if before.is_some() {
                add(Step::Close(Order::Stop), None);
            }
            if after.is_some() {
                add(Step::Open(Order::Start), after);
            }
        }

        (_, TargetKind::Component(_), _) if !has_jumped => {}
        (_, TargetKind::Component(_), None) if is_undecided => {}
        (_, TargetKind::Component(_), None) => add(Step::Remove, None),
        (_, TargetKind::Component(_), Some(claim)) => {
            let is_anothers = before.is_some_and(|before| before.binding != claim.binding);
            let keep =
                if is_anothers { Keep::IfWrittenAfter(record.users_after()) } else { Keep::Always };
            add(Step::Insert(keep), after);
        }

        (_, TargetKind::Submachine(_), Some(_)) => add(Step::Open(Order::Resume), after),
        (Change::Jump { is_final }, TargetKind::Submachine(_), None) => {
            let is_certain = !is_undecided && (is_final || has_jumped);
            add(Step::Close(if is_certain { Order::Reset } else { Order::Hold }), None);
        }
    }
}

fn take(
    world: &mut World,
    entity: Entity,
    registry: &Registry,
    target: &Target,
    step: Step,
    claim: Option<Claim>,
) {
    let now = world.change_tick();
    match (target.kind, step) {
        (TargetKind::Submachine(submachine), Step::Close(order) | Step::Open(order)) => {
            registry.machine(submachine).obey(world, entity, order);
        }
        (TargetKind::Component(fns), Step::Remove) => {
            world.get_entity_mut(entity).iter_mut().for_each(fns.remove);
        }
        (TargetKind::Component(fns), Step::Insert(keep)) => {
            let (Ok(mut entity), Some(claim)) = (world.get_entity_mut(entity), claim) else {
                return;
            };
            let is_kept = match keep {
                Keep::Never => false,
                Keep::Always => (fns.last_changed)(&entity).is_some(),
                Keep::IfWrittenAfter(tick) => {
                    (fns.last_changed)(&entity).is_some_and(|it| it.is_newer_than(tick, now))
                }
            };
            if !is_kept {
                target.bindings[usize::from(claim.binding)].1.renew(&mut entity);
            }
        }
        _ => {}
    }
}

/// Gives each submachine the pause of the machine whose state it runs in, through any depth of submachines.
pub(crate) fn pass_on_pauses(world: &mut World, entity: Entity) {
    let registry = world.resource::<Bindings>().registry.clone();
    for _ in &registry.targets {
        let mut has_changed = false;
        for (index, target) in (0..).zip(&registry.targets) {
            let Some(submachine) = target.submachine() else { continue };
            let claim = super::record(world, entity).and_then(|record| record.supplied(index));
            let outer =
                claim.map(|claim| registry.machine(target.bindings[usize::from(claim.binding)].0));
            let is_paused = outer.is_some_and(|outer| outer.is_paused(world, entity));
            has_changed |= registry.machine(submachine).inherit_pause(world, entity, is_paused);
        }
        if !has_changed {
            return;
        }
    }
}

/// Removes the components of the `crossed` states that no visit calls for. A state's `enter` may
/// insert its component by a command, which is applied even if the state has been left by then.
pub(super) fn remove_strays(
    world: &mut World,
    entity: Entity,
    registry: &Registry,
    record: &Record,
    machine: TypeIndex,
    crossed: &[StateLabel],
) {
    for (index, target) in (0..).zip(&registry.targets) {
        let is_crossed = target.bindings.iter().any(|(owner, binding)| {
            *owner == machine
                && crossed
                    .iter()
                    .any(|state| binding.is_of_state(state) || binding.is_of_tag_of(state))
        });
        if is_crossed && record.supplied(index).is_none() {
            take(world, entity, registry, target, Step::Remove, None);
        }
    }
}
