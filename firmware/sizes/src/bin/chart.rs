//! One machine type with a chart.

#![no_std]
#![no_main]

use sizes::{CHART_TABLE, ChartCalls, roots};

roots!(CHART_TABLE, ChartCalls::ALL);
