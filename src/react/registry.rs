//! What the plugins have declared: the machine types, and what is bound to their states.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use bevy_ecs::{change_detection::Tick, prelude::*};
use bevy_platform::collections::HashMap;
use detent_core::{AsState, Fsm, host::Key};

use super::mask::Mask;
use crate::{state_ref::Label, transitions::Jump};

/// A machine type's place in the registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeIndex(u16);

/// What the bindings need of a machine type.
pub(crate) trait MachineType: Sync {
    fn id(&self) -> TypeId;
    fn path(&self) -> &'static str;
    /// When its callbacks last ran in an update.
    fn last_update(&self, world: &World) -> Option<Tick>;
    /// Applies what waits in the log for the entity's machine.
    fn apply_waiting(&self, world: &mut World, entity: Entity);
    /// Where the entity's machine is, unless it has changed only by transitions since the last time.
    fn take_jump(&self, world: &mut World, entity: Entity) -> Option<Jump>;
    /// Of the active states that have this name or tag, the lowest clock, and that state's place
    /// in written order.
    fn youngest(&self, world: &World, entity: Entity, name: &str) -> Option<(u32, usize)>;
    fn is_paused(&self, world: &World, entity: Entity) -> bool;
    /// Passes an outer machine's pause on to the entity's machine. True if that is a change.
    fn inherit_pause(&self, world: &mut World, entity: Entity, is_paused: bool) -> bool;
    /// Tells the entity's machine what has become of the state that it is a submachine of.
    fn direct(&self, world: &mut World, entity: Entity, directive: Directive);
}

/// What a submachine is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Directive {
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

/// One `with_state_component`, `with_visit_data`, `with_submachine`, or component that files may list.
#[derive(Clone)]
pub(crate) struct Binding {
    /// The name of its state or tag, and the id of the variant if it was given as one.
    pub(super) state: Box<str>,
    id: Option<u8>,
    /// Files say which states have it, and `state` is the name that they list it by.
    pub(crate) is_listed: bool,
    target: TypeId,
    kind: TargetKind,
    /// Inserts a visit's component, unless that is for `enter` to do. It is given the file's value.
    pub(super) insert: Option<Arc<dyn Fn(&mut EntityWorldMut, Option<&dyn Any>) + Send + Sync>>,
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
        let insert = Arc::new(move |entity: &mut EntityWorldMut, _: Option<&dyn Any>| {
            _ = entity.insert(value.clone());
        });
        Self { insert: Some(insert), ..Self::visit_data::<M, C>(state) }
    }

    /// A component that chart files list by `name`.
    #[cfg(feature = "bevy_asset")]
    pub(crate) fn listed<M: Fsm, C: Component + Clone>(name: &str) -> Self {
        let insert = Arc::new(|entity: &mut EntityWorldMut, value: Option<&dyn Any>| {
            if let Some(value) = value.and_then(<dyn Any>::downcast_ref::<C>) {
                entity.insert(value.clone());
            }
        });
        Self { insert: Some(insert), is_listed: true, id: None, ..Self::visit_data::<M, C>(name) }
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
        let id = if let Key::Variant(state) = state { Some(state.id()) } else { None };
        Self { state: state.name().into(), id, is_listed: false, target, kind, insert: None }
    }
}

/// A binding in the registry. Its place there is its bit in a [`Mask`].
#[derive(Clone)]
pub(super) struct Bound {
    pub(super) binding: Binding,
    pub(super) owner: TypeIndex,
    target: usize,
}

/// A component type or a submachine, with every state that it is bound to.
#[derive(Clone)]
pub(super) struct Target {
    id: TypeId,
    pub(super) kind: TargetKind,
    pub(super) bindings: Mask,
}

impl Target {
    pub(super) fn submachine(&self) -> Option<TypeIndex> {
        if let TargetKind::Submachine(submachine) = self.kind { Some(submachine) } else { None }
    }
}

/// A machine type that binds something or is bound, with what each of its states calls for.
#[derive(Clone)]
pub(super) struct Type {
    pub(super) machine: &'static dyn MachineType,
    pub(super) bindings: Mask,
    by_id: Vec<Mask>,
    by_name: HashMap<Box<str>, Mask>,
    /// Those that files list, by the name of their component.
    listed: HashMap<Box<str>, Mask>,
}

