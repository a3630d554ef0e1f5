//! The fixed limits of a machine. Past one, the answer is an error.

/// States in one table or named machine. Ids run from 0 to 254.
pub const STATES: usize = 255;
/// Levels of nesting, the top level and the leaf included.
pub const DEPTH: usize = 8;
/// States with history in one table.
pub const HISTORY_STATES: usize = 32;
/// Rules in one table. Each branch of a choice and each held event counts as one.
pub const RULES: usize = 4096;
/// The deepest stack that a table may declare, and the depth of a named machine's.
pub const STACK: usize = 8;
/// Transitions in a chain of requests, the first included.
pub const CHAIN: usize = 8;
/// Transitions and actions in one call. With more, the machine is taken to be in a loop.
pub const STEPS: usize = 1000;

/// In Bevy, the length that each of a machine's queues can grow to: sent, held and posted events, and
/// commands that wait for a chart.
pub const QUEUE: usize = 1 << 16;

/// On the core, events that callbacks may leave waiting, unless the machine type says otherwise.
pub const EVENTS_WAITING: usize = 8;
/// On the core, held events in a table that asks for no other number.
pub const EVENTS_HELD: usize = 8;
/// Leaves that are active at once, in the regions of parallel states.
pub const LEAVES: usize = 16;
/// Conditions and operators in one guard.
pub const GUARD_PARTS: usize = 64;
/// Choices inside one another.
pub const CHOICE_DEPTH: usize = 4;
/// Bytes for a machine's clocks, history, stack, timers, random numbers and held events.
pub const MEMORY: usize = 228;
