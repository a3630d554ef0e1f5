//! The keys of the format, for the reader, the schema and Studio's forms.

#![allow(missing_docs, reason = "each key has its own help")]

use crate::limits::VERSION;

/// A key, what it takes, and what it means.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub takes: Takes,
    pub help: &'static str,
    /// It makes a rule ask how long its state has been active, and nothing else.
    pub is_clock_condition: bool,
}

/// What a key's value is.
#[derive(Clone, Copy, Debug)]
pub enum Takes {
    Flag,
    Text,
    Number { least: u32, most: u32 },
    Path,
    History,
    State,
    Initial,
    Names,
    Event,
    Events,
    Holds,
    Declarations,
    Callbacks,
    Guard,
    Time,
    Components,
    Range,
    Weight,
    States,
    Rules,
    Claims,
    Guards,
    Duration,
}

const fn key(name: &'static str, takes: Takes, help: &'static str) -> Key {
    Key { name, takes, help, is_clock_condition: false }
}

const fn clock_condition(name: &'static str, takes: Takes, help: &'static str) -> Key {
    Key { is_clock_condition: true, ..key(name, takes, help) }
}

/// The keys of a rule's clock conditions, which are their keywords in `table!` too.
pub fn clock_conditions() -> impl Iterator<Item = &'static str> {
    RULE.iter().filter(|key| key.is_clock_condition).map(|key| key.name)
}

const DESCRIPTION: Key = key("description", Takes::Text, "Words for people and tools.");
const WAS: Key = key("was", Takes::Names, "Its former names, so that old saves load.");
const HOLD: Key = key("hold", Takes::Holds, "Events to keep for later if no rule takes them.");

#[rustfmt::skip]
pub const CHART: [Key; 13] = [
    key("version", Takes::Number { least: 1, most: VERSION }, "The version of the format."),
    key("initial", Takes::Initial, "The state to start in, or a choice of it."),
    key("stack", Takes::Number { least: 0, most: 8 }, "The depth of the stack for `push` and `pop`."),
    key("any", Takes::Rules, "Rules that hold in every state."),
    key("states", Takes::States, "The states."),
    DESCRIPTION,
    HOLD,
    key("queue", Takes::Number { least: 1, most: 255 }, "How many events can be held."),
    key("seed", Takes::Flag, "Callbacks can draw random numbers."),
    key("events", Takes::Declarations, "The file's own events, which code sends by name, and the former names of any event."),
    key("claims", Takes::Claims, "What the checker is to prove."),
    key("assume", Takes::Guards, "Guards that are always true, which the checker may rely on."),
    key("$schema", Takes::Text, "Where an editor finds this schema."),
];

#[rustfmt::skip]
pub const STATE: [Key; 17] = [
    key("name", Takes::State, "Its name, unique in the chart."),
    key("enter", Takes::Callbacks, "What runs as it is entered."),
    key("update", Takes::Callbacks, "What runs on each update while it is active."),
    key("exit", Takes::Callbacks, "What runs as it is left."),
    key("initial", Takes::Initial, "The child to enter first, or a choice of it."),
    key("history", Takes::History, "It goes back to the child, or the very leaf, that was last active."),
    key("requested", Takes::Flag, "Code asks for it, so it needs no rule that leads to it."),
    key("rules", Takes::Rules, "Its rules, tried in written order."),
    key("states", Takes::States, "The states inside it."),
    DESCRIPTION,
    key("final", Takes::Flag, "Its parent is done while it is active."),
    key("parallel", Takes::Flag, "All its children are active at once."),
    key("tags", Takes::Names, "Names that it shares with other states."),
    HOLD,
    key("include", Takes::Path, "The chart file that has its contents, relative to this one."),
    WAS,
    key("components", Takes::Components, "What its entity has while it is active."),
];

#[rustfmt::skip]
pub const RULE: [Key; 22] = [
    key("on", Takes::Events, "The event that triggers it, or several."),
    key("when", Takes::Guard, "A guard, or guards joined by `!`, `&&`, `||` and `in(State)`."),
    key("after", Takes::Time, "How long its state must have been active."),
    key("to", Takes::State, "The state to go to."),
    key("push", Takes::State, "The state to go to, remembering the current one."),
    key("pop", Takes::Flag, "It goes back to the state last pushed."),
    key("reenter", Takes::Flag, "It exits and enters a target that is already active."),
    key("carry", Takes::Flag, "The target starts at the time by which `after` was overshot."),
    key("do", Takes::Callbacks, "Its actions. With no target, the machine stays where it is."),
    key("always", Takes::Flag, "It is tried after every transition and event, and on each update."),
    key("done", Takes::Flag, "It is tried when its state reaches a final child."),
    key("every", Takes::Time, "It fires each time that this much has passed."),
    key("once", Takes::Flag, "The delay is read once, as the visit begins."),
    clock_condition("during", Takes::Range, "It is tried only while its state's clock is in this range."),
    key("choose", Takes::Rules, "Branches, of which the first whose `when` passes is taken."),
    key("random", Takes::Rules, "Branches, of which one is drawn by `weight`."),
    key("weight", Takes::Weight, "How likely this branch of `random` is."),
    DESCRIPTION,
    key("for", Takes::Duration, "How long `when` must have passed on every update."),
    key("best", Takes::Rules, "Branches, of which the one with the highest `score` is taken."),
    key("margin", Takes::Number { least: 0, most: u32::MAX }, "Another branch of `best` must beat the active one by more than this."),
    key("score", Takes::Weight, "How good this branch of `best` is. With 0 it is never taken."),
];

#[rustfmt::skip]
pub const CLAIM: [Key; 5] = [
    key("never", Takes::Text, "What is never true: `in(State)`, joined by `!`, `&&` and `||`."),
    key("leaves", Takes::State, "A state or tag that is never active for longer than `within`."),
    key("within", Takes::Duration, "The longest that `leaves` may be active."),
    key("can_reach", Takes::State, "A state or tag that can be reached from everywhere."),
    DESCRIPTION,
];

pub(crate) const EVENT: [Key; 2] = [key("name", Takes::Event, "Its name."), WAS];

pub const HELD: [Key; 3] = [
    key("event", Takes::Event, "The event to keep."),
    key("for", Takes::Duration, "How long it is kept at most."),
    key("latest", Takes::Flag, "Only the newest of its kind is kept."),
];
