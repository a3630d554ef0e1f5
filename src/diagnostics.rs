//! Counts for Bevy's diagnostics.

use bevy_app::Last;
use bevy_diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy_ecs::prelude::*;
use detent_core::Fsm;

use crate::{EcsFsm, FsmPlugin, StateMachine, react::Runtime};

/// The diagnostic that counts the machines of type `M`: `detent/<type>/machines`.
pub fn machine_count_path<M: Fsm>() -> DiagnosticPath {
    DiagnosticPath::from_components(["detent", M::TYPE_PATH, "machines"])
}

/// The diagnostic that counts each frame's transitions of type `M`: `detent/<type>/transitions`.
pub fn transition_count_path<M: Fsm>() -> DiagnosticPath {
    DiagnosticPath::from_components(["detent", M::TYPE_PATH, "transitions"])
}

impl<M: EcsFsm> FsmPlugin<M> {
    /// Reports [`machine_count_path`] and [`transition_count_path`] to Bevy's diagnostics each frame.
    pub fn with_diagnostics(mut self) -> Self {
        self.extras.push(Box::new(|app, _| {
            let (machines, transitions) = (machine_count_path::<M>(), transition_count_path::<M>());
            app.register_diagnostic(Diagnostic::new(machines.clone()))
                .register_diagnostic(Diagnostic::new(transitions.clone()));
            let measure = move |mut diagnostics: Diagnostics,
                                mut runtime: ResMut<Runtime<M>>,
                                all: Query<(), With<StateMachine<M>>>| {
                let count = std::mem::take(&mut runtime.transitions);
                diagnostics.add_measurement(&machines, || all.count() as f64);
                diagnostics.add_measurement(&transitions, || count as f64);
            };
            app.add_systems(Last, measure);
        }));
        self
    }
}
