//! What the core must never link, to show that `check` would find it.

#![no_std]
#![no_main]

sizes::roots!(
    (|a, b| a * b) as fn(f32, f32) -> f32,
    (|bytes, at| bytes[at]) as fn(&[u8], usize) -> u8,
);
