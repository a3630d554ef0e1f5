//! Makes the Rust blocks of the README and the book doctests. `tests/manual.rs` fails if a page is
//! missing here.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    introduction "docs/introduction.md"

    guide_first_machine "docs/guide/first-machine.md"
    guide_events "docs/guide/events.md"
    guide_ecs_access "docs/guide/ecs-access.md"
    guide_rules "docs/guide/rules.md"
    guide_nesting "docs/guide/nesting.md"
    guide_parallel "docs/guide/parallel.md"
    guide_time "docs/guide/time.md"
    guide_reacting "docs/guide/reacting.md"
    guide_chart_files "docs/guide/chart-files.md"
    guide_saves "docs/guide/saves.md"
    guide_testing "docs/guide/testing.md"
    guide_debugging "docs/guide/debugging.md"
    guide_enemy "docs/guide/enemy.md"
    guide_online "docs/guide/online.md"
    guide_named_machines "docs/guide/named-machines.md"

    firmware_getting_started "docs/firmware/getting-started.md"
    firmware_main_loop "docs/firmware/main-loop.md"
    firmware_drivers "docs/firmware/drivers.md"
    firmware_embassy "docs/firmware/embassy.md"
    firmware_checkpoints "docs/firmware/checkpoints.md"
    firmware_tracing "docs/firmware/tracing.md"

    reference_glossary "docs/reference/glossary.md"
    reference_syntax "docs/reference/syntax.md"
    reference_behaviour "docs/reference/behaviour.md"
    reference_differences "docs/reference/differences.md"
    reference_plugin "docs/reference/plugin.md"
    reference_core "docs/reference/core.md"
    reference_limits "docs/reference/limits.md"
    reference_errors "docs/reference/errors.md"
    reference_recipes "docs/reference/recipes.md"
    reference_other_crates "docs/reference/other-crates.md"
    reference_chart_format "docs/reference/chart-format.md"
    reference_assets "docs/reference/assets.md"
    reference_saves "docs/reference/saves.md"
    reference_replication "docs/reference/replication.md"
    reference_checker "docs/reference/checker.md"
    reference_tools "docs/reference/tools.md"
    reference_studio "docs/reference/studio.md"
    reference_studio_editing "docs/reference/studio-editing.md"
    reference_performance "docs/reference/performance.md"
    reference_migrating "docs/reference/migrating.md"
    reference_save_format "docs/reference/save-format.md"
    reference_firmware_formats "docs/reference/firmware-formats.md"
}
