//! The program `chart`, with timers, ticks and a window.

#![no_std]
#![no_main]

sizes::chart_program! {
    D {
        every 100 ms => A;
        after 1000..5000 ms => B;
        after once delay_callback => C;
        on Go during 4..=9 ticks => C;
    }
}
