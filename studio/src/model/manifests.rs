//! What a game has said that its chart files may name.

use detent_chart::{MAX_BYTES, Manifest};

/// The most that wait for the editor.
const MOST: usize = 64;

#[derive(Default)]
pub struct Manifests {
    /// Those that the editor has not taken yet.
    pub new: Vec<Manifest>,
    pieces: String,
}

impl Manifests {
    /// One that is too large or cannot be read is passed over: the editor can do without.
    pub(super) fn add(&mut self, piece: &str, is_last: bool) {
        if self.pieces.len() < MAX_BYTES {
            self.pieces += piece;
        }
        if is_last {
            let manifest = Manifest::from_json(&std::mem::take(&mut self.pieces));
            self.new.extend(manifest.ok().filter(|_| self.new.len() < MOST));
        }
    }
}
