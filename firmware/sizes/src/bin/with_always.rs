//! The program `chart`, with an `always` rule.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { always when guard_callback => C; }
}
