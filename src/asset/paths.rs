//! Between asset paths and the names of charts, which are the same on every platform.

use bevy_asset::AssetPath;
use detent_core::host::normalize_path;

/// The name of the chart at `path`.
pub(super) fn name(path: &AssetPath<'_>) -> String {
    normalize_path(&path.without_label().to_string())
}

/// The path of the chart called `name`. A `#` in it is part of the file's name.
pub(super) fn asset_path(name: &str) -> AssetPath<'static> {
    match name.split_once("://") {
        Some((source, path)) => {
            AssetPath::from_path_buf(path.into()).with_source(source.to_owned())
        }
        None => AssetPath::from_path_buf(name.into()),
    }
}
