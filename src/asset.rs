//! Chart files as assets.

use std::{backtrace::Backtrace, collections::HashMap, sync::Arc};

use bevy_app::{App, PreUpdate};
use bevy_asset::{
    Asset, AssetApp, AssetEvent, AssetLoader, AssetPath, AssetServer, Assets, AsyncReadExt, Handle,
    LoadContext, UntypedAssetId, VisitAssetDependencies, io::Reader,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use detent_core::{
    Fsm, Save, Table,
    file::{MAX_BYTES, Registry},
};

use crate::{
    EcsFsm, FsmPlugin, StateMachine,
    effects::{Drain, Effect, Runtime},
    type_path::impl_type_path,
};

const ENDINGS: [&str; 2] = [".fsm.ron", ".fsm.json"];

/// A `.fsm.ron` or `.fsm.json` file, loaded as a table for machine type `M`.
///
/// See [`FsmPlugin::with_charts`] and [`StateMachine::from_chart`].
#[derive(Debug)]
pub struct Chart<M: Fsm> {
    table: &'static Table<M>,
}

impl<M: Fsm> Chart<M> {
    /// The table, whose name is the file's asset path.
    pub fn table(&self) -> &'static Table<M> {
        self.table
    }
}

impl<M: Fsm> Asset for Chart<M> {}

impl<M: Fsm> VisitAssetDependencies for Chart<M> {
    fn visit_dependencies(&self, _: &mut impl FnMut(UntypedAssetId)) {}
}

impl_type_path!(Chart);
impl_type_path!(ChartLoader);

impl<M: Fsm> StateMachine<M> {
    /// A machine that runs a chart file, and follows it when it is reloaded.
    ///
    /// It may be spawned before the file has loaded. It then waits, and so do commands to it.
    pub fn from_chart(chart: Handle<Chart<M>>) -> Self {
        let path = chart.path().map(ToString::to_string).unwrap_or_default();
        let mut machine = Self::from_save(Save::unstarted(&path));
        machine.change_waiting(|waiting| waiting.chart = Some(chart.untyped()));
        machine
    }
}

impl<M: EcsFsm> FsmPlugin<M> {
    /// Loads chart files as [`Chart<M>`] assets. `registry` has the functions that they may name.
    ///
    /// # Panics
    ///
    /// When the plugin is added, if Bevy's `AssetPlugin` has not been added before it.
    pub fn with_charts(mut self, registry: Registry<M>) -> Self {
        let registry = Arc::new(registry);
        self.extras.push(Box::new(move |app, _| add_loader(app, registry.clone())));
        self
    }
}

fn add_loader<M: Fsm>(app: &mut App, registry: Arc<Registry<M>>) {
    assert!(
        app.world().contains_resource::<AssetServer>(),
        "`FsmPlugin::<{}>` loads charts, so add it after `AssetPlugin` or `DefaultPlugins`",
        M::TYPE_NAME
    );
    app.world_mut().resource_mut::<Runtime<M>>().tables.find_chart = Some(use_chart::<M>);
    app.init_asset::<Chart<M>>()
        .insert_resource(UsedCharts::<M>(HashMap::new()))
        .register_asset_loader(ChartLoader(registry))
        .add_systems(PreUpdate, follow::<M>);
}

struct ChartLoader<M: Fsm>(Arc<Registry<M>>);

impl<M: Fsm> AssetLoader for ChartLoader<M> {
    type Asset = Chart<M>;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Chart<M>> {
        // One byte past the limit is enough for the refusal.
        let mut bytes = Vec::new();
        reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
        // The mistake is in the file: a backtrace of the loader would only bury its line.
        let loaded = self.0.load(&context.path().to_string(), &bytes).map_err(|mistakes| {
            BevyError::new_with_backtrace(Severity::Error, mistakes, Backtrace::disabled())
        })?;
        for warning in loaded.warnings() {
            log::warn!("{warning}");
        }
        Ok(Chart { table: loaded.table() })
    }

    // No extensions, since a handle's type picks the loader. After a refused reload Bevy tries again
    // by extension, which could give the file to the loader of another machine type.
}

/// The chart files that machines have used, by path. Holding them keeps them watched.
#[derive(Resource)]
struct UsedCharts<M: Fsm>(HashMap<String, Handle<Chart<M>>>);

/// The chart that a waiting machine needs: `Some(None)` while it loads, `None` if `name` is no chart.
fn use_chart<M: Fsm>(
    world: &mut World,
    entity: Entity,
    name: &str,
) -> Option<Option<&'static Table<M>>> {
    if !world.resource::<UsedCharts<M>>().0.contains_key(name) {
        let given = world.get::<StateMachine<M>>(entity)?.waiting()?.chart.clone();
        let handle = given.map(|handle| handle.typed()).or_else(|| {
            let path = AssetPath::try_parse(name)
                .ok()
                .filter(|_| ENDINGS.iter().any(|end| name.ends_with(end)))?;
            Some(world.get_resource::<AssetServer>()?.load(path.into_owned()))
        })?;
        let table = world.resource::<Assets<Chart<M>>>().get(&handle).map(Chart::table);
        world
            .resource_mut::<Runtime<M>>()
            .tables
            .charts
            .extend(table.map(|table| (name.into(), table)));
        world.resource_mut::<UsedCharts<M>>().0.insert(name.into(), handle);
    }
    Some(world.resource::<Runtime<M>>().tables.charts.get(name).copied())
}

/// Moves machines to charts that have loaded or changed.
fn follow<M: Fsm>(
    mut events: MessageReader<AssetEvent<Chart<M>>>,
    (charts, used): (Res<Assets<Chart<M>>>, Res<UsedCharts<M>>),
    machines: Query<(Entity, &StateMachine<M>), Allow<Disabled>>,
    mut runtime: ResMut<Runtime<M>>,
    _: Deferred<Drain<M>>,
) {
    if events.read().count() == 0 {
        return;
    }
    let loaded =
        used.0.iter().filter_map(|(name, handle)| Some((name.clone(), charts.get(handle)?.table)));
    runtime.tables.charts.extend(loaded);
    for (entity, machine) in &machines {
        if machine.is_waiting() || runtime.tables.newer_table(machine).is_some() {
            runtime.push(entity, Effect::Attach);
        }
    }
}
