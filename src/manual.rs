//! The pages of the manual, so that `cargo test` runs their Rust blocks.
//! `tests/manual.rs` fails if a page is missing here.

#[doc = include_str!("../docs/behaviour.md")]
mod behaviour {}

#[doc = include_str!("../docs/chart-format.md")]
mod chart_format {}

#[doc = include_str!("../docs/saves-format.md")]
mod saves_format {}

#[doc = include_str!("../docs/chart-files.md")]
mod chart_files {}

#[doc = include_str!("../docs/charts.md")]
mod charts {}

#[doc = include_str!("../docs/actions.md")]
mod actions {}

#[doc = include_str!("../docs/timing.md")]
mod timing {}

#[doc = include_str!("../docs/parallel.md")]
mod parallel {}

#[doc = include_str!("../docs/debugging.md")]
mod debugging {}

#[doc = include_str!("../docs/ecs-access.md")]
mod ecs_access {}

#[doc = include_str!("../docs/first-machine.md")]
mod first_machine {}

#[doc = include_str!("../docs/migrating.md")]
mod migrating {}

#[doc = include_str!("../docs/named-machines.md")]
mod named_machines {}

#[doc = include_str!("../docs/reacting.md")]
mod reacting {}

#[doc = include_str!("../docs/inputs.md")]
mod inputs {}

#[doc = include_str!("../docs/recipes.md")]
mod recipes {}

#[doc = include_str!("../docs/testing.md")]
mod testing {}

#[doc = include_str!("../docs/saves.md")]
mod saves {}

#[doc = include_str!("../docs/embedded.md")]
mod embedded {}

#[doc = include_str!("../docs/drivers.md")]
mod drivers {}

#[doc = include_str!("../docs/firmware-updates.md")]
mod firmware_updates {}

#[doc = include_str!("../docs/live-trace.md")]
mod live_trace {}

#[doc = include_str!("../docs/firmware-formats.md")]
mod firmware_formats {}

#[doc = include_str!("../docs/architecture.md")]
mod architecture {}

#[doc = include_str!("../docs/performance.md")]
mod performance {}

#[cfg(feature = "studio")]
#[doc = include_str!("../docs/studio.md")]
mod studio {}

#[doc = include_str!("../docs/studio-editing.md")]
mod studio_editing {}
