//! The components that a chart file gives its states. Only the plugin knows what they are.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::any::Any;

use super::{Array, Chart};

/// One item of a state's `components`.
#[derive(Clone)]
pub struct StateComponent {
    pub row: u8,
    /// What it is registered as.
    pub name: Box<str>,
    /// That, with its arguments.
    pub text: Box<str>,
    /// What the registry has made of those.
    pub value: Arc<dyn Any + Send + Sync>,
}

impl Chart {
    /// Gives them to a chart that was made at run time.
    pub fn set_components(&mut self, components: Vec<StateComponent>) {
        if !components.is_empty() {
            self.components = Array::Owned(components);
            self.copy = Some(Self { copy: None, ..self.clone() }.into());
        }
    }

    /// Those of all states.
    #[inline]
    pub fn components(&self) -> &[StateComponent] {
        &self.components
    }
}
