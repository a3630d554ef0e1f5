//! `detent trace`.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use detent_trace::{Need, Port, TraceLine, TraceReader};

use crate::chart::complain;

#[derive(Args)]
pub struct Trace {
    /// The capture, a serial port, or `-` for the standard input
    file: PathBuf,
    /// Print each record as soon as it comes, and do not count repeats
    #[arg(long)]
    each: bool,
    /// The serial port's rate. The default is the one that it has
    #[arg(long)]
    baud: Option<u32>,
    /// Send the board nothing. Otherwise it is asked for a description, with the byte 5
    #[arg(long)]
    listen_only: bool,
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
        let mut input = match self.open() {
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
            if let Input::Port(port) = &mut input
                && port.has_waited_in_vain()
            {
                print(reader.stop_waiting())?;
            }
            match input.read(reader.need(), &mut bytes) {
                Ok(None) => break None,
                Ok(Some(len)) => print(reader.read(&bytes[..len]))?,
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

    fn open(&self) -> io::Result<Input> {
        Ok(if self.file == Path::new("-") {
            Input::Capture(Box::new(io::stdin()))
        } else if is_port(&self.file) {
            let port = Port::open(&self.file, self.baud)?;
            Input::Port(if self.listen_only { port.listening_only() } else { port })
        } else {
            Input::Capture(Box::new(File::open(&self.file)?))
        })
    }
}

enum Input {
    Capture(Box<dyn Read>),
    Port(Port),
}

impl Input {
    /// `None` at its end.
    fn read(&mut self, need: Need, bytes: &mut [u8]) -> io::Result<Option<usize>> {
        match self {
            Self::Capture(input) => input.read(bytes).map(|len| (len > 0).then_some(len)),
            Self::Port(port) => port.read(need, bytes).map(Some),
        }
    }
}

/// It is told without opening it, which would raise and drop the port's lines.
#[cfg(unix)]
fn is_port(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|it| it.file_type().is_char_device())
}

#[cfg(not(unix))]
fn is_port(path: &Path) -> bool {
    let name = path.to_string_lossy().to_uppercase();
    name.strip_prefix("COM").is_some_and(|number| number.parse::<u16>().is_ok())
}
