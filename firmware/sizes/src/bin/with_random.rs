//! The program `chart`, with a `random`.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { on Go => random { 3 => A; delay_callback => C; }; }
}
