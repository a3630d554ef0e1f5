//! Merging two texts that have come from one.

use std::ops::Range;

use serde::Deserialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// A stretch of the common text, and what each side has in its place.
pub struct Piece {
    pub base: String,
    pub mine: String,
    pub theirs: String,
}

/// What is kept of a piece that both sides have changed.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Mine,
    Theirs,
    Both,
}

impl Piece {
    /// `None` if the sides clash.
    pub fn merged(&self) -> Option<&str> {
        if self.mine == self.base {
            Some(&self.theirs)
        } else if self.theirs == self.base || self.theirs == self.mine {
            Some(&self.mine)
        } else {
            None
        }
    }

    pub fn is_clash(&self) -> bool {
        self.merged().is_none()
    }
}

/// The pieces of three texts, in whole lines.
pub struct Merge(pub Vec<Piece>);

impl Merge {
    pub fn new(base: &str, mine: &str, theirs: &str) -> Self {
        Self::of([base, mine, theirs].map(|text| lines(text)))
    }

    fn of([base, mine, theirs]: [Vec<&str>; 3]) -> Self {
        let mut hunks: Vec<Hunk> = [(0, &mine), (1, &theirs)]
            .into_iter()
            .flat_map(|(side, new)| hunks(side, &base, new))
            .collect();
        hunks.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));

        let mut pieces = Vec::new();
        // How far the base, and each side, has been read.
        let (mut at, mut read) = (0, [0, 0]);
        let mut add = |end: usize, growth: [isize; 2]| {
            let ends =
                [0, 1].map(|side| (read[side] + end - at).saturating_add_signed(growth[side]));
            pieces.push(Piece {
                base: base[at..end].concat(),
                mine: mine[read[0]..ends[0]].concat(),
                theirs: theirs[read[1]..ends[1]].concat(),
            });
            at = end;
            read = ends;
        };
        let mut hunks = hunks.into_iter().peekable();
        while let Some(first) = hunks.next() {
            let (mut range, mut growth) = (first.old.clone(), [0, 0]);
            growth[first.side] = first.growth;
            while let Some(next) = hunks.next_if(|it| it.old.start < range.end || it.old == range) {
                range.end = range.end.max(next.old.end);
                growth[next.side] += next.growth;
            }
            add(range.start, [0, 0]);
            add(range.end, growth);
        }
        add(base.len(), [0, 0]);
        Self(pieces)
    }

    /// The text that has the changes of both sides, unless some clash.
    pub fn text(&self) -> Option<String> {
        self.0.iter().map(Piece::merged).collect()
    }

    /// The same, where `sides` decide the clashes in turn.
    pub fn decided(&self, sides: impl IntoIterator<Item = Side>) -> String {
        let mut sides = sides.into_iter();
        let decide = |piece: &Piece| match piece.merged() {
            Some(text) => text.to_owned(),
            None => match sides.next() {
                Some(Side::Mine) => piece.mine.clone(),
                Some(Side::Theirs) => piece.theirs.clone(),
                Some(Side::Both) | None => format!("{}{}", piece.mine, piece.theirs),
            },
        };
        self.0.iter().map(decide).collect()
    }
}

/// Makes to `current` the change that turns `from` into `to`. Where `current` has other words in the
/// very same place, those stay, and the `bool` is false.
pub fn replay(from: &str, to: &str, current: &str) -> (String, bool) {
    let mut is_whole = true;
    let mut text = String::new();
    for piece in Merge::new(from, to, current).0 {
        let by_words = || {
            let texts = [&piece.base, &piece.mine, &piece.theirs];
            Merge::of(texts.map(|it| it.split_inclusive(char::is_whitespace).collect())).text()
        };
        let merged = piece.merged().map(String::from).or_else(by_words);
        is_whole &= merged.is_some();
        text += &merged.unwrap_or(piece.theirs);
    }
    (text, is_whole)
}

/// A stretch of the base that one side has replaced.
struct Hunk {
    side: usize,
    old: Range<usize>,
    growth: isize,
}

fn hunks(side: usize, base: &[&str], new: &[&str]) -> Vec<Hunk> {
    let changes = capture_diff_slices(Algorithm::Patience, base, new);
    // A change's own positions can be off where it is empty, so they are counted here.
    let mut at = 0;
    let mut hunks = Vec::new();
    for (tag, old, new) in changes.iter().map(similar::DiffOp::as_tag_tuple) {
        if tag != DiffTag::Equal {
            let growth = new.len() as isize - old.len() as isize;
            hunks.push(Hunk { side, old: at..at + old.len(), growth });
        }
        at += old.len();
    }
    hunks
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' }).collect()
}
