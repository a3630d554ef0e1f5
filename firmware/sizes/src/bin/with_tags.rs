//! The program `chart`, with a tag, and a guard that asks for it.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { tag Busy; when in(Busy) => C; }
}
