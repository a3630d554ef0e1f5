//! What the plugins have declared: the machine types, and what is bound to their states.

use std::{any::TypeId, sync::Arc};

use bevy_ecs::{change_detection::Tick, prelude::*};
use detent_core::{
    AsState, Fsm,
    host::{Key, StateLabel},
};

use super::{Standing, TypeIndex};

/// What the bindings need of a machine type.
pub(crate) trait MachineType: Sync {
    fn id(&self) -> TypeId;
    fn path(&self) -> &'static str;
    fn has_scoped_entities(&self, world: &World) -> bool;
    /// Applies the effects that wait for the entity's machine.
    fn apply_waiting(&self, world: &mut World, entity: Entity);
    /// Where the entity's machine is, unless it has changed only by transitions since the last time.
    fn take_jump(&self, world: &mut World, entity: Entity) -> Option<Standing>;
    /// For how long it has been in an active state.
    fn clock(&self, world: &World, entity: Entity, state: &StateLabel) -> u32;
    fn is_paused(&self, world: &World, entity: Entity) -> bool;
    /// Passes an outer machine's pause on to the entity's machine. True if that is a change.
    fn inherit_pause(&self, world: &mut World, entity: Entity, is_paused: bool) -> bool;
    /// Tells the entity's machine what has become of the state that it is a submachine of.
    fn obey(&self, world: &mut World, entity: Entity, order: Order);
}

/// What a submachine is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    /// Its state has been entered: start afresh.
    Start,
    /// Its state has been left: stop.
    Stop,
    /// Its state is active, by no transition: go on as it is.
    Resume,
    /// Its state is not active, by no transition: be reset, with no callback.
    Reset,
    /// Its state is not active, but may yet turn out to be: stand still, and lose nothing.
    Hold,
    /// The entity has no outer machine.
    RunFreely,
}

/// One `with_state_component`, `with_visit_data` or `with_submachine`.
#[derive(Clone)]
pub(crate) struct Binding {
    state: BoundState,
    target: TypeId,
    kind: TargetKind,
    insert: Option<Insert>,
}

type Insert = Arc<dyn Fn(&mut EntityWorldMut) + Send + Sync>;

#[derive(Clone)]
enum BoundState {
    Variant(u8),
    /// A state or a tag.
    Name(Box<str>),
}

#[derive(Clone, Copy)]
pub(super) enum TargetKind {
    Component(ComponentFns),
    Submachine(TypeIndex),
}

#[derive(Clone, Copy)]
pub(super) struct ComponentFns {
    /// When the entity's component was last written, if it has one.
    pub(super) last_changed: fn(&EntityWorldMut) -> Option<Tick>,
    pub(super) remove: fn(&mut EntityWorldMut),
}

impl Binding {
    pub(crate) fn component<M: Fsm, C: Component + Clone>(
        state: impl AsState<M>,
        value: C,
    ) -> Self {
        let insert: Insert = Arc::new(move |entity| _ = entity.insert(value.clone()));
        Self { insert: Some(insert), ..Self::visit_data::<M, C>(state) }
    }

    /// A component that the state's own `enter` inserts.
    pub(crate) fn visit_data<M: Fsm, C: Component>(state: impl AsState<M>) -> Self {
        let fns = ComponentFns {
            last_changed: |entity| Some(entity.get_change_ticks::<C>()?.changed),
            remove: |entity| _ = entity.remove::<C>(),
        };
        Self::new(state.key(), TypeId::of::<C>(), TargetKind::Component(fns))
    }

    pub(crate) fn submachine<M: Fsm>(state: Key<'_, M>, id: TypeId, submachine: TypeIndex) -> Self {
        Self::new(state, id, TargetKind::Submachine(submachine))
    }

    fn new<M: Fsm>(state: Key<'_, M>, target: TypeId, kind: TargetKind) -> Self {
        let state = match state {
            Key::Variant(state) => BoundState::Variant(state.id()),
            Key::Name(name) => BoundState::Name(name.into()),
        };
        Self { state, target, kind, insert: None }
    }

    #[inline]
    pub(super) fn is_of_state(&self, state: &StateLabel) -> bool {
        match &self.state {
            BoundState::Variant(id) => state.id() == *id,
            BoundState::Name(name) => state.name() == &**name,
        }
    }

    #[inline]
    pub(super) fn is_of_tag_of(&self, state: &StateLabel) -> bool {
        matches!(&self.state, BoundState::Name(name) if state.tags().any(|tag| tag == &**name))
    }

    /// Gives the entity a new visit's component. If that is for `enter` to make, takes away the last.
    pub(super) fn renew(&self, entity: &mut EntityWorldMut) {
        match (&self.insert, self.kind) {
            (Some(insert), _) => insert(entity),
            (None, TargetKind::Component(fns)) => (fns.remove)(entity),
            (None, TargetKind::Submachine(_)) => {}
        }
    }
}

/// A component type or a submachine, with every state that it is bound to.
#[derive(Clone)]
pub(super) struct Target {
    id: TypeId,
    pub(super) kind: TargetKind,
    pub(super) bindings: Vec<(TypeIndex, Binding)>,
}

impl Target {
    pub(super) fn owners(&self) -> impl Iterator<Item = TypeIndex> {
        self.bindings.iter().map(|(owner, _)| *owner)
    }

    pub(super) fn submachine(&self) -> Option<TypeIndex> {
        if let TargetKind::Submachine(submachine) = self.kind { Some(submachine) } else { None }
    }
}

#[derive(Clone, Default)]
pub(super) struct Registry {
    types: Vec<&'static dyn MachineType>,
    pub(super) targets: Vec<Target>,
}

impl Registry {
    pub(super) fn enrol(&mut self, machine: &'static dyn MachineType) -> TypeIndex {
        self.index_of(machine.id()).unwrap_or_else(|| {
            self.types.push(machine);
            TypeIndex(self.types.len() as u16 - 1)
        })
    }

    pub(super) fn bind(&mut self, owner: TypeIndex, binding: &Binding) {
        let target = match self.targets.iter().position(|target| target.id == binding.target) {
            Some(at) => &mut self.targets[at],
            None => self.targets.push_mut(Target {
                id: binding.target,
                kind: binding.kind,
                bindings: Vec::new(),
            }),
        };
        target.bindings.push((owner, binding.clone()));
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeIndex, &'static dyn MachineType)> {
        (0..).map(TypeIndex).zip(self.types.iter().copied())
    }

    pub(super) fn index_of(&self, id: TypeId) -> Option<TypeIndex> {
        self.types().find(|(_, machine)| machine.id() == id).map(|(index, _)| index)
    }

    pub(super) fn machine(&self, index: TypeIndex) -> &'static dyn MachineType {
        self.types[usize::from(index.0)]
    }

    /// How many machine types are around a submachine's, each a submachine of the next.
    pub(super) fn depth(&self, machine: TypeIndex) -> usize {
        let outer = |&inner: &TypeIndex| {
            self.targets.iter().find(|target| target.submachine() == Some(inner))?.owners().next()
        };
        std::iter::successors(outer(&machine), outer).take(self.types.len()).count()
    }

    pub(super) fn has_submachines(&self) -> bool {
        self.targets.iter().any(|target| target.submachine().is_some())
    }
}
