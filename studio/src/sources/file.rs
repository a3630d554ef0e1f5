//! A recording, from the command line or from the page. Only what fits the limits is kept of it.

use std::{
    fs::File,
    io::{ErrorKind, Read},
    path::Path,
    thread,
};

use detent_trace::studio::MAX_FILE_BYTES;

use crate::{
    hub::{Full, Hub},
    model::Kind,
};

/// A file with no frame in this many bytes is taken to be something else.
const FIRST_FRAME_WITHIN: u64 = 16 << 20;

const TOO_LARGE: &str = "It is larger than 1 GiB, which is the limit for a recording. \
                         Record a shorter play, or cut the file: its first part can be read alone.";
const CUT: &str = "It is cut short, before it tells of any machine. Save or copy it again.";
const NO_TRACE: &str = "It has no frame of a Detent trace. Open a file from Save recording or \
                        StudioPlugin::recording_to, or the bytes of a board's serial port, unchanged.";

/// Reads a file on a thread of its own.
pub fn open(hub: &Hub, path: &Path) -> Result<(), String> {
    let unreadable = |error| format!("cannot read it: {error}");
    let mut file = File::open(path).map_err(unreadable)?;
    let about = file.metadata().map_err(unreadable)?;
    let name = path.file_name().unwrap_or_default().display().to_string();
    let mut reading = Reading::begin(hub, name, about.len()).map_err(|it| it.to_string())?;
    thread::spawn(move || {
        let mut bytes = vec![0; 1 << 16];
        while reading.wants_more() {
            match file.read(&mut bytes) {
                Ok(0) => break,
                Ok(len) => reading.read(&bytes[..len]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => reading.fail(format!("It cannot be read to its end: {error}.")),
            }
        }
    });
    Ok(())
}

/// A file on its way into a session, which is closed when this is dropped.
pub struct Reading {
    hub: Hub,
    pub id: u32,
    bytes: u64,
    /// Whether it is no longer than a frame, and begins as one does.
    begins_as_trace: bool,
    wants_more: bool,
}

impl Reading {
    pub fn begin(hub: &Hub, name: String, size: u64) -> Result<Self, Full> {
        let id = hub.lock().open(Kind::File, name)?;
        let mut reading =
            Self { hub: hub.clone(), id, bytes: 0, begins_as_trace: false, wants_more: true };
        if size > MAX_FILE_BYTES {
            reading.fail(TOO_LARGE.into());
        }
        Ok(reading)
    }

    pub fn wants_more(&self) -> bool {
        self.wants_more
    }

    pub fn read(&mut self, bytes: &[u8]) {
        self.begins_as_trace = self.bytes == 0 && bytes.len() < 64 && bytes.starts_with(&[0, 1]);
        self.bytes += bytes.len() as u64;
        let is_early = self.bytes < FIRST_FRAME_WITHIN;
        let read = self.hub.change(self.id, |it| it.read(bytes) && (is_early || it.has_frames()));
        self.wants_more = read == Some(true);
        if self.bytes > MAX_FILE_BYTES {
            self.fail(TOO_LARGE.into());
        }
    }

    pub fn fail(&mut self, problem: String) {
        self.hub.change(self.id, |session| session.problem = Some(problem));
        self.wants_more = false;
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        self.hub.change(self.id, |session| {
            session.close();
            if self.bytes == 0 {
                session.problem.get_or_insert("It is empty.".into());
            } else if session.tables.is_empty() && session.frame.is_none() {
                let is_trace = session.has_frames() || self.begins_as_trace;
                if !session.has_frames() {
                    session.log.clear();
                }
                if session.log.is_empty() {
                    session.problem.get_or_insert(if is_trace { CUT } else { NO_TRACE }.into());
                }
            }
        });
    }
}
