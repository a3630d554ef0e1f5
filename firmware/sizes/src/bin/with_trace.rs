//! The program `chart`, with a live trace.

#![no_std]
#![no_main]

use detent_core::LiveTrace;
use sizes::chart::*;

type Sink = fn(&[u8]);

sizes::chart!(TABLE {});
sizes::roots!(
    TABLE,
    ChartCalls::<LiveTrace<Sink>>::ALL,
    Chart::with_trace::<Sink> as fn(_, _, _) -> _
);
