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
/// | `initial Idle;` | The state to start in. The default is the first. |
/// | `stack 4;` | The depth of the stack for push and pop, 8 at most. The default is none. |
/// | `any { rules }` | Rules that hold in every state. |
///
/// # In a state
///
/// | Line | Meaning |
/// |---|---|
/// | `enter f;` `update f;` `exit f;` | A [`Callback`](crate::Callback): a function, or a closure that captures nothing. |
/// | `Child { ... }` | A nested state. |
/// | `initial Child;` | The child to enter first. Every parent needs one. |
/// | `history shallow;` `history deep;` | Go back to the child, or the very leaf, last active. |
/// | `on Hit => Target;` | When that variant of the event enum is sent. |
/// | `when guard => Target;` | On an update in which the [`Guard`](crate::Guard) says yes. |
/// | `after 500 ms => Target;` | Once this state's clock reaches a literal, a constant or `(an expression)`. |
/// | `after delay => Target;` | The same, with the time read from a [`Delay`](crate::Delay) function. |
///
/// `on` and `after` may take a guard: `on Hit when is_heavy => Stunned;`.
/// In place of a target, a rule may say `push Target` or `pop`. After it come the options:
///
/// | Option | Meaning |
/// |---|---|
/// | `=> Target, reenter;` | A target that is already active is exited and entered. |
/// | `=> Target, carry;` | The target starts at the time by which `after` was overshot, so a cycle does not drift. |
///
/// A callback returns nothing, so a closure that asks the machine for something needs braces:
/// `enter |_, ctx| { ctx.request(Mode::Off); };`.
///
/// States and lines may have doc comments, which are for the reader of the source. A single state
/// of more than about 100 lines needs a higher `#![recursion_limit]`.
#[macro_export]
macro_rules! table {
    ($(
        $(#[$meta:meta])*
        $vis:vis static $name:ident : Table<$m:ty> { $($body:tt)* }
    )+) => {$(
        $(#[$meta])*
        #[allow(long_running_const_eval, reason = "the checks are quadratic in at most 255 states")]
        $vis static $name: $crate::Table<$m> = {
            const __TREE: $crate::host::Tree<$m> = $crate::__table!(
                @top $m; [default ::core::stringify!($name)] [default ::core::option::Option::None]
                [default 0] [] $($body)*
            );
            const __STATES: usize = __TREE.count().0;
            const __RULES: usize = __TREE.count().1;
            const __LISTS: &$crate::host::Flattened<$m, __STATES, __RULES> =
                &$crate::host::Flattened::new(&__TREE);
            const __IDS: usize = __LISTS.outline().index_len();
            const __ARRAYS: &$crate::host::Arrays<$m, __STATES, __RULES, __IDS> =
                &$crate::host::Arrays::new(__LISTS);
            __ARRAYS.table(&__LISTS.outline())
        };
    )+};
    ($($other:tt)*) => {
        ::core::compile_error!("expected `static NAME: Table<MachineType> { states }`, with no `=` and no `;`");
    };
}

/// The parser of [`table!`]. It takes a line at a time, and all sibling states at once, so that
/// the size of a table does not count against the recursion limit.
#[doc(hidden)]
#[macro_export]
macro_rules! __table {
    // The lines before the states: [name] [initial] [stack] [any-state lines].
    (@top $m:ty; [default $_:expr] $initial:tt $stack:tt $any:tt name $name:expr; $($rest:tt)*) => {
        $crate::__table!(@top $m; [given $name] $initial $stack $any $($rest)*)
    };
    (@top $m:ty; $name:tt [default $_:expr] $stack:tt $any:tt initial $state:ident; $($rest:tt)*) => {
        $crate::__table!(
            @top $m; $name [given ::core::option::Option::Some($crate::__table!(@name $m; $state))]
            $stack $any $($rest)*
        )
    };
    (@top $m:ty; $name:tt $initial:tt [default $_:expr] $any:tt stack $depth:expr; $($rest:tt)*) => {
        $crate::__table!(@top $m; $name $initial [given $depth] $any $($rest)*)
    };
    (@top $m:ty; $name:tt $initial:tt $stack:tt $any:tt #[doc = $_:literal] $($rest:tt)*) => {
        $crate::__table!(@top $m; $name $initial $stack $any $($rest)*)
    };
    (@top $m:ty; $name:tt $initial:tt $stack:tt [$($old:tt)*] any { $($any:tt)* } $($rest:tt)*) => {
        $crate::__table!(@top $m; $name $initial $stack [$($old)* $($any)*] $($rest)*)
    };
    (@top $m:ty; [$_n:ident $name:expr] [$_i:ident $initial:expr] [$_s:ident $stack:expr]
        [$($any:tt)*] $($(#[doc = $_d:literal])* $state:ident { $($body:tt)* })*
    ) => {
        $crate::host::Tree {
            name: $name,
            initial: $initial,
            stack: $stack,
            any: $crate::__table!(@lines $m; any [] [] [] $($any)*),
            states: &[$($crate::__table!(@state $m; $state $($body)*)),*],
        }
    };
    (@top $m:ty; $name:tt $initial:tt $stack:tt $any:tt $($rest:tt)*) => {
        $crate::__table!(@stray ["at the top of the table"] $($rest)*)
    };

    // Finds what is not a state among the states, to say where it is.
    (@stray $_place:tt $(#[doc = $_d:literal])* $state:ident { $($_body:tt)* } $($rest:tt)*) => {
        $crate::__table!(@stray ["after state `", ::core::stringify!($state), "`"] $($rest)*)
    };
    (@stray [$($place:tt)*] $first:tt $($rest:tt)*) => {
        ::core::compile_error!(::core::concat!(
            $($place)*, ", cannot read `", ::core::stringify!($first), "`: a table may start with ",
            "one each of `name \"text\";`, `initial State;` and `stack 4;`, and with `any { rules }`. ",
            "Then come its states, each as `State { ... }` with no comma or semicolon"
        ))
    };

    (@name $m:ty; $state:ident) => {{
        let _ = <$m>::$state;
        ::core::stringify!($state)
    }};
    (@state $m:ty; any $($body:tt)*) => {
        ::core::compile_error!("`any { ... }` goes at the top of the table, before the states")
    };
    (@state $m:ty; $state:ident $($body:tt)*) => {
        $crate::__table!(@lines $m; $state [] [] [] $($body)*)
    };

    // The lines of a state: [its settings] [its rules] [its children].
    (@lines $m:ty; any [] [$($rule:tt)*] []) => { &[$($rule)*] };
    (@lines $m:ty; any $set:tt $rules:tt $children:tt) => {
        ::core::compile_error!("`any { ... }` holds only rules: `on`, `when` and `after`")
    };
    (@lines $m:ty; $state:ident [$(($keyword:ident $($set:tt)*))*] [$($rule:tt)*] [$($child:tt)*]) => {
        $crate::host::Branch {
            state: $crate::host::StateLine::<$m>::new(<$m>::$state as u8, ::core::stringify!($state))
                $(.without(
                    ::core::stringify!($keyword),
                    ::core::concat!(
                        "state `", ::core::stringify!($state), "` has two `",
                        ::core::stringify!($keyword), "` lines: keep one"
                    ),
                ) $($set)*)*,
            rules: &[$($rule)*],
            children: &[$($child)*],
        }
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt $c:tt #[doc = $_:literal] $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s $set $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt enter $f:expr; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* (enter .callback($crate::host::Hook::Enter, $f))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt update $f:expr; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* (update .callback($crate::host::Hook::Update, $f))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt exit $f:expr; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* (exit .callback($crate::host::Hook::Exit, $f))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt initial $child:ident; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* (initial .initial($crate::__table!(@name $m; $child)))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt history shallow; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* (history .history($crate::History::Shallow))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt history deep; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* (history .history($crate::History::Deep))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        on $event:ident $(when $guard:expr)? => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; $s [$($to)+] [$($guard)?] $($option)*).on(::core::stringify!($event)),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        when $guard:expr => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; $s [$($to)+] [$guard] $($option)*),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        after $ms:tt ms $(when $guard:expr)? => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; $s [$($to)+] [$($guard)?] $($option)*).after_ms($ms),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt $c:tt after $time:literal $($rest:tt)*) => {
        $crate::__table!(@unread $s after)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        after $delay:tt $(when $guard:expr)? => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; $s [$($to)+] [$($guard)?] $($option)*)
                .after(::core::stringify!($delay), $delay),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt [$($old:tt)*]
        $($(#[doc = $_:literal])* $child:ident { $($body:tt)* })+
    ) => {
        $crate::__table!(@lines $m; $s $set $r [$($old)* $($crate::__table!(@state $m; $child $($body)*),)+])
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt [$($old:tt)*] $child:ident { $($body:tt)* } $($rest:tt)+) => {
        $crate::__table!(@lines $m; $s $set $r [$($old)* $crate::__table!(@state $m; $child $($body)*),] $($rest)+)
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt $c:tt $first:tt $($rest:tt)*) => {
        $crate::__table!(@unread $s $first)
    };

    // A rule: its state, [what it does] [its guard] and its options.
    (@rule $m:ty; $s:ident [$($to:tt)+] [$($guard:expr)?]) => {
        $crate::__table!(@action $m; $s $($to)+) $(.when(::core::stringify!($guard), $guard))?
    };
    (@rule $m:ty; $s:ident $to:tt $guard:tt reenter $($option:ident)*) => {
        $crate::__table!(@rule $m; $s $to $guard $($option)*).reenter()
    };
    (@rule $m:ty; $s:ident $to:tt $guard:tt carry $($option:ident)*) => {
        $crate::__table!(@rule $m; $s $to $guard $($option)*).carry()
    };
    (@rule $m:ty; $s:ident $to:tt $guard:tt $unknown:ident $($option:ident)*) => {
        $crate::__table!(@fail $s ["the option `", ::core::stringify!($unknown), "`"]
            "a rule may end with `, reenter` and `, carry`")
    };
    (@action $m:ty; $s:ident pop) => {
        $crate::host::RuleLine::<$m>::new($crate::host::Action::Pop, "")
    };
    (@action $m:ty; $s:ident push $to:ident) => {
        $crate::host::RuleLine::<$m>::new($crate::host::Action::Push, $crate::__table!(@name $m; $to))
    };
    (@action $m:ty; $s:ident $to:ident) => {
        $crate::host::RuleLine::<$m>::new($crate::host::Action::Go, $crate::__table!(@name $m; $to))
    };
    (@action $m:ty; $s:ident $($words:ident)+) => {
        $crate::__table!(@fail $s ["`=> ", ::core::stringify!($($words)+), "`"]
            "write `=> Target;`, `=> Target, reenter, carry;`, `=> push Target;` or `=> pop;`")
    };

    // The message for a line that starts with this word and cannot be read.
    (@unread $s:ident on) => {
        $crate::__table!(@fail $s ["an `on` rule"]
            "write `on Event => Target;` or `on Event when guard => Target;`, with no enum's name \
             before the event or the target, and with a `;` even after the last line. \
             A guard reads the event's data with `ctx.event()`")
    };
    (@unread $s:ident when) => {
        $crate::__table!(@fail $s ["a `when` rule"]
            "write `when guard => Target;`, with no enum's name before the target, \
             and with a `;` even after the last line. With an event or a time, the guard comes \
             second: `after 500 ms when guard => Target;`")
    };
    (@unread $s:ident after) => {
        $crate::__table!(@fail $s ["an `after` rule"]
            "write `after 500 ms => Target;`, with whole milliseconds, a space before `ms` and no \
             enum's name before the target, and with a `;` even after the last line. \
             Put a path, an expression or a closure in parentheses")
    };
    (@unread $s:ident history) => {
        $crate::__table!(@fail $s ["a `history` line"] "write `history shallow;` or `history deep;`")
    };
    (@unread $s:ident initial) => {
        $crate::__table!(@fail $s ["an `initial` line"] "write `initial Child;`, with no enum's name")
    };
    (@unread $s:ident $first:tt) => {
        $crate::__table!(@fail $s ["the line that starts with `", ::core::stringify!($first), "`"]
            "a state holds `enter f;`, `update f;`, `exit f;`, `on Event => Target;`, \
             `when guard => Target;`, `after 500 ms => Target;`, `initial Child;`, `history deep;` \
             and `Child { ... }`. A line ends with `;`, and nothing follows a child's braces")
    };
    (@fail any [$($what:tt)*] $cure:literal) => {
        ::core::compile_error!(::core::concat!("in `any`, cannot read ", $($what)*, ": ", $cure))
    };
    (@fail $s:ident [$($what:tt)*] $cure:literal) => {
        ::core::compile_error!(::core::concat!(
            "in state `", ::core::stringify!($s), "`, cannot read ", $($what)*, ": ", $cure
        ))
    };
}
