//! A board on a serial port. It may be plugged in late, unplugged, and plugged in again.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use serial2::SerialPort;

use crate::{
    hub::{Full, Hub},
    model::{Kind, Session},
};

/// How long the line is quiet before a description counts as complete, and how often a missing
/// port is tried.
const QUIET: Duration = Duration::from_millis(700);

pub fn open(hub: &Hub, port: PathBuf, baud: u32) -> Result<(), Full> {
    let (id, hub) = (hub.lock().open(Kind::Board, port.display().to_string())?, hub.clone());
    thread::spawn(move || {
        while let Err(error) = read(&hub, id, &port, baud) {
            hub.change(id, |session| {
                session.close();
                session.problem =
                    Some(format!("The port cannot be read: {error}. {}", cure(&error)));
            });
            thread::sleep(QUIET);
        }
    });
    Ok(())
}

/// Reads until the port fails, or the session wants no more.
fn read(hub: &Hub, id: u32, port: &Path, baud: u32) -> io::Result<()> {
    let mut port = SerialPort::open(port, baud)?;
    port.set_read_timeout(QUIET)?;
    // A board on USB may wait for this. Not every port has the line.
    _ = port.set_dtr(true);
    let mut goes_on = hub.change(id, |it| (it.is_open, it.problem) = (true, None)).is_some();
    let mut bytes = [0; 4096];
    while goes_on {
        goes_on = match port.read(&mut bytes) {
            Ok(0) => return Err(io::Error::other("it has been closed")),
            Ok(len) => hub.change(id, |session| session.read_port(&bytes[..len])) == Some(true),
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                hub.change(id, Session::settle_port).is_some()
            }
            Err(error) => return Err(error),
        };
    }
    hub.change(id, Session::close);
    Ok(())
}

fn cure(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            "On Linux, add yourself to the group that owns it, often dialout."
        }
        ErrorKind::ResourceBusy => "Close the program that has it open. Studio keeps trying.",
        _ => "Plug the board in, or check the port's name. Studio keeps trying.",
    }
}