impl Type {
    /// Adds the bindings of `state` itself. Each visit renews those.
    #[inline]
    pub(super) fn add_own(&self, state: &Label, mask: &mut Mask) {
        if let Some(of_variant) = self.by_id.get(usize::from(state.id())) {
            mask.add(of_variant);
        }
        if !self.by_name.is_empty() {
            self.by_name.get(state.name()).into_iter().for_each(|of_name| mask.add(of_name));
        }
    }

    /// Adds those and the bindings of its tags, which last while a tag passes from state to state.
    #[inline]
    pub(super) fn add_all(&self, state: &Label, mask: &mut Mask) {
        self.add_own(state, mask);
        state.tags().filter_map(|tag| self.by_name.get(tag)).for_each(|of_tag| mask.add(of_tag));
        self.listed_by(state).for_each(|(_, binding)| mask.set(binding, true));
    }

    /// The place in its chart and the binding of each component that a file lists for `state`.
    #[inline]
    pub(super) fn listed_by(&self, state: &Label) -> impl Iterator<Item = (usize, usize)> {
        let own =
            state.chart().components().iter().enumerate().filter(|(_, it)| it.row == state.row());
        own.filter_map(|(at, it)| Some((at, self.listed.get(&it.name)?.iter().last()?)))
    }

    /// What a machine calls for after `jump`.
    pub(super) fn wanted(&self, jump: &Jump) -> Mask {
        let mut wanted = Mask::default();
        jump.active.iter().for_each(|state| self.add_all(state, &mut wanted));
        wanted
    }
}

#[derive(Clone, Default)]
pub(super) struct Registry {
    types: Vec<Type>,
    pub(super) bindings: Vec<Bound>,
    pub(super) targets: Vec<Target>,
    pub(super) has_submachines: bool,
}

impl Registry {
    pub(super) fn enrol(&mut self, machine: &'static dyn MachineType) -> TypeIndex {
        self.index_of(machine.id()).unwrap_or_else(|| {
            let (bindings, by_id, by_name, listed) = Default::default();
            self.types.push(Type { machine, bindings, by_id, by_name, listed });
            TypeIndex(self.types.len() as u16 - 1)
        })
    }

    pub(super) fn bind(&mut self, owner: TypeIndex, binding: &Binding) {
        let known = self.targets.iter().position(|target| target.id == binding.target);
        let target = known.unwrap_or_else(|| {
            let (id, kind) = (binding.target, binding.kind);
            self.targets.push(Target { id, kind, bindings: Mask::default() });
            self.targets.len() - 1
        });
        let Type { bindings, by_id, by_name, listed, .. } = &mut self.types[usize::from(owner.0)];
        let of_state = match binding.id.map(usize::from) {
            Some(id) => {
                by_id.resize(by_id.len().max(id + 1), Mask::default());
                &mut by_id[id]
            }
            None if binding.is_listed => listed.entry(binding.state.clone()).or_default(),
            None => by_name.entry(binding.state.clone()).or_default(),
        };
        for mask in [of_state, bindings, &mut self.targets[target].bindings] {
            mask.set(self.bindings.len(), true);
        }
        self.has_submachines |= self.targets[target].submachine().is_some();
        self.bindings.push(Bound { binding: binding.clone(), owner, target });
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeIndex, &'static dyn MachineType)> {
        (0..).map(TypeIndex).zip(self.types.iter().map(|it| it.machine))
    }

    pub(super) fn index_of(&self, id: TypeId) -> Option<TypeIndex> {
        self.types().find(|(_, machine)| machine.id() == id).map(|(index, _)| index)
    }

    #[inline]
    pub(super) fn get(&self, index: TypeIndex) -> &Type {
        &self.types[usize::from(index.0)]
    }

    /// The targets of some bindings, once each.
    #[inline]
    pub(super) fn targets_of<'a>(&'a self, mask: &'a Mask) -> impl Iterator<Item = &'a Target> {
        mask.iter().filter_map(|binding| {
            let target = &self.targets[self.bindings[binding].target];
            (target.bindings.common(mask).next() == Some(binding)).then_some(target)
        })
    }

    /// The machine types whose states a target is bound to.
    pub(super) fn owners<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = TypeIndex> {
        target.bindings.iter().map(|binding| self.bindings[binding].owner)
    }

    /// How many machine types are around a submachine's, each a submachine of the next.
    pub(super) fn depth(&self, machine: TypeIndex) -> usize {
        let outer = |&inner: &TypeIndex| {
            self.owners(self.targets.iter().find(|target| target.submachine() == Some(inner))?)
                .next()
        };
        std::iter::successors(outer(&machine), outer).take(self.types.len()).count()
    }
}
