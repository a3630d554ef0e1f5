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
                @top $m; [::core::stringify!($name)] [::core::option::Option::None] [0] [] $($body)*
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
        ::core::compile_error!("expected `static NAME: Table<MachineType> { states }`");
    };
}

/// The parser of [`table!`]. It takes a line at a time, and all sibling states at once, so that
/// the size of a table does not count against the recursion limit.
#[doc(hidden)]
#[macro_export]
macro_rules! __table {
    // The lines before the states: [name] [initial] [stack] [any-state lines].
    (@top $m:ty; $_old:tt $initial:tt $stack:tt $any:tt name $name:expr; $($rest:tt)*) => {
        $crate::__table!(@top $m; [$name] $initial $stack $any $($rest)*)
    };
    (@top $m:ty; $name:tt $_old:tt $stack:tt $any:tt initial $state:ident; $($rest:tt)*) => {
        $crate::__table!(
            @top $m; $name [::core::option::Option::Some($crate::__table!(@name $m; $state))]
            $stack $any $($rest)*
        )
    };
    (@top $m:ty; $name:tt $initial:tt $_old:tt $any:tt stack $depth:expr; $($rest:tt)*) => {
        $crate::__table!(@top $m; $name $initial [$depth] $any $($rest)*)
    };
    (@top $m:ty; $name:tt $initial:tt $stack:tt [$($old:tt)*] any { $($any:tt)* } $($rest:tt)*) => {
        $crate::__table!(@top $m; $name $initial $stack [$($old)* $($any)*] $($rest)*)
    };
    (@top $m:ty; [$name:expr] [$initial:expr] [$stack:expr] [$($any:tt)*]
        $($state:ident { $($body:tt)* })*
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
        ::core::compile_error!(
            "a table holds `name \"text\";`, `initial State;`, `stack 4;` and `any { rules }`, \
             and after those its states, each as `State { ... }` with no comma or semicolon"
        )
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
    (@lines $m:ty; $state:ident [$($set:tt)*] [$($rule:tt)*] [$($child:tt)*]) => {
        $crate::host::Branch {
            state: $crate::host::StateLine::<$m>::new(<$m>::$state as u8, ::core::stringify!($state))
                $($set)*,
            rules: &[$($rule)*],
            children: &[$($child)*],
        }
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt enter $f:expr; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* .callback($crate::host::Hook::Enter, $f)] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt update $f:expr; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* .callback($crate::host::Hook::Update, $f)] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt exit $f:expr; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* .callback($crate::host::Hook::Exit, $f)] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt initial $child:ident; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* .initial($crate::__table!(@name $m; $child))] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt history shallow; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* .history($crate::History::Shallow)] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident [$($set:tt)*] $r:tt $c:tt history deep; $($rest:tt)*) => {
        $crate::__table!(@lines $m; $s [$($set)* .history($crate::History::Deep)] $r $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        on $event:ident $(when $guard:expr)? => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; [$($to)+] [$($guard)?] $($option)*).on(::core::stringify!($event)),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        when $guard:expr => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; [$($to)+] [$guard] $($option)*),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        after $ms:tt ms $(when $guard:expr)? => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; [$($to)+] [$($guard)?] $($option)*).after_ms($ms),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt $c:tt after $time:literal $($rest:tt)*) => {
        ::core::compile_error!(::core::concat!(
            "in state `", ::core::stringify!($s), "`, write the rule as `after 500 ms => Target;`: ",
            "whole milliseconds, a space before `ms`, and a semicolon at the end"
        ))
    };
    (@lines $m:ty; $s:ident $set:tt [$($rule:tt)*] $c:tt
        after $delay:tt $(when $guard:expr)? => $($to:ident)+ $(, $option:ident)*; $($rest:tt)*
    ) => {
        $crate::__table!(@lines $m; $s $set [$($rule)*
            $crate::__table!(@rule $m; [$($to)+] [$($guard)?] $($option)*)
                .after(::core::stringify!($delay), $delay),
        ] $c $($rest)*)
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt [$($old:tt)*] $($child:ident { $($body:tt)* })+) => {
        $crate::__table!(@lines $m; $s $set $r [$($old)* $($crate::__table!(@state $m; $child $($body)*),)+])
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt [$($old:tt)*] $child:ident { $($body:tt)* } $($rest:tt)+) => {
        $crate::__table!(@lines $m; $s $set $r [$($old)* $crate::__table!(@state $m; $child $($body)*),] $($rest)+)
    };
    (@lines $m:ty; $s:ident $set:tt $r:tt $c:tt $first:tt $($rest:tt)*) => {
        ::core::compile_error!(::core::concat!(
            "in state `", ::core::stringify!($s), "`, cannot read the line that starts with `",
            ::core::stringify!($first), "`: expected `enter f;`, `update f;`, `exit f;`, ",
            "`on Event => Target;`, `when guard => Target;`, `after 500 ms => Target;`, ",
            "`initial Child;`, `history shallow;`, `history deep;` or `Child { ... }`. ",
            "Write states and events without their enum's name, and end each line with `;`"
        ))
    };

    // A rule: [what it does] [its guard] its options.
    (@rule $m:ty; [$($to:tt)+] [$($guard:expr)?] $($option:ident)*) => {
        $crate::__table!(@action $m; $($to)+)
            $(.when(::core::stringify!($guard), $guard))?
            $(.$option())*
    };
    (@action $m:ty; pop) => {
        $crate::host::RuleLine::<$m>::new($crate::host::Action::Pop, "")
    };
    (@action $m:ty; push $to:ident) => {
        $crate::host::RuleLine::<$m>::new($crate::host::Action::Push, $crate::__table!(@name $m; $to))
    };
    (@action $m:ty; $to:ident) => {
        $crate::host::RuleLine::<$m>::new($crate::host::Action::Go, $crate::__table!(@name $m; $to))
    };
    (@action $m:ty; $($words:ident)+) => {
        ::core::compile_error!(::core::concat!(
            "cannot read `=> ", ::core::stringify!($($words)+), "`: expected `=> Target;`, ",
            "`=> Target, reenter, carry;`, `=> push Target;` or `=> pop;`"
        ))
    };
}
