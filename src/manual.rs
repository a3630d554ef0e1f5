//! The manual. Begin with [`first_machine`].

// `cargo test` runs the pages' Rust blocks. `tests/manual.rs` fails if a page is missing here.
macro_rules! pages {
    ($($(#[$condition:meta])* $name:ident $path:literal)*) => {$(
        $(#[$condition])*
        #[cfg_attr(doctest, doc = include_str!(concat!("../", $path)))]
        #[cfg_attr(not(doctest), doc = detent_core::host::macros::page!($path))]
        pub mod $name {}
    )*};
}

pages! {
    actions "docs/actions.md"
    architecture "docs/architecture.md"
    behaviour "docs/behaviour.md"
    chart_files "docs/chart-files.md"
    chart_format "docs/chart-format.md"
    charts "docs/charts.md"
    debugging "docs/debugging.md"
    drivers "docs/drivers.md"
    ecs_access "docs/ecs-access.md"
    embedded "docs/embedded.md"
    firmware_formats "docs/firmware-formats.md"
    firmware_updates "docs/firmware-updates.md"
    first_machine "docs/first-machine.md"
    inputs "docs/inputs.md"
    live_trace "docs/live-trace.md"
    migrating "docs/migrating.md"
    named_machines "docs/named-machines.md"
    parallel "docs/parallel.md"
    performance "docs/performance.md"
    reacting "docs/reacting.md"
    recipes "docs/recipes.md"
    saves "docs/saves.md"
    saves_format "docs/saves-format.md"
    #[cfg(feature = "studio")]
    studio "docs/studio.md"
    studio_editing "docs/studio-editing.md"
    proofs "docs/proofs.md"
    testing "docs/testing.md"
    timing "docs/timing.md"
}
