/// Declares a `static` [`Table`](crate::Table), and checks it at compile time.
///
/// ```
/// use detent_core::prelude::*;
///
/// struct Heater { on: bool, celsius: i32 }
/// states! { enum Mode { Off, Running, Heating, Resting } }
/// events! { enum Button { Power } }
///
/// impl Fsm for Mode {
///     type Data = Plain<Heater>;
///     type Event = Button;
/// }
///
/// fn too_cold(heater: &Heater, _: &Ctx<Mode>) -> bool {
///     heater.celsius < 19
/// }
///
/// table! {
///     static HEATER: Table<Mode> {
///         Off { on Power => Running; }
///         Running {
///             initial Resting;
///             on Power => Off;
///
///             Resting { when too_cold => Heating; }
///             Heating {
///                 enter |heater, _| heater.on = true;
///                 exit |heater, _| heater.on = false;
///                 after 60_000 ms => Resting;
///             }
///         }
///     }
/// }
/// ```
///
/// # Before the states
///
/// | Line | Meaning |
/// |---|---|
/// | `name "guard";` | The name that saves refer to. The default is the name of the `static`. |
/// | `initial Idle;` | The state to start in, or a choice. The default is the first. |
/// | `stack 4;` | The depth of the stack for push and pop, 8 at most. The default is none. |
/// | `queue 16;` | How many events can be held. The default is 8. |
/// | `seed;` | Callbacks can draw [random numbers](crate::Ctx::random). |
/// | `event Jump was "Leap";` | A name that an event had, so that old saves load. |
/// | `any { rules }` | Rules, and held events, for every state. |
///
/// # In a state
///
/// | Line | Meaning |
/// |---|---|
/// | `enter f;` `update f, g;` `exit play("run");` | [`Callback`](crate::Callback)s: functions, or closures that capture nothing. A function's arguments follow its `ctx`. |
/// | `Child { ... }` | A nested state. |
/// | `initial Child;` | The child to enter first, or a choice. Every parent needs one. |
/// | `history shallow;` `history deep;` | Go back to the child, or the very leaf, last active. |
/// | `parallel;` | All its children are active at once. |
/// | `final;` | Its parent is done while it is active. |
/// | `requested;` | Code asks for it. Only the checker reads this. |
/// | `tag Attacking, Busy;` | Names that it shares with other states. |
/// | `was "Chase";` | A name that it had, so that old saves load. |
/// | `hold Job;` `hold latest Jump for 6 ticks;` | Keep an event, or only the newest, for a later state. |
/// | `use PATROL;` | Take its contents from a [`Part`](crate::Part). |
///
/// # Rules
///
/// A rule is a trigger, then `during`, `when`, `do` and `=>`, each of them optional:
/// `on Light during 4..=9 ticks when has_meter do spend => Cross;`.
///
/// | Trigger | Meaning |
/// |---|---|
/// | `on Hit`, `on A \| B`, `on Byte(0x7e)`, `on Hit(damage)` | When such an event is sent. The rule's arguments and closures get a clone of what a pattern binds. |
/// | none: `when guard` | On an update in which the guard says yes. |
/// | none: `when guard for 2 s` | Once it has done so on every update for that long. |
/// | `after 500 ms`, `after 1.5 s`, `after 12 ticks` | Once this state's time reaches a literal, a constant or `(an expression)`. |
/// | `after 1000..5000 ms` | The same, drawn for each visit. |
/// | `after delay`, `after once delay` | The same, read from a [`Delay`](crate::Delay) on each try, or once. |
/// | `every 1000 ms` | Each time that this much has passed. It takes the same times as `after`. |
/// | `always` | At once, whenever it can. |
/// | `done` | When this state's final child is entered, or that of each region. |
///
/// | Part | Meaning |
/// |---|---|
/// | `during 100..300 ms`, `during 4..=9 ticks` | Only in this part of the visit. |
/// | `when !a && (b \|\| in(Crouch))` | [`Guard`](crate::Guard)s, and states or tags that must be active. A closure takes all that follows it. |
/// | `do f, g` | Actions, which are callbacks. With no `=>`, the machine stays where it is. |
/// | `=> Target`, `=> push Target`, `=> pop` | Where it goes. |
/// | `=> choose { when g => A; else => B; }` | The first branch whose guard passes. `choose { ... }` can also be a line of its own. |
/// | `=> random { 3 => A; weight => B; }` | A branch drawn by weight: a literal, an upper-case constant, or a function. |
/// | `=> best margin 3 { hunger => A; 5 => B; }` | The branch with the highest score, which must beat that of an active one by more than the margin. It too can be a line of its own. |
/// | `, reenter` | A target that is already active is exited and entered. |
/// | `, carry` | The target starts at the time by which `after` was overshot, so a cycle does not drift. |
///
/// A callback returns nothing, or a `Result` whose error converts to an event, with which it
/// [fails](crate::Ctx::report). So a closure that asks the machine for something needs braces:
/// `enter |_, ctx| { ctx.request(Mode::Off); };`.
///
/// States and lines may have `#[cfg(...)]`. The doc comments of states and rules become their
/// descriptions, which only the `details` feature keeps.
#[macro_export]
macro_rules! table {
    ($($tables:tt)*) => {
        $crate::host::macros::table! { ($crate) $($tables)* }
    };
}
