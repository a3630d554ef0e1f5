//! The program `chart`, with a `choose`.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { on Go => choose { when guard_callback => A; else => C; }; }
}
