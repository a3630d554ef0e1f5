//! The loaders, and which of them gets a file.
//!
//! A typed handle picks [`ChartLoader`] by its type. Everything else goes by the file's extension, to
//! [`ChartFileLoader`]. But in processed mode Bevy gives each file one loader, by its extension and
//! whatever the handle. There a lone machine type takes the extensions for itself. With several,
//! machines get their tables from [`ChartFile`]s.

use std::{
    backtrace::Backtrace,
    sync::{Arc, Weak},
};

use bevy_app::{App, PreUpdate};
use bevy_asset::{AssetApp, AssetLoader, AssetServer, AssetServerMode, LoadContext, io::Reader};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use detent_chart::{Diagnostics, Files, Registry};
use detent_core::{Fsm, Table};

use super::{
    Chart, ChartFile,
    includes::{self, Includes},
};
use crate::type_path::impl_type_path;

type Extensions = &'static [&'static str];

const CHARTS: Extensions = &["fsm.ron", "fsm.json", "FSM.RON", "FSM.JSON"];

/// Files that are only included, and need not be whole charts.
const PARTS: Extensions = &["part.fsm.ron", "part.fsm.json"];

/// What the loaders of all machine types share.
#[derive(Resource)]
pub(super) struct Loaders {
    /// The loaders hold it weakly, since it holds the server that holds them.
    pub(super) includes: Arc<Includes>,
    is_processed: bool,
    machine_types: usize,
}

impl Loaders {
    /// Whether the type of a handle decides how its file loads.
    pub(super) fn serve_typed_handles(&self) -> bool {
        !self.is_processed || self.machine_types == 1
    }
}

pub(super) fn add<M: Fsm>(app: &mut App, registry: Arc<Registry<M>>) {
    if !app.world().contains_resource::<Loaders>() {
        let server = app.world().resource::<AssetServer>().clone();
        if server.watching_for_changes() {
            app.add_systems(PreUpdate, includes::watch);
        }
        let is_processed = server.mode() == AssetServerMode::Processed;
        let includes = Arc::new(Includes::new(server));
        app.init_asset::<ChartFile>().insert_resource(Loaders {
            includes,
            is_processed,
            machine_types: 0,
        });
    }
    let mut loaders = app.world_mut().resource_mut::<Loaders>();
    loaders.machine_types += 1;
    let includes = Arc::downgrade(&loaders.includes);

    // Of the loaders that have an extension, the last wins.
    let (typed, untyped): (Extensions, _) = match (loaders.is_processed, loaders.machine_types) {
        (true, 1) => (CHARTS, Some(PARTS)),
        (true, 2) | (false, 1) => (&[], Some(CHARTS)),
        _ => (&[], None),
    };
    if let Some(extensions) = untyped {
        app.register_asset_loader(ChartFileLoader { includes: includes.clone(), extensions });
    }
    app.init_asset::<Chart<M>>().register_asset_loader(ChartLoader {
        registry,
        includes,
        extensions: typed,
    });
}

/// The table of a chart. Its warnings are logged.
pub(super) fn bind<M: Fsm>(
    registry: &Registry<M>,
    files: &Files,
) -> Result<Arc<Table<M>>, Diagnostics> {
    let loaded = registry.load_files(files)?;
    for warning in loaded.warnings() {
        log::warn!("{warning}");
    }
    crate::names::add_chart::<M>(loaded.table().chart(), None);
    crate::checker::search_file(&loaded.table(), files);
    Ok(loaded.table())
}

async fn gather(
    includes: &Weak<Includes>,
    reader: &mut dyn Reader,
    context: &LoadContext<'_>,
) -> Result<Files> {
    let includes = includes.upgrade().ok_or("the app has ended")?;
    Ok(includes.gather(context.path(), reader).await?)
}

struct ChartLoader<M: Fsm> {
    registry: Arc<Registry<M>>,
    includes: Weak<Includes>,
    extensions: Extensions,
}

impl_type_path!(ChartLoader);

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
        let files = gather(&self.includes, reader, context).await?;
        // The mistake is in the file: a backtrace of the loader would only bury its line.
        let table = bind(&self.registry, &files).map_err(|mistakes| {
            BevyError::new_with_backtrace(Severity::Error, mistakes, Backtrace::disabled())
        })?;
        Ok(Chart { table })
    }

    fn extensions(&self) -> &[&str] {
        self.extensions
    }
}

#[derive(TypePath)]
#[type_path = "bevy_detent"]
struct ChartFileLoader {
    includes: Weak<Includes>,
    extensions: Extensions,
}

impl AssetLoader for ChartFileLoader {
    type Asset = ChartFile;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<ChartFile> {
        Ok(ChartFile { files: Arc::new(gather(&self.includes, reader, context).await?) })
    }

    fn extensions(&self) -> &[&str] {
        self.extensions
    }
}
