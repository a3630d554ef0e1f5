//! The program `chart`, with a parallel state.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { parallel; E {} F {} }
}
