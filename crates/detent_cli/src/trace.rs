//! `detent trace`.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use detent_trace::{TraceLine, TraceReader};

use crate::chart::complain;

#[derive(Args)]
pub struct Trace {
    /// The capture, a serial port that is in raw mode, or `-` for the standard input
    file: PathBuf,
    /// Print each record as soon as it comes, and do not count repeats
    #[arg(long)]
    each: bool,
}

impl Trace {
    /// Prints the lines as they come, and says whether all is well.
    pub fn print(&self) -> bool {
        match self.copy() {
            Ok(None) => true,
            // A reader such as `head` may leave early.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => true,
            Ok(Some(fault)) => {
                complain(&self.file, fault);
                false
            }
            Err(error) => {
                anstream::eprintln!("error: cannot write the output: {error}");
                false
            }
        }
    }

    /// Gives what is wrong with the input, if anything is. The error is the output's.
    fn copy(&self) -> io::Result<Option<String>> {
        let unreadable = |error| format!("cannot read the file: {error}");
        let mut input = match open(&self.file) {
            Ok(input) => input,
            Err(error) => return Ok(Some(unreadable(error))),
        };
        let mut reader =
            if self.each { TraceReader::listing_repeats() } else { TraceReader::new() };
        let mut is_newer = false;
        let mut print = |lines: Vec<TraceLine>| {
            is_newer |= lines.iter().any(|line| matches!(line, TraceLine::UnknownVersion { .. }));
            let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
            io::stdout().write_all(text.as_bytes())
        };
        let mut bytes = [0; 4096];
        let fault = loop {
            match input.read(&mut bytes) {
                Ok(0) => break None,
                Ok(len) => print(reader.read(&bytes[..len]))?,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => break Some(unreadable(error)),
            }
        };
        print(reader.finish())?;
        let no_frames = "it has no frame of a trace: capture the port's bytes unchanged, at the \
                         chip's baud rate, from a machine that has `with_trace`";
        let newer = "its format is newer than this release: update `detent`";
        let other =
            if is_newer { Some(newer) } else { (!reader.has_frames()).then_some(no_frames) };
        Ok(fault.or(other.map(String::from)))
    }
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}
