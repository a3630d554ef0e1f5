//! The program `chart`, with held events.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { hold Go; hold Back for 100 ms; }
}
