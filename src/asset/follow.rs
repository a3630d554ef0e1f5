//! Gives machines the charts that they wait for, and the newer forms of those that they run.

use std::{collections::HashMap, sync::Arc};

use bevy_app::{App, PreUpdate};
use bevy_asset::{AssetEvent, AssetServer, Assets, Handle, LoadedUntypedAsset, UntypedHandle};
use bevy_ecs::{
    archetype::{Archetype, ArchetypeEntity},
    prelude::*,
};
use detent_chart::{Files, Registry};
use detent_core::{
    Fsm, Table,
    host::{OneLine, is_chart_path, normalize_path},
};

use super::{
    Chart, ChartFile,
    loaders::{self, Loaders},
    paths,
};
use crate::{
    StateMachine,
    react::{self, Drain, Runtime},
};

pub(super) fn add<M: Fsm>(app: &mut App, registry: Arc<Registry<M>>) {
    app.world_mut().resource_mut::<Runtime<M>>().tables.find_chart = Some(find_chart::<M>);
    // A machine may come with a table that has been reloaded since.
    app.world_mut().resource_mut::<Runtime<M>>().attaches_all = true;
    app.insert_resource(UsedCharts { registry, by_name: HashMap::new() })
        .add_systems(PreUpdate, notice::<M>);
}

/// The chart files that machines use. Holding them keeps them watched.
#[derive(Resource)]
struct UsedCharts<M: Fsm> {
    registry: Arc<Registry<M>>,
    by_name: HashMap<String, UsedChart<M>>,
}

impl<M: Fsm> UsedCharts<M> {
    /// Whether only the plugin has this table, and the asset if it came from one.
    fn is_idle(&self, name: &str, table: &Arc<Table<M>>) -> bool {
        let is_asset = self.by_name.get(name).is_some_and(|chart| chart.bound.is_none());
        Arc::strong_count(table) <= 1 + usize::from(is_asset)
    }
}

struct UsedChart<M: Fsm> {
    own: Own<M>,
    /// The handle that the first machine came with. It stands in until the plugin's own has loaded.
    given: Option<Handle<Chart<M>>>,
    /// The last [`ChartFile`] that was made a table, or refused.
    bound: Option<Arc<Files>>,
}

/// The plugin's own handle, whose path is spelt as the file watcher spells it.
enum Own<M: Fsm> {
    Typed(Handle<Chart<M>>),
    /// Where Bevy lets no type choose the loader.
    Untyped(Handle<LoadedUntypedAsset>),
}

impl<M: Fsm> UsedChart<M> {
    fn load(world: &World, name: &str, given: Option<Handle<Chart<M>>>) -> Self {
        let (server, path) = (world.resource::<AssetServer>(), paths::asset_path(name));
        let own = match &given {
            _ if !world.resource::<Loaders>().serve_typed_handles() => {
                Own::Untyped(server.load_builder().load_untyped(path))
            }
            Some(given) if given.path().is_none_or(|given| *given == path) => {
                Own::Typed(given.clone())
            }
            _ => Own::Typed(server.load(path)),
        };
        Self { own, given, bound: None }
    }

    /// Its table, unless there is none, or the last one still holds.
    fn newest(&mut self, world: &World, registry: &Registry<M>) -> Option<Arc<Table<M>>> {
        let charts = world.resource::<Assets<Chart<M>>>();
        let own = match &self.own {
            Own::Typed(handle) => Some(handle.id().untyped()),
            Own::Untyped(handle) => {
                world.resource::<Assets<LoadedUntypedAsset>>().get(handle).map(|it| it.handle.id())
            }
        };
        if let Some(file) =
            own.and_then(|id| world.resource::<Assets<ChartFile>>().get(id.try_typed().ok()?))
        {
            if self
                .bound
                .replace(file.files.clone())
                .is_some_and(|last| Arc::ptr_eq(&last, &file.files))
            {
                return None;
            }
            if let Some(given) = self.given.take() {
                log::warn!(
                    "in processed mode with several machine types, Bevy cannot load `{}` as a `Chart<{}>`: \
                     its machines run all the same, and `StateMachine::from_chart_path` avoids Bevy's error",
                    OneLine(given.path().map(paths::name).unwrap_or_default()),
                    M::TYPE_NAME,
                );
            }
            return loaders::bind(registry, &file.files)
                .map_err(|mistakes| log::error!("{mistakes}"))
                .ok();
        }
        let own = own.and_then(|id| charts.get(id.try_typed().ok()?));
        own.or_else(|| charts.get(self.given.as_ref()?)).map(Chart::table)
    }
}

