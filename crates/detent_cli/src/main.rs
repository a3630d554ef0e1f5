//! The `detent` command: checks and draws chart files.

#![forbid(unsafe_code)]

mod chart;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Parser, Subcommand, ValueEnum};

use chart::{Outcome, read_chart};

/// Checks and draws Detent chart files (*.fsm.ron and *.fsm.json)
#[derive(Parser)]
#[command(name = "detent", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 if all is well, 1 if a file is bad or cannot be read, \
                          2 if the command line is wrong.";

#[derive(Subcommand)]
enum Command {
    /// Reports the mistakes in chart files
    ///
    /// It checks all but the names of callbacks, guards, delays and events, which only the game
    /// knows.
    Check {
        /// The chart files
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Exit with 1 for warnings too
        #[arg(long)]
        deny_warnings: bool,
    },
    /// Prints a chart file as a diagram
    Diagram {
        /// The chart file
        file: PathBuf,
        /// The language of the diagram
        #[arg(long, value_enum, default_value_t = Format::Mermaid, ignore_case = true)]
        format: Format,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For Markdown on GitHub and elsewhere
    Mermaid,
    /// For Graphviz
    Dot,
}

fn main() -> ExitCode {
    let (output, good) = match Arguments::parse().command {
        Command::Check { files, deny_warnings } => check(&files, deny_warnings),
        Command::Diagram { file, format } => match (read_chart(&file).chart, format) {
            (Some(chart), Format::Mermaid) => (chart.diagram().mermaid(), true),
            (Some(chart), Format::Dot) => (chart.diagram().dot(), true),
            (None, _) => (String::new(), false),
        },
    };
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

/// The summary, and whether all is well.
fn check(files: &[PathBuf], deny_warnings: bool) -> (String, bool) {
    let (mut bad, mut warnings) = (0, 0);
    for file in files {
        let Outcome { chart, warnings: more } = read_chart(file);
        bad += usize::from(chart.is_none());
        warnings += more;
    }
    let count = |n: usize, noun: &str| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
    let (files, warned) = (count(files.len(), "file"), count(warnings, "warning"));
    let summary = format!("checked {files}: {bad} with errors, {warned}\n");
    (summary, bad == 0 && !(deny_warnings && warnings > 0))
}
