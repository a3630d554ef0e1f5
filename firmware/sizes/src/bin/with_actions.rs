//! The program `chart`, with actions and a rule that stays.

#![no_std]
#![no_main]

sizes::chart_program! {
    D { on Go do chart_callback; on Back do chart_callback => C; }
}
