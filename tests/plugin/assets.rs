//! Chart files as Bevy's assets, on real folders under the real file watcher.

mod game;
mod hidden;
mod includes;
mod loading;
mod paths;
mod processed;
mod reloads;
