//! Finding the frames in a stream of bytes.

use detent_core::host::trace::messages::{self, Header, Message};

/// The bytes between two zeros that are kept. More are passed on in parts.
pub(crate) const BETWEEN: usize = 4096;

/// What stands in the place of a [`Message`]'s number when a game tells Studio of something.
pub(crate) const NOTE: u8 = 64;
/// The same when Studio asks something of a game.
pub(crate) const ORDER: u8 = 65;
/// The source that Studio itself is in a board's recording. Its `Frame` note tells the time at which
/// what follows arrived, and its `Ended` that the port closed. Its frames are not numbered.
pub const STUDIO: u32 = u32::MAX;

/// What lay between two zeros.
pub enum Piece<'a> {
    /// A frame whose checksum is right.
    Frame(Frame<'a>),
    /// A line of text.
    Log(&'a str),
    /// This many bytes of anything else.
    Noise(usize),
}

/// A frame that has been received.
pub struct Frame<'a> {
    pub(crate) header: Header,
    pub(crate) body: &'a [u8],
    /// As it was sent, without the zeros around it.
    pub bytes: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Who sent it.
    pub fn source(&self) -> u32 {
        self.header.source
    }

    /// `None` if it is for Studio, or a later release has added it.
    pub(crate) fn message(&self) -> Option<Message<'a>> {
        Some(self.message_and_rest()?.0)
    }

    /// Its message, and the bytes that follow that.
    pub(crate) fn message_and_rest(&self) -> Option<(Message<'a>, &'a [u8])> {
        postcard::take_from_bytes(self.body).ok()
    }

    /// Whether it is part of a chip's description.
    pub fn describes(&self) -> bool {
        matches!(self.message(), Some(Message::Hello { .. } | Message::Piece { .. }))
    }

    pub(crate) fn is_note(&self) -> bool {
        self.body.first() == Some(&NOTE)
    }
}

/// Splits bytes into frames, log text and noise. It may join at any byte.
#[derive(Default)]
pub struct Splitter {
    /// What has come since the last zero.
    between: Vec<u8>,
    plain: Vec<u8>,
}

impl Splitter {
    /// Reads the next bytes, which may end anywhere.
    pub fn read(&mut self, bytes: &[u8], visit: &mut dyn FnMut(Piece<'_>)) {
        for &byte in bytes {
            if byte != 0 {
                self.between.push(byte);
            }
            if byte == 0 || self.between.len() == BETWEEN {
                self.finish(visit);
            }
        }
    }

    /// Gives what has come since the last zero.
    pub fn finish(&mut self, visit: &mut dyn FnMut(Piece<'_>)) {
        self.plain.clone_from(&self.between);
        if let Some((header, body)) = messages::decode(&mut self.plain) {
            visit(Piece::Frame(Frame { header, body, bytes: &self.between }));
        } else {
            let is_text =
                |text: &&str| text.chars().all(|c| !c.is_control() || "\t\r\n\x1b".contains(c));
            match str::from_utf8(&self.between).ok().filter(is_text) {
                Some(text) => text.lines().for_each(|line| visit(Piece::Log(line))),
                None => visit(Piece::Noise(self.between.len())),
            }
        }
        self.between.clear();
    }
}
