//! The program `chart`, with a combined guard.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { when !guard_callback && (guard_callback || in(D)) => C; }
}
