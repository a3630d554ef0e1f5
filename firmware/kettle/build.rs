//! Turns the chart into Rust.

fn main() -> Result<(), detent_core::file::BuildError> {
    detent_core::file::RustTable::default().build("kettle.fsm.ron")
}
