//! The program `chart`, with a final state and a `done` rule.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { initial E; done => C; E { final; } }
}
