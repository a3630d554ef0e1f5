//! The visits that an entity's machines are making, and which of them supplies each bound thing.

use bevy_ecs::change_detection::Tick;
use detent_core::{Fsm, Status, host::StateLabel};
use smallvec::SmallVec;

use super::{
    TypeIndex,
    registry::{Registry, Target},
};
use crate::machine::StateMachine;

/// A state that a transition entered or exited.
pub(crate) enum Crossing {
    Exited(StateLabel),
    Entered(StateLabel),
}

/// Where a machine is after a jump: a change that is no transition.
#[derive(Clone)]
pub(crate) struct Standing {
    /// Each parent is before its children.
    pub(crate) active: Vec<StateLabel>,
    pub(crate) phase: Phase,
    /// When its type's callbacks last ran in an update.
    pub(crate) last_update: Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// It runs, or has stopped.
    Decided,
    /// It has yet to start.
    Unstarted,
    /// It waits for its table, and will then be found running.
    Undecided,
    /// The entity has no such machine.
    Absent,
}

fn answers_to(state: &StateLabel, name: &str) -> bool {
    state.name() == name || state.tags().any(|tag| tag == name)
}

impl Standing {
    pub(crate) fn of<M: Fsm>(machine: &StateMachine<M>, last_update: Tick) -> Self {
        let phase = match machine.waiting() {
            Some(waiting) if waiting.save.save().current_name().is_some() => Phase::Undecided,
            Some(_) => Phase::Unstarted,
            None if machine.0.waits_to_start() => Phase::Unstarted,
            None => Phase::Decided,
        };
        Self { active: StateLabel::active(machine.view()).collect(), phase, last_update }
    }

    pub(crate) fn absent(last_update: Tick) -> Self {
        Self { active: Vec::new(), phase: Phase::Absent, last_update }
    }

    /// Whether what is scoped to the state or tag `name` is to go, when the jump has `ended` these.
    pub(super) fn has_ended(&self, name: &str, ended: Option<&[StateLabel]>) -> bool {
        let among = |states: &[StateLabel]| states.iter().any(|state| answers_to(state, name));
        match self.phase {
            Phase::Decided | Phase::Absent => !among(&self.active),
            // An entity may be tied to a state ahead of the start.
            Phase::Unstarted => ended.is_none_or(among),
            Phase::Undecided => false,
        }
    }
}

/// How the visits have changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Transition,
    Jump { is_final: bool },
}

#[derive(Clone)]
struct Visit {
    machine: TypeIndex,
    state: StateLabel,
    /// What tells it from other visits to the state. It is never [`TAG`].
    serial: u32,
}

/// The serial of a tag's visit, which goes on while the tag passes from state to state.
const TAG: u32 = 0;

/// A visit's call for a target.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Claim {
    /// Its place in the target's bindings.
    pub(super) binding: u16,
    serial: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    machine: TypeIndex,
    pub(super) phase: Phase,
    /// It is part of the change that is being reconciled.
    pub(super) has_jumped: bool,
}

#[derive(Clone, Default)]
pub(super) struct Record {
    /// The machine types that the entity has, or has had.
    members: SmallVec<[Member; 2]>,
    /// Oldest first.
    visits: SmallVec<[Visit; 2]>,
    /// By the target's index, the claim that it was last made for.
    supplied: SmallVec<[(u16, Claim); 2]>,
    last_serial: u32,
    /// The change that the entity has yet to be made to agree with.
    pub(super) change: Option<Change>,
    /// Counts the starts of reconciling, so that one can tell that another has overtaken it.
    pub(super) attempt: u32,
    /// A component that has been written after this was written by the user.
    pub(super) written_until: Tick,
    /// What that was when a machine began to wait for its table.
    before_waiting: Option<Tick>,
}

/// # Changing the visits
impl Record {
    fn begin_visit(&mut self, machine: TypeIndex, state: &StateLabel) {
        self.last_serial = self.last_serial.checked_add(1).unwrap_or(TAG + 1);
        self.visits.push(Visit { machine, state: state.clone(), serial: self.last_serial });
    }

    pub(super) fn follow(&mut self, machine: TypeIndex, crossings: &[Crossing]) {
        for crossing in crossings {
            let (Crossing::Exited(state) | Crossing::Entered(state)) = crossing;
            self.visits
                .retain(|visit| visit.machine != machine || visit.state.name() != state.name());
            if let Crossing::Entered(_) = crossing {
                self.begin_visit(machine, state);
            }
        }
        self.change = Some(Change::Transition);
    }