/// The chart that a waiting machine needs: `Some(None)` while it loads, `None` if `name` is no chart.
fn find_chart<M: Fsm>(
    world: &mut World,
    entity: Entity,
    name: &str,
) -> Option<Option<Arc<Table<M>>>> {
    if let Some(table) = world.resource::<Runtime<M>>().tables.charts.get(name) {
        return Some(Some(table.clone()));
    }
    // A save from an earlier release may have any spelling.
    let name = normalize_path(name);
    if !world.resource::<UsedCharts<M>>().by_name.contains_key(&name) {
        let given = world.get::<StateMachine<M>>(entity)?.waiting()?.chart.clone();
        if given.is_none() && !is_chart_path(&name) {
            return None;
        }
        let used = UsedChart::load(world, &name, given.map(UntypedHandle::typed));
        world.resource_mut::<UsedCharts<M>>().by_name.insert(name.clone(), used);
        update_tables::<M>(world);
    }
    Some(world.resource::<Runtime<M>>().tables.charts.get(&name).cloned())
}

fn update_tables<M: Fsm>(world: &mut World) {
    world.resource_scope(|world, used: Mut<UsedCharts<M>>| {
        let UsedCharts { registry, by_name } = used.into_inner();
        for (name, chart) in by_name {
            let newest = chart.newest(world, registry).map(|table| (name.clone(), table));
            world.resource_mut::<Runtime<M>>().tables.charts.extend(newest);
        }
    });
}

fn notice<M: Fsm>(
    mut charts: MessageReader<AssetEvent<Chart<M>>>,
    mut files: MessageReader<AssetEvent<ChartFile>>,
    mut untyped: MessageReader<AssetEvent<LoadedUntypedAsset>>,
    loaders: Res<Loaders>,
    (runtime, used): (Res<Runtime<M>>, Res<UsedCharts<M>>),
    // Buffers are applied in this order, so what `follow` queues is applied with it.
    (mut commands, _): (Commands, Deferred<Drain<M>>),
) {
    let other_changes = files.read().count() + untyped.read().count();
    if charts.read().count() > 0 || (other_changes > 0 && !loaders.serve_typed_handles()) {
        commands.queue(follow::<M>);
    }
    if runtime.tables.charts.iter().any(|(name, table)| used.is_idle(name, table)) {
        // A machine may still wait for it.
        commands.queue(follow::<M>);
        commands.queue(release::<M>);
    }
}

/// Lets go of the charts that no machine runs. Bevy frees them unless the game has a handle.
fn release<M: Fsm>(world: &mut World) {
    react::drain::<M>(world);
    world.resource_scope(|world, mut used: Mut<UsedCharts<M>>| {
        world.resource_mut::<Runtime<M>>().tables.charts.retain(|name, table| {
            !used.is_idle(name, table) || used.by_name.remove(name).is_none()
        });
    });
}

/// Moves machines to charts that have loaded or changed.
fn follow<M: Fsm>(world: &mut World) {
    update_tables::<M>(world);
    let Some(component) = world.component_id::<StateMachine<M>>() else { return };
    let tables = &world.resource::<Runtime<M>>().tables;
    // A query would pass over the entities that any disabling component hides.
    let archetypes = world.archetypes().iter().filter(|archetype| archetype.contains(component));
    let entities = archetypes.flat_map(Archetype::entities).map(ArchetypeEntity::id);
    let needs_table =
        |machine: &StateMachine<M>| machine.is_waiting() || tables.newer_table(machine).is_some();
    let outdated: Vec<_> =
        entities.filter(|&entity| world.get(entity).is_some_and(needs_table)).collect();

    let mut runtime = world.resource_mut::<Runtime<M>>();
    outdated.into_iter().for_each(|entity| runtime.push(entity, react::attach::<M>));
}
