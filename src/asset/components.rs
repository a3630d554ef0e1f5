//! Registering the components that chart files list for their states.

use std::sync::Arc;

use bevy_ecs::component::Component;
use detent_chart::{Arguments, Registry};
use detent_core::Fsm;

use crate::{EcsFsm, FsmPlugin, react::Binding};

/// More methods of a [`Registry`], for the names in a state's `components`.
///
/// They are [state components](FsmPlugin::with_state_component), so an entity has the right ones after
/// a load, a rollback or a reload too.
pub trait RegistryExt: Sized {
    /// Adds a component that takes no arguments, in place of any with that name.
    #[must_use]
    fn component<C: Component + Clone>(self, name: &str, value: C) -> Self {
        self.component_with(name, move |(): &()| value.clone())
    }

    /// Adds a component that is made from the file's [arguments](Arguments), once, as the file loads.
    #[must_use]
    fn component_with<A: Arguments, C: Component + Clone>(
        self,
        name: &str,
        make: impl Fn(&A) -> C + Send + Sync + 'static,
    ) -> Self;
}

impl<M: Fsm> RegistryExt for Registry<M> {
    fn component_with<A: Arguments, C: Component + Clone>(
        self,
        name: &str,
        make: impl Fn(&A) -> C + Send + Sync + 'static,
    ) -> Self {
        let binding = Arc::new(Binding::listed::<M, C>(name));
        self.add_component(name, binding, move |arguments| Arc::new(make(arguments)))
    }
}

impl<M: EcsFsm> FsmPlugin<M> {
    /// Takes the components of a registry whose charts you load yourself, as in a test.
    /// [`with_charts`](Self::with_charts) includes it.
    pub fn with_chart_components(mut self, registry: &Registry<M>) -> Self {
        for binding in registry.component_bindings().filter_map(|it| it.downcast_ref::<Binding>()) {
            self.components.push(binding.clone());
            self.settings.has_state_components = true;
        }
        self
    }
}
