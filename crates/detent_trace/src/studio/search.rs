//! Finding machines by words. A game and Studio both go by this.

use std::fmt::Display;

/// Words that a machine must all match, whatever their case. Each is its entity's id, or is part
/// of its name, of its type's, or of the name or a tag of an active state.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Search {
    /// In lower case.
    words: Vec<String>,
}

impl Search {
    /// The most searches that a game answers at once.
    pub const MOST: usize = 16;

    /// Only the first 200 bytes and 8 words count.
    pub fn new(text: &str) -> Self {
        let words = text[..text.floor_char_boundary(200)].split_whitespace();
        Self { words: words.take(8).map(str::to_lowercase).collect() }
    }

    /// Its words, on one line.
    pub fn text(&self) -> String {
        self.words.join(" ")
    }

    /// Whether every machine matches it.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The keyword of the machine type that has this path.
    pub fn type_keyword(path: &str) -> String {
        path.split('<').next().and_then(|it| it.rsplit("::").next()).unwrap_or(path).to_lowercase()
    }

    /// How well a machine matches, the higher the better, if it does. `name` is in lower case, and
    /// `has_keyword` looks for a word in its type, states and tags.
    pub fn rank(
        &self,
        name: &str,
        entity: impl Display,
        has_keyword: impl Fn(&str) -> bool,
    ) -> Option<u32> {
        let is_id = |word: &str| {
            // One with no name is listed by its id, so the start of that will do.
            word.starts_with(|c: char| c.is_ascii_digit())
                && (name.is_empty() || word.contains('v'))
                && entity.to_string().starts_with(word)
        };
        let rank = |word: &String| match name.contains(word) {
            true => Some(1 + u32::from(name.split_whitespace().any(|it| it == word))),
            false => (has_keyword(word) || is_id(word)).then_some(0),
        };
        let sum: u32 = self.words.iter().map(rank).sum::<Option<_>>()?;
        Some(sum + u32::from(sum > 0 && name.split_whitespace().eq(&self.words)))
    }
}
