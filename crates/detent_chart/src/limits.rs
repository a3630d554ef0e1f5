//! The limits of the format. Those of every table are the core's.

/// The size of the largest chart file, with all that it includes: 1 MiB.
pub const MAX_BYTES: usize = 1 << 20;

/// The newest version of the format that this release reads.
pub(crate) const VERSION: u32 = 3;

/// Characters in a name.
pub(crate) const MAX_NAME: usize = 255;

/// Errors reported for one file.
pub(crate) const MAX_ERRORS: usize = 200;

/// Events in a machine type, with those of its chart.
pub(crate) const EVENTS: usize = 255;

/// Claims and assumptions in a chart.
pub(crate) const CLAIMS: usize = 1024;

/// Former names in a chart, with those that its included states get.
pub(crate) const FORMER_NAMES: usize = 1024;
