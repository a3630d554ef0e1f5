//! The program `chart`, with writing a checkpoint and resuming from the newer of two.

#![no_std]
#![no_main]

use detent_core::Checkpoint;
use sizes::chart::*;

fn write(machine: &Chart, number: u32, data: &[u8], page: &mut [u8]) -> bool {
    machine.checkpoint(number, data, page).is_ok()
}

fn resume(machine: &mut Chart, pages: [&[u8]; 2]) -> bool {
    Checkpoint::newest(pages)
        .and_then(|(_, checkpoint)| machine.load_checkpoint(&checkpoint))
        .is_ok()
}

sizes::chart!(TABLE {});
sizes::roots!(TABLE, <ChartCalls>::ALL, write as fn(_, _, _, _) -> _, resume as fn(_, _) -> _);