    /// Returns the states whose visits have ended, unless it was not known which there were. A state
    /// that is still active keeps its visit.
    pub(super) fn jump(
        &mut self,
        machine: TypeIndex,
        standing: &Standing,
    ) -> Option<Vec<StateLabel>> {
        let was_known = self.member(machine).is_none_or(|member| member.phase != Phase::Undecided);
        self.members.retain(|member| member.machine != machine);
        self.members.push(Member { machine, phase: standing.phase, has_jumped: true });

        let find = |name: &str| standing.active.iter().find(|state| state.name() == name);
        let mut ended = Vec::new();
        self.visits.retain(|visit| match find(visit.state.name()) {
            _ if visit.machine != machine => true,
            // After a reload the same name is a state of another table.
            Some(state) => {
                visit.state = state.clone();
                true
            }
            None => {
                ended.push(visit.state.clone());
                false
            }
        });
        for state in &standing.active {
            if !self.visits_of(machine).any(|visit| visit.state.name() == state.name()) {
                self.begin_visit(machine, state);
            }
        }
        was_known.then_some(ended)
    }

    /// After a jump, only the clocks tell which visit began last. A submachine starts after its state.
    pub(super) fn order_by_age(
        &mut self,
        registry: &Registry,
        clock: impl Fn(TypeIndex, &StateLabel) -> u32,
    ) {
        self.visits.sort_by_key(|it| {
            (std::cmp::Reverse(clock(it.machine, &it.state)), registry.depth(it.machine))
        });
    }

    pub(super) fn begin(&mut self, change: Change, updates: impl Iterator<Item = Tick>, now: Tick) {
        let later = |a: Tick, b: Tick| if b.is_newer_than(a, now) { b } else { a };
        (self.change, self.written_until) = (Some(change), updates.fold(self.written_until, later));
    }

    pub(super) fn end(&mut self) {
        self.change = None;
        let waits = self.members.iter().any(|member| member.phase == Phase::Undecided);
        self.before_waiting = waits.then(|| self.users_after());
        self.members.iter_mut().for_each(|member| member.has_jumped = false);
    }

    pub(super) fn set_supplied(&mut self, target: u16, claim: Option<Claim>) {
        self.supplied.retain(|(known, ..)| *known != target);
        self.supplied.extend(claim.map(|claim| (target, claim)));
    }
}

/// # Reading
impl Record {
    fn visits_of(&self, machine: TypeIndex) -> impl Iterator<Item = &Visit> {
        self.visits.iter().filter(move |visit| visit.machine == machine)
    }

    pub(super) fn member(&self, machine: TypeIndex) -> Option<Member> {
        self.members.iter().copied().find(|member| member.machine == machine)
    }

    /// A component that has been written after this belongs with the jump that is being followed.
    pub(super) fn users_after(&self) -> Tick {
        self.before_waiting.unwrap_or(self.written_until)
    }

    /// Whether the entity had a machine of this type when last seen.
    pub(super) fn has(&self, machine: TypeIndex) -> bool {
        self.member(machine).is_some_and(|member| member.phase != Phase::Absent)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.iter().all(|member| member.phase == Phase::Absent)
    }

    /// Whether a machine is in a state, or has a tag.
    pub(super) fn is_in(&self, machine: TypeIndex, name: &str) -> bool {
        self.visits_of(machine).any(|visit| answers_to(&visit.state, name))
    }

    pub(super) fn supplied(&self, target: u16) -> Option<Claim> {
        self.supplied.iter().find(|(known, _)| *known == target).map(|(_, claim)| *claim)
    }

    /// The claims on a target, oldest first.
    fn claims<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = (&'a Visit, Claim)> {
        self.visits.iter().filter_map(|visit| {
            let own =
                || (0..).zip(&target.bindings).filter(|(_, (owner, _))| *owner == visit.machine);
            let of_state = own().find(|(_, (_, binding))| binding.is_of_state(&visit.state));
            let claim = of_state
                .map(|(binding, _)| Claim { binding, serial: visit.serial })
                .or_else(|| {
                    let (binding, _) =
                        own().find(|(_, (_, binding))| binding.is_of_tag_of(&visit.state))?;
                    Some(Claim { binding, serial: TAG })
                })?;
            Some((visit, claim))
        })
    }

    /// The claim that a target is to be made for: the innermost, and of those the last entered.
    /// A submachine that runs already goes on for as long as its own claim lasts.
    pub(super) fn winner(&self, target: &Target, supplied: Option<Claim>) -> Option<Claim> {
        if target.submachine().is_some()
            && self.claims(target).any(|(_, claim)| Some(claim) == supplied)
        {
            return supplied;
        }
        self.claims(target)
            .reduce(|best, next| {
                let is_outer =
                    next.0.machine == best.0.machine && next.0.state.is_around(&best.0.state);
                if is_outer { best } else { next }
            })
            .map(|(_, claim)| claim)
    }

    pub(super) fn is_closed(&self, registry: &Registry, submachine: TypeIndex) -> bool {
        registry.targets.iter().filter(|target| target.submachine() == Some(submachine)).any(
            |target| {
                target.owners().any(|owner| self.member(owner).is_some())
                    && self.winner(target, None).is_none()
            },
        )
    }
}
