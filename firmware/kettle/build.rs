//! Turns the chart into Rust.

fn main() -> Result<(), detent_chart::BuildError> {
    detent_chart::RustTable::default().build("kettle.fsm.ron")
}
