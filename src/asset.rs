//! Chart files as assets.

mod components;
mod follow;
mod includes;
mod loaders;
mod paths;

use std::sync::Arc;

use bevy_app::{App, Plugin, PreStartup};
use bevy_asset::{Asset, AssetPath, AssetServer, Handle, UntypedAssetId, VisitAssetDependencies};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use detent_chart::{Files, Registry};
use detent_core::{Fsm, Save, Table};

pub use self::components::RegistryExt;
use crate::{EcsFsm, FsmPlugin, StateMachine, type_path::impl_type_path};

/// A `.fsm.ron` or `.fsm.json` file, loaded as a table for machine type `M`.
///
/// See [`FsmPlugin::with_charts`] and [`StateMachine::from_chart`].
#[derive(Debug)]
pub struct Chart<M: Fsm> {
    table: Arc<Table<M>>,
}

impl<M: Fsm> Chart<M> {
    /// The table, whose name is the file's asset path. It is freed when no asset, machine or
    /// handle uses it any more.
    pub fn table(&self) -> Arc<Table<M>> {
        self.table.clone()
    }
}

impl<M: Fsm> Asset for Chart<M> {}

impl<M: Fsm> VisitAssetDependencies for Chart<M> {
    fn visit_dependencies(&self, _: &mut impl FnMut(UntypedAssetId)) {}
}

impl_type_path!(Chart);

/// A chart file that was loaded with no machine type, as `load_folder` and `load_untyped` do.
///
/// It loads whatever mistakes it has, since most of those depend on the machine type. To run it, give
/// its path to [`StateMachine::from_chart_path`].
#[derive(Asset, TypePath, Debug)]
#[type_path = "bevy_detent"]
pub struct ChartFile {
    files: Arc<Files>,
}

impl ChartFile {
    /// It, with the files that it includes.
    pub fn files(&self) -> &Files {
        &self.files
    }
}

impl<M: Fsm> StateMachine<M> {
    /// A machine that runs a chart file, and follows it when it is reloaded.
    ///
    /// It may be spawned before the file has loaded. It then waits, and so do commands to it.
    pub fn from_chart(chart: Handle<Chart<M>>) -> Self {
        let mut machine = Self::from_chart_path(chart.path().cloned().unwrap_or_default());
        if let Some(waiting) = machine.waiting_mut() {
            waiting.chart = Some(chart.untyped());
        }
        machine
    }

    /// [`from_chart`](Self::from_chart) by the file's asset path. The plugin loads it.
    pub fn from_chart_path<'a>(path: impl Into<AssetPath<'a>>) -> Self {
        let mut machine = Self::from_save(Save::unstarted(&paths::name(&path.into())));
        machine.waiting_mut().into_iter().for_each(|waiting| waiting.needs_migration = false);
        machine
    }
}

impl<M: EcsFsm> FsmPlugin<M> {
    /// Loads chart files as [`Chart<M>`] assets. `registry` has the functions and components that they may name.
    pub fn with_charts(mut self, registry: Registry<M>) -> Self {
        self = self.with_chart_components(&registry);
        let registry = Arc::new(registry);
        self.extras.push(Box::new(move |app, _| {
            #[cfg(feature = "studio")]
            crate::studio::add_manifest(app, registry.manifest().to_json());
            if app.world().contains_resource::<AssetServer>() {
                add(app, &registry);
            } else {
                app.add_plugins(LateCharts(registry.clone()));
            }
        }));
        self
    }
}

fn add<M: Fsm>(app: &mut App, registry: &Arc<Registry<M>>) {
    loaders::add(app, registry.clone());
    follow::add(app, registry.clone());
}

/// Waits for an `AssetPlugin` that is added after the machine type's plugin.
struct LateCharts<M: Fsm>(Arc<Registry<M>>);

impl<M: Fsm> Plugin for LateCharts<M> {
    fn build(&self, app: &mut App) {
        app.add_systems(PreStartup, |charts: Option<Res<bevy_asset::Assets<Chart<M>>>>| {
            assert!(
                charts.is_some(),
                "`FsmPlugin::<{}>` loads charts, so the app needs `AssetPlugin`, and `App::finish` if it is not started by `run`",
                M::TYPE_NAME
            );
        });
    }

    fn finish(&self, app: &mut App) {
        if app.world().contains_resource::<AssetServer>() {
            add(app, &self.0);
        }
    }
}
