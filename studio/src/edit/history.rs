//! Undo and redo. One step may have changed several files.

use serde::Deserialize;

use super::{Refusal, Texts};

/// The text that is kept for undo. The oldest steps go first.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Direction {
    Undo,
    Redo,
}

#[derive(Default)]
pub struct History {
    done: Vec<Change>,
    undone: Vec<Change>,
}

/// The files that a step changed.
struct Change {
    from: Texts,
    to: Texts,
}

impl Change {
    fn has(&self, file: &str) -> bool {
        self.to.0.contains_key(file)
    }

    fn bytes(&self) -> usize {
        self.from.0.values().chain(self.to.0.values()).map(String::len).sum()
    }
}

impl History {
    /// Notes a step. If it `continues` the last, as typing does, they are undone together.
    pub fn record(&mut self, from: Texts, to: Texts, continues: bool) {
        self.undone.retain(|change| !to.0.keys().any(|file| change.has(file)));
        match self.done.last_mut().filter(|last| continues && last.to == from) {
            Some(last) => last.to = to,
            None => self.done.push(Change { from, to }),
        }
        let mut bytes = 0;
        let is_too_old = |change: &Change| {
            bytes += change.bytes();
            bytes > MAX_BYTES
        };
        if let Some(last) = self.done.iter().rposition(is_too_old) {
            self.done.drain(..=last);
        }
    }

    pub fn can(&self, direction: Direction, file: &str) -> bool {
        let changes = if direction == Direction::Undo { &self.done } else { &self.undone };
        changes.iter().any(|change| change.has(file))
    }

    /// The texts that undo or redo the last step which changed `file`. `current` gives a file's text.
    pub fn step<'a>(
        &mut self,
        direction: Direction,
        file: &str,
        current: impl Fn(&str) -> Option<&'a String>,
    ) -> Result<Texts, Refusal> {
        let (source, sink) = match direction {
            Direction::Undo => (&mut self.done, &mut self.undone),
            Direction::Redo => (&mut self.undone, &mut self.done),
        };
        let Some(index) = source.iter().rposition(|change| change.has(file)) else {
            return Ok(Texts::default());
        };
        let mut expected = source[index].to.0.iter();
        if let Some((changed, _)) = expected.find(|&(file, text)| current(file) != Some(text)) {
            return Err(Refusal::ChangedSince(changed.clone()));
        }
        let Change { from, to } = source.remove(index);
        sink.push(Change { from: to, to: from.clone() });
        Ok(from)
    }
}
