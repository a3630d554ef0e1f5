//! The program `chart` with the core's `alloc` feature, which is the one that has kernels.

#![no_std]
#![no_main]

sizes::chart_program! {}
