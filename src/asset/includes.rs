//! Reads the files that charts include, and reloads a chart when one of those changes.
//!
//! Bevy can follow what a loader reads, but only if the load succeeds, so fixing a part would not
//! bring back a chart that it had broken. Bevy also never forgets such a link, and overflows the
//! stack once the links form a cycle. So while Bevy watches for changes, the parts are read again
//! every few frames.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    io,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use bevy_asset::{AssetPath, AssetServer, AssetServerMode, AsyncReadExt, io::Reader};
use bevy_ecs::prelude::*;
use bevy_tasks::IoTaskPool;
use detent_chart::{Files, MAX_BYTES};

use super::{loaders::Loaders, paths};

const FRAMES_BETWEEN_LOOKS: u32 = 10;

/// The hash of a file's content, or `None` if it cannot be read.
type Content = Option<u64>;

pub(super) struct Includes {
    server: AssetServer,
    watched: Mutex<HashMap<AssetPath<'static>, Part>>,
    hasher: RandomState,
    is_looking: AtomicBool,
}

#[derive(Default)]
struct Part {
    /// The charts that include it, each with what it read.
    readers: HashSet<(AssetPath<'static>, Content)>,
    /// What the last look found.
    latest: Option<Content>,
}

impl Includes {
    pub(super) fn new(server: AssetServer) -> Self {
        Self {
            server,
            watched: Mutex::default(),
            hasher: RandomState::new(),
            is_looking: false.into(),
        }
    }

    /// The chart that `reader` has, with all that it includes.
    pub(super) async fn gather(
        &self,
        chart: &AssetPath<'static>,
        reader: &mut dyn Reader,
    ) -> io::Result<Files> {
        let mut files = Files::new(&paths::name(chart), &read_to_limit(reader).await?);
        while let Some(part) = files.wanted().map(paths::asset_path) {
            let bytes = self.read(&part).await;
            if self.is_watched(&part) {
                self.watched()
                    .entry(part)
                    .or_default()
                    .readers
                    .insert((chart.clone(), self.content(&bytes)));
            }
            files.add(bytes);
        }
        Ok(files)
    }

    async fn read(&self, path: &AssetPath<'static>) -> io::Result<Vec<u8>> {
        let source = self.server.get_source(path.source()).map_err(io::Error::other)?;
        let reader = match self.server.mode() {
            AssetServerMode::Unprocessed => source.reader(),
            AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other)?,
        };
        read_to_limit(&mut reader.read(path.path()).await.map_err(io::Error::other)?).await
    }

    fn is_watched(&self, path: &AssetPath<'static>) -> bool {
        let has_watcher = self.server.get_source(path.source()).is_ok_and(|source| {
            source.event_receiver().or(source.processed_event_receiver()).is_some()
        });
        has_watcher && self.server.watching_for_changes()
    }

    fn watched(&self) -> MutexGuard<'_, HashMap<AssetPath<'static>, Part>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn content(&self, bytes: &io::Result<Vec<u8>>) -> Content {
        bytes.as_ref().ok().map(|bytes| self.hasher.hash_one(bytes))
    }

    /// Reloads each chart that read something else in a part than it now has.
    async fn look(&self) {
        let paths: Vec<_> = self.watched().keys().cloned().collect();
        let mut stale = HashSet::new();
        for path in paths {
            let content = self.content(&self.read(&path).await);
            // A file that is being written looks different the next time.
            if let Some(part) = self.watched().get_mut(&path)
                && part.latest.replace(content) == Some(content)
            {
                stale.extend(
                    part.readers.extract_if(|&(_, read)| read != content).map(|(chart, _)| chart),
                );
            }
        }
        self.watched().retain(|_, part| {
            part.readers.retain(|(chart, _)| self.server.get_path_id(chart).is_some());
            !part.readers.is_empty()
        });
        stale.into_iter().for_each(|chart| self.server.reload(chart));
    }
}

/// One byte past the limit is enough for the refusal.
async fn read_to_limit(reader: &mut dyn Reader) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

pub(super) fn watch(loaders: Res<Loaders>, mut frames: Local<u32>) {
    let includes = &loaders.includes;
    *frames = (*frames + 1) % FRAMES_BETWEEN_LOOKS;
    if *frames > 0
        || includes.watched().is_empty()
        || includes.is_looking.swap(true, Ordering::Acquire)
    {
        return;
    }
    let includes = includes.clone();
    let look = async move {
        includes.look().await;
        includes.is_looking.store(false, Ordering::Release);
    };
    IoTaskPool::get().spawn(look).detach();
}
