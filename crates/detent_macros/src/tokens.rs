//! Reading tokens.
//!
//! A user's expressions are never parsed, only cut out and passed on. So they reach the compiler and
//! rust-analyzer as they were typed, even while they are half written.

use proc_macro2::{Delimiter, Group, Ident, Literal, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};

/// A mistake, and the tokens to underline.
pub(crate) struct Error {
    pub(crate) first: Span,
    pub(crate) last: Span,
    pub(crate) message: String,
}

impl Error {
    pub(crate) fn at(span: Span, message: impl Into<String>) -> Self {
        Self { first: span, last: span, message: message.into() }
    }
}

impl ToTokens for Error {
    /// The compiler underlines from the first token of the call to its last.
    fn to_tokens(&self, out: &mut TokenStream) {
        let mut message = Literal::string(&self.message);
        message.set_span(self.last);
        out.extend(quote_spanned!(self.first=> ::core::compile_error!));
        out.extend(quote_spanned!(self.last=> { #message }));
    }
}

/// The attributes before an item or a line.
#[derive(Clone, Default)]
pub(crate) struct Attributes {
    pub(crate) all: TokenStream,
    pub(crate) cfgs: TokenStream,
    /// The lines of its doc comment, as expressions.
    pub(crate) docs: Vec<TokenStream>,
    /// One that is neither of those.
    pub(crate) other: Option<Span>,
}

/// Tokens that are read from the front.
#[derive(Clone)]
pub(crate) struct Tokens {
    rest: std::collections::VecDeque<TokenTree>,
    /// Where to point once there are none.
    end: Span,
}

impl Tokens {
    pub(crate) fn new(stream: TokenStream, end: Span) -> Self {
        Self { rest: stream.into_iter().collect(), end }
    }

    pub(crate) fn inside(group: &Group) -> Self {
        Self::new(group.stream(), group.span_close())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.rest.len()
    }

    pub(crate) fn peek(&self, ahead: usize) -> Option<&TokenTree> {
        self.rest.get(ahead)
    }

    pub(crate) fn next(&mut self) -> Option<TokenTree> {
        self.rest.pop_front()
    }

    pub(crate) fn push(&mut self, token: TokenTree) {
        self.rest.push_back(token);
    }

    /// The span of the next token.
    pub(crate) fn span(&self) -> Span {
        self.peek(0).map_or(self.end, TokenTree::span)
    }

    pub(crate) fn last_span(&self) -> Span {
        self.rest.back().map_or(self.end, TokenTree::span)
    }

    pub(crate) fn is_word(&self, ahead: usize, word: &str) -> bool {
        matches!(self.peek(ahead), Some(TokenTree::Ident(ident)) if ident == word)
    }

    pub(crate) fn is_group(&self, ahead: usize, delimiter: Delimiter) -> bool {
        matches!(self.peek(ahead), Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
    }

    /// Whether the operator `symbol` is `ahead`.
    pub(crate) fn is_symbol(&self, ahead: usize, symbol: &str) -> bool {
        symbol.chars().enumerate().all(|(at, c)| {
            matches!(self.peek(ahead + at), Some(TokenTree::Punct(punct))
                if punct.as_char() == c && (at + 1 == symbol.len() || punct.spacing() == Spacing::Joint))
        })
    }

    /// Takes `word` if it is next.
    pub(crate) fn word(&mut self, word: &str) -> bool {
        self.is_word(0, word) && self.next().is_some()
    }

    /// Takes the operator `symbol` if it is next.
    pub(crate) fn symbol(&mut self, symbol: &str) -> bool {
        self.is_symbol(0, symbol) && !self.take(symbol.len()).is_empty()
    }

    /// Takes a name if one is next, also one that another macro has wrapped.
    pub(crate) fn ident(&mut self) -> Option<Ident> {
        let ident = match self.peek(0)? {
            TokenTree::Ident(ident) => ident.clone(),
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                Some(Self::inside(group)).filter(|inner| inner.len() == 1)?.ident()?
            }
            _ => return None,
        };
        self.next().map(|_| ident)
    }

    pub(crate) fn group(&mut self, delimiter: Delimiter) -> Option<Group> {
        match self.is_group(0, delimiter).then(|| self.next())? {
            Some(TokenTree::Group(group)) => Some(group),
            _ => None,
        }
    }

    /// Takes the next `count` tokens.
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let rest = self.rest.drain(..count.min(self.len())).collect();
        Self { rest, end: self.span() }
    }

    /// Takes the tokens before the first place at which `stops` says yes, or all.
    pub(crate) fn until(&mut self, stops: impl Fn(&Self, usize) -> bool) -> Self {
        self.take((0..self.len()).find(|&at| stops(self, at)).unwrap_or(self.len()))
    }

    /// Takes an expression of a list, which ends at a comma that is neither among a closure's
    /// parameters nor among generic arguments.
    pub(crate) fn list_item(&mut self) -> Self {
        let mut at = (0..self.len()).find(|&at| !self.is_word(at, "move")).unwrap_or(0);
        if self.is_symbol(at, "|") {
            at = (at + 1..self.len()).find(|&at| self.is_symbol(at, "|")).unwrap_or(at);
        }
        let mut depth = 0_usize;
        while at < self.len() && !(depth == 0 && self.is_symbol(at, ",")) {
            let after = |symbol| at > 0 && self.is_symbol(at - 1, symbol);
            if self.is_symbol(at, "<") && (depth > 0 || at == 0 || after(":")) {
                depth += 1;
            } else if self.is_symbol(at, ">") && !after("-") {
                depth = depth.saturating_sub(1);
            }
            at += 1;
        }
        self.take(at)
    }

    pub(crate) fn attributes(&mut self) -> Attributes {
        let mut attributes = Attributes::default();
        while self.is_symbol(0, "#")
            && let Some(TokenTree::Group(group)) = self.peek(1).cloned()
        {
            let whole = self.take(2).to_token_stream();
            let mut inner = Self::inside(&group);
            if let Some(group) = inner.group(Delimiter::None) {
                inner = Self::inside(&group);
            }
            if inner.word("doc") && inner.symbol("=") {
                attributes.docs.push(inner.to_token_stream());
            } else if inner.is_word(0, "cfg") {
                attributes.cfgs.extend(whole.clone());
            } else {
                attributes.other = Some(group.span());
            }
            attributes.all.extend(whole);
        }
        attributes
    }

    /// They as they were typed, on one line.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        let mut last_end = None;
        for token in &self.rest {
            let (start, end) = (token.span().unwrap().start(), token.span().unwrap().end());
            let is_joined = last_end == Some((start.line(), start.column()));
            if !(is_joined || text.is_empty() || text.ends_with("::") || text.ends_with('.')) {
                text.push(' ');
            }
            text += &token.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            last_end = match token {
                // Tokens that a macro made have no places, but an operator still holds together.
                TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => None,
                _ => Some((end.line(), end.column())),
            };
            if last_end.is_none() {
                text.push('\0');
            }
        }
        text.replace("\0 ", "").replace('\0', "")
    }
}

impl ToTokens for Tokens {
    fn to_tokens(&self, out: &mut TokenStream) {
        out.extend(self.rest.iter().cloned());
    }
}
