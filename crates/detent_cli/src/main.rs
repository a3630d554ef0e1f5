//! The `detent` command: checks, draws and compiles chart files, and prints live traces.

#![forbid(unsafe_code)]

mod chart;
mod rust;
mod trace;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, Parser, Subcommand, ValueEnum};
use detent_chart::{Claims, Files, Manifest};

use chart::{Checker, complain};

/// Checks, draws and compiles Detent chart files (*.fsm.ron and *.fsm.json), and prints live traces
#[derive(Parser)]
#[command(name = "detent", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const MILLION: u64 = 1_000_000;

const EXIT_CODES: &str = "Exit codes: 0 if all is well, 1 if a file is bad or cannot be read, \
                          2 if the command line is wrong.";

#[derive(Subcommand)]
enum Command {
    /// Reports the mistakes in chart files, and proves their claims
    ///
    /// It searches all that each chart can do, and prints the shortest run that shows a mistake.
    ///
    /// Without --manifest it accepts any name for a callback, guard, delay or event, which only
    /// the game knows. A file that another of the files includes is checked as part of that one.
    Check {
        /// The chart files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Exit with 1 for warnings too
        #[arg(long)]
        deny_warnings: bool,
        /// The work that one chart's search may do, in millions of units of a few nanoseconds
        #[arg(long, value_name = "MILLIONS", default_value_t = Claims::LIMIT / MILLION)]
        limit: u64,
        #[command(flatten)]
        game: Game,
    },
    /// Prints a chart file as a diagram
    Diagram {
        /// The chart file
        file: PathBuf,
        /// The language of the diagram
        #[arg(long, value_enum, default_value_t = Format::Mermaid, ignore_case = true)]
        format: Format,
        #[command(flatten)]
        game: Game,
    },
    /// Prints a JSON Schema, with which editors complete and check *.fsm.json files
    Schema {
        /// What the game has registered, as `Registry::manifest` writes it
        #[arg(long, value_name = "FILE")]
        manifest: Option<PathBuf>,
    },
    /// Prints a chart file as Rust source, for a chip
    Rust(rust::Rust),
    /// Prints what a machine's live trace has written to a serial port
    Trace(trace::Trace),
}

#[derive(Args)]
struct Game {
    /// What the game has registered, as `Registry::manifest` writes it
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// The folder that included files must lie in [default: the nearest one called `assets`, or
    /// else the current one]
    #[arg(long, value_name = "FOLDER")]
    assets: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For Markdown on GitHub and elsewhere
    Mermaid,
    /// For Graphviz
    Dot,
}

fn main() -> ExitCode {
    let (output, good) = run(Arguments::parse().command).unwrap_or_default();
    match io::stdout().write_all(output.as_bytes()) {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            anstream::eprintln!("error: cannot write the output: {error}");
            ExitCode::FAILURE
        }
        _ if good => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

/// The output, and whether all is well. `None` if an error has been printed in its place.
fn run(command: Command) -> Option<(String, bool)> {
    Some(match command {
        Command::Check { files, deny_warnings, limit, game } => {
            check(game.checker()?, &files, deny_warnings, limit.saturating_mul(MILLION))
        }
        Command::Diagram { file, format, game } => {
            let mut checker = game.checker()?;
            let checked = checker.check(&checker.open(&file)?)?;
            let diagram = checked.diagram();
            match format {
                Format::Mermaid => (diagram.mermaid(), true),
                Format::Dot => (diagram.dot(), true),
            }
        }
        Command::Schema { manifest } => (
            detent_chart::schema(Game { manifest, assets: None }.checker()?.manifest.as_ref()),
            true,
        ),
        Command::Rust(rust) => (rust.source()?, true),
        Command::Trace(trace) => (String::new(), trace.print()),
    })
}

impl Game {
    fn checker(self) -> Option<Checker> {
        let manifest = match &self.manifest {
            Some(path) => Some(read_manifest(path).map_err(|cause| complain(path, cause)).ok()?),
            None => None,
        };
        if let Some(assets) = self.assets.as_ref().filter(|assets| !assets.is_dir()) {
            complain(assets, "there is no such folder: fix `--assets`");
            return None;
        }
        Some(Checker { manifest, assets: self.assets, ..Checker::default() })
    }
}

fn read_manifest(path: &Path) -> Result<Manifest, String> {
    let text =
        fs::read_to_string(path).map_err(|error| format!("cannot read the file: {error}"))?;
    Manifest::from_json(&text).map_err(|error| error.to_string())
}

/// The summary, and whether all is well.
fn check(
    mut checker: Checker,
    paths: &[PathBuf],
    deny_warnings: bool,
    limit: u64,
) -> (String, bool) {
    let charts: Vec<Files> = paths.iter().filter_map(|path| checker.open(path)).collect();
    let mut bad = paths.len() - charts.len();
    let places: Vec<Vec<PathBuf>> = (charts.iter())
        .map(|files| files.iter().filter_map(|(path, _)| fs::canonicalize(path).ok()).collect())
        .collect();
    let includes =
        |outer: &[PathBuf], inner: &[PathBuf]| inner.first().is_some_and(|it| outer.contains(it));
    for (files, own) in charts.iter().zip(&places) {
        // A part may lead to states of the chart around it. The files of a cycle are no parts.
        let is_part = places.iter().any(|other| includes(other, own) && !includes(own, other));
        let is_good =
            is_part || checker.check(files).is_some_and(|it| checker.prove(files, &it, limit));
        bad += usize::from(!is_good);
    }
    let count = |n: usize, noun: &str| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
    let (files, warned) = (count(paths.len(), "file"), count(checker.warnings, "warning"));
    let proved = match checker.proved {
        0 => String::new(),
        claims => format!(", {} proved", count(claims, "claim")),
    };
    let summary = format!("checked {files}: {bad} with errors, {warned}{proved}\n");
    (summary, bad == 0 && !(deny_warnings && checker.warnings > 0))
}
