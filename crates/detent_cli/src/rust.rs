//! `detent rust`.

use std::path::PathBuf;

use clap::Args;
use detent_chart::RustTable;

use crate::Game;

#[derive(Args)]
pub struct Rust {
    /// The chart file
    file: PathBuf,
    /// The name of the enum of states [default: the file's, as `Kettle` for kettle.fsm.ron]
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Leave out the enum of states, which your code declares
    #[arg(long)]
    without_states: bool,
    #[command(flatten)]
    game: Game,
}

impl Rust {
    /// `None` if errors have been printed in its place.
    pub fn source(self) -> Option<String> {
        let mut table = RustTable::default();
        if let Some(name) = &self.machine {
            table = table.machine(name);
        }
        if self.without_states {
            table = table.without_states();
        }
        let mut checker = self.game.checker()?;
        let files = checker.open(&self.file)?;
        let source = table.source(&files, &checker.check(&files)?);
        source.map_err(|errors| errors.iter().for_each(|error| anstream::eprintln!("{error}"))).ok()
    }
}
