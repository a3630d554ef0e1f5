//! What Studio keeps of each source. `docs/reference/studio.md` states these.

const MIB: usize = 1 << 20;

/// The sources that are open at once, and the simulations.
pub const SESSIONS: usize = 16;
/// The past of its machines. Beyond it, the oldest is dropped.
pub const HISTORY_BYTES: usize = 64 * MIB;
/// Its censuses. Beyond it, the older ones are thinned out.
pub const CENSUS_BYTES: usize = 32 * MIB;
/// The frames that can be saved as a recording.
pub const TAPE_BYTES: usize = 32 * MIB;
/// Its tables. Beyond it, no more is read.
pub const DESCRIPTION_BYTES: usize = 128 * MIB;
/// The tables and machines that speak at once. Beyond it, no more is read.
pub const FEEDS: usize = 4096;
/// The machines whose past is kept.
pub const MACHINES: usize = 2048;
/// The lines of log text.
pub const LOG_LINES: usize = 10_000;
pub const BREAKPOINTS: usize = 64;
