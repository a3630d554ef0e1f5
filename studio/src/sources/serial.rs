//! A board on a serial port. It may be plugged in late, unplugged, and plugged in again.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use detent_trace::Port;

use crate::{
    hub::{Full, Hub},
    model::{Kind, Session},
};

/// How often a missing port is tried.
const RETRY: Duration = Duration::from_millis(700);

pub fn open(hub: &Hub, port: PathBuf, baud: u32) -> Result<(), Full> {
    let (id, hub) = (hub.lock().open(Kind::Board, port.display().to_string())?, hub.clone());
    thread::spawn(move || {
        while let Err(error) = read(&hub, id, &port, baud) {
            hub.change(id, |session| {
                session.close();
                session.problem =
                    Some(format!("The port cannot be read: {error}. {}", cure(&error)));
            });
            thread::sleep(RETRY);
        }
    });
    Ok(())
}

/// Reads until the port fails, or the session wants no more.
fn read(hub: &Hub, id: u32, port: &Path, baud: u32) -> io::Result<()> {
    let mut port = Port::open(port, Some(baud))?;
    let mut need = hub.change(id, |session| {
        session.is_open = true;
        session.problem = None;
        session.need()
    });
    let mut bytes = [0; 4096];
    while let Some(now) = need {
        let len = port.read(now, &mut bytes)?;
        let is_overdue = port.has_waited_in_vain();
        let read = hub.change(id, |session| {
            match len {
                0 => session.settle_port(),
                _ => session.read_port(&bytes[..len]).then_some(())?,
            }
            if is_overdue {
                session.stop_waiting();
            }
            Some(session.need())
        });
        need = read.flatten();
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
