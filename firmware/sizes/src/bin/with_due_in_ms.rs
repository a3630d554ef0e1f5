//! The program `chart`, with asking how long it may sleep.

#![no_std]
#![no_main]

use sizes::chart::*;

sizes::chart!(TABLE {});
sizes::roots!(TABLE, <ChartCalls>::ALL, Chart::due_in_ms as fn(&Chart, &mut u32) -> _);
