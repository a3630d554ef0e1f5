//! One machine type with a chart.

#![no_std]
#![no_main]

sizes::chart_program! {}
