//! Where each line of a table ends, and whether it is a state.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::{
    lines::{Lines, Site},
    time::CLOCK_CONDITIONS,
};
use crate::tokens::{Attributes, Error, Tokens};

/// What stands between two semicolons, or a state with its braces.
pub(super) struct Line {
    pub(super) attributes: Attributes,
    /// Without the semicolon.
    pub(super) tokens: Tokens,
    /// Whether it has the semicolon, or needs none.
    pub(super) is_ended: bool,
}

impl Line {
    pub(super) fn site(&self, lines: &mut Lines, around: &TokenStream) -> Site {
        lines.site(self.tokens.span(), self.tokens.last_span(), around, &self.attributes)
    }

    /// The name and the body, if it is a state.
    pub(super) fn state(&self, choose_is_state: bool) -> Option<(Ident, Group)> {
        let mut tokens = self.tokens.clone();
        let name = tokens.ident()?;
        let body = tokens.group(Delimiter::Brace)?;
        (tokens.is_empty() && !is_choice(&name, &body, choose_is_state)).then_some((name, body))
    }

    pub(super) fn keyword(&self) -> String {
        self.tokens.peek(0).map_or(";".into(), TokenTree::to_string)
    }

    pub(super) fn error(&self, message: String) -> Error {
        Error { first: self.tokens.span(), last: self.tokens.last_span(), message }
    }
}

/// A variant may be called `choose`, and have only `when` rules. Where the table names such a state,
/// it takes an `else` to make a choice.
fn is_choice(name: &Ident, body: &Group, choose_is_state: bool) -> bool {
    let inside = || split_lines(Tokens::inside(body));
    if name == "best" {
        // In a state of that name, only a rule would have `=>` or `do`.
        return inside().first().is_some_and(|line| {
            let mut tokens = line.tokens.clone();
            tokens.until(|it, at| it.is_symbol(at, "=>") || it.is_word(at, "do"));
            !tokens.is_empty() && !is_rule(&line.keyword()) && line.keyword() != "initial"
        });
    }
    name == "choose" && {
        let keywords: Vec<_> = inside().iter().map(Line::keyword).collect();
        let has = |keyword| keywords.iter().any(|it| it == keyword);
        has("else") || (!choose_is_state && has("when") && keywords.iter().all(|it| it == "when"))
    }
}

/// Whether `choose` is anywhere the target of a rule or of `initial`.
pub(super) fn names_choose(tokens: &Tokens) -> bool {
    (0..tokens.len()).any(|at| match tokens.peek(at) {
        Some(TokenTree::Group(group)) => names_choose(&Tokens::inside(group)),
        _ => {
            (tokens.is_symbol(at, ">")
                || tokens.is_word(at, "initial")
                || tokens.is_word(at, "push"))
                && tokens.is_word(at + 1, "choose")
                && !tokens.is_group(at + 2, Delimiter::Brace)
        }
    })
}

pub(super) fn split_lines(mut tokens: Tokens) -> Vec<Line> {
    let mut lines = Vec::new();
    while !tokens.is_empty() {
        let attributes = tokens.attributes();
        let starts_with_block = |skip: usize, words: &[&str]| {
            words.iter().any(|word| tokens.is_word(skip, word))
                && tokens.is_group(skip + 1, Delimiter::Brace)
        };
        let is_callback =
            starts_with_block(0, &["enter", "update", "exit"]) && tokens.is_symbol(2, ";");
        let is_guard = starts_with_block(0, &["when"]) && tokens.is_symbol(2, "=>");
        let is_block =
            tokens.clone().take(1).ident().is_some() && tokens.is_group(1, Delimiter::Brace);
        let has_options = starts_with_block(0, &["choose", "best"]) && tokens.is_symbol(2, ",");
        let (line, is_ended) = if is_block && !(is_callback || is_guard || has_options) {
            let is_choose = tokens.is_word(0, "choose") || tokens.is_word(0, "best");
            let line = tokens.take(2);
            _ = is_choose && tokens.symbol(";");
            (line, true)
        } else {
            // A line that ends with a choice's braces needs no semicolon.
            let ends_choice = |it: &Tokens, at: usize| {
                let has_margin =
                    at >= 4 && it.is_word(at - 4, "best") && it.is_word(at - 3, "margin");
                let is_target = at >= 3
                    && ["choose", "random", "best"].iter().any(|word| it.is_word(at - 2, word))
                    && (it.is_symbol(at - 3, ">") || it.is_word(at - 3, "initial"));
                (has_margin || is_target)
                    && it.is_group(at - 1, Delimiter::Brace)
                    && !it.is_symbol(at, ",")
            };
            let line = tokens.until(|it, at| it.is_symbol(at, ";") || ends_choice(it, at));
            let is_ended = tokens.symbol(";") || ends_choice(&line, line.len());
            (line, is_ended)
        };
        lines.push(Line { attributes, tokens: line, is_ended });
    }
    lines
}

pub(super) fn is_rule(keyword: &str) -> bool {
    matches!(keyword, "on" | "when" | "after" | "every" | "always" | "done" | "choose" | "best")
        || CLOCK_CONDITIONS.iter().any(|it| it.keyword == keyword)
}
