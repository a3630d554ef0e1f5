//! Rules, and the branches of their choices.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

use super::{
    function::{Patterns, split_call},
    guard::Guard,
    lines::{Kind, Lines, Site, state_name},
    split::{Line, split_lines},
    time::{self, CLOCK_CONDITIONS, Unit},
    unreadable::Unreadable,
};
use crate::tokens::Tokens;

/// What a rule is a line of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    State,
    Initial,
    /// A choice, inside this many choices, of a rule that is polled or not.
    Branch {
        has_weights: bool,
        level: u8,
        is_polled: bool,
    },
}

/// A line of the definition that waits for its rule's head to be written.
type Part = Box<dyn FnOnce(&mut Lines, &Site, bool)>;

fn item(item: TokenStream) -> Part {
    Box::new(move |lines, site, _| lines.item(site, &item))
}

/// Whether the keyword of a later part of a rule is at `at`.
fn ends_guard(tokens: &Tokens, at: usize) -> bool {
    tokens.is_word(at, "do") || tokens.is_symbol(at, "=>")
}

fn ends_time(tokens: &Tokens, at: usize) -> bool {
    ends_guard(tokens, at)
        || tokens.is_word(at, "when")
        || CLOCK_CONDITIONS.iter().any(|it| tokens.is_word(at, it.keyword))
}

/// Reads a rule and adds it. `Err` says which part could not be read.
pub(super) fn rule(
    lines: &mut Lines,
    line: &Line,
    site: &Site,
    context: Context,
    patterns: &Patterns,
) -> Result<(), Unreadable> {
    let mut tokens = line.tokens.clone();
    let mut parts = Vec::<Part>::new();
    let mut patterns = patterns.clone();
    let mut weight_part = None;
    let (kind, is_polled) = match context {
        Context::Initial => (quote!(Initial), false),
        Context::Branch { has_weights, level, is_polled } => {
            if has_weights {
                let written = tokens.until(|it, at| ends_guard(it, at) || it.is_word(at, "when"));
                weight_part = Some(weight(&written, &patterns).ok_or(Unreadable::Line)?);
            } else if !(tokens.word("else") || tokens.is_word(0, "when")) {
                return Err(Unreadable::Line);
            }
            (quote!(Branch(#level)), is_polled)
        }
        Context::State if tokens.word("always") => (quote!(Always), true),
        Context::State if tokens.word("done") => (quote!(Done), false),
        Context::State if tokens.word("on") => {
            patterns = events(lines, &mut tokens, &mut parts).ok_or(Unreadable::Line)?;
            (quote!(Ordinary), false)
        }
        Context::State => (quote!(Ordinary), true),
    };
    conditions(&mut tokens, &mut parts, &patterns).ok_or(Unreadable::Line)?;
    let margin_at = parts.len();
    parts.extend(weight_part);
    if tokens.word("do") {
        let (names, actions) =
            patterns.callbacks(tokens.until(ends_guard), None).ok_or(Unreadable::Line)?;
        parts.push(Box::new(move |lines, site, _| {
            lines.function(site, &quote!(Action(#names)), Kind::Callback, &actions, false);
        }));
    }

    let needs_arrow = tokens.len() < line.tokens.len() && !tokens.is_empty();
    if needs_arrow && !tokens.symbol("=>") {
        return Err(Unreadable::Line);
    }
    let (target, branches) = target(tokens.until(|it, at| it.is_symbol(at, ",")), needs_arrow)?;
    if let Some(Branches { margin: Some(margin), .. }) = &branches {
        parts.insert(margin_at, item(quote!(Margin(#margin))));
    }
    let (mut reenter, mut carry) = (false, false);
    while tokens.symbol(",") {
        match tokens.ident().ok_or(Unreadable::Line)? {
            option if option == "reenter" => reenter = true,
            option if option == "carry" => carry = true,
            option => return Err(Unreadable::Option(option)),
        }
    }

    let head = quote!(kind: __host::RuleKind::#kind, target: __host::Target::#target, reenter: #reenter, carry: #carry);
    lines.item(site, &quote!(Rule(__host::RuleItem { #head })));
    parts.into_iter().for_each(|part| part(lines, site, is_polled));
    lines.description(site, &line.attributes);
    if let Some(Branches { has_weights, body, .. }) = branches {
        let level =
            if let Context::Branch { level, .. } = context { level.saturating_add(1) } else { 1 };
        for branch in split_lines(Tokens::inside(&body)) {
            let site = branch.site(lines, &site.cfgs);
            let context =
                Context::Branch { has_weights, level, is_polled: is_polled && !has_weights };
            rule(lines, &branch, &site, context, &patterns)
                .map_err(|unreadable| unreadable.in_branch(&branch))?;
        }
    }
    if tokens.is_empty() && line.is_ended { Ok(()) } else { Err(Unreadable::Line) }
}

/// `A | B(pattern)`.
fn events(lines: &mut Lines, tokens: &mut Tokens, parts: &mut Vec<Part>) -> Option<Patterns> {
    let mut patterns = Patterns::default();
    loop {
        let written = tokens.clone().take(2);
        let event = tokens.ident()?;
        let name = event.to_string();
        parts.push(item(quote!(On(#name))));
        let data = tokens.group(Delimiter::Parenthesis).or_else(|| tokens.group(Delimiter::Brace));
        if let Some(data) = &data {
            let text = written.text();
            let guard = quote!(|_, ctx| {
                type __Event = <__M as __core::Fsm>::Event;
                #[allow(unused_variables, reason = "the rule's functions use them")]
                let matches = ::core::matches!(ctx.event(), ::core::option::Option::Some(__Event::#event #data));
                matches
            });
            parts.push(Box::new(move |lines, site, _| {
                lines.function(site, &quote!(Pattern(#text)), Kind::Guard, &guard, false);
            }));
        }
        patterns.0.push((event.clone(), data));
        lines.events.push(event);
        if !tokens.symbol("|") {
            return Some(patterns);
        }
    }
}

/// `after`, `every`, the clock conditions, `when` and `for`, in that order.
fn conditions(tokens: &mut Tokens, parts: &mut Vec<Part>, patterns: &Patterns) -> Option<()> {
    while let repeats = tokens.word("every")
        && (repeats || tokens.word("after"))
    {
        // A delay may have the name of a keyword, so its first token is taken whatever it is.
        let is_next_part = |it: &Tokens, at| {
            ends_time(it, at) || it.is_word(at, "every") || it.is_word(at, "after")
        };
        parts.push(timer(tokens.until(|it, at| at > 0 && is_next_part(it, at)), repeats)?);
    }
    for condition in CLOCK_CONDITIONS {
        if tokens.word(condition.keyword) {
            parts.push(item((condition.read)(&tokens.until(ends_time))?));
        }
    }
    if tokens.word("when") {
        let mut written = tokens.until(ends_guard);
        // A closure's own `for` is followed by more than a time.
        let guard = written.until(|it, at| at > 0 && it.is_word(at, "for") && it.len() - at <= 3);
        let guard = Guard::read(guard)?;
        let patterns = patterns.clone();
        parts.push(Box::new(move |lines, site, is_polled| {
            guard.write(lines, site, &patterns, is_polled);
        }));
        if written.word("for") {
            let time = time::duration(&written)?;
            parts.push(item(quote!(For(#time))));
        }
    }
    Some(())
}

fn timer(mut tokens: Tokens, repeats: bool) -> Option<Part> {
    let timer = move |length: TokenStream, unit: TokenStream| quote!(Timer(__host::Timer { length: __host::Length::#length, unit: #unit, repeats: #repeats }));
    // `after once ms` is the constant `once`, as `after once` is a delay of that name.
    let names_a_delay =
        tokens.is_word(0, "once") && !(tokens.is_word(1, "ms") || tokens.is_word(1, "ticks"));
    if !names_a_delay && let Some((numbers, unit)) = Unit::split(&tokens) {
        return Some(item(timer(time::length(numbers, unit)?, quote!(#unit))));
    }
    let is_once = tokens.len() > 1 && tokens.word("once");
    let is_one_function = tokens.len() == 1 || split_call(&tokens).is_some();
    if !is_one_function || matches!(tokens.peek(0)?, TokenTree::Literal(_) | TokenTree::Punct(_)) {
        return None;
    }
    let name = tokens.text();
    let delay = Patterns::default().question(&tokens);
    let item = timer(
        if is_once { quote!(ReadOnce(#name)) } else { quote!(Read(#name)) },
        quote!(__host::Unit::Ms),
    );
    Some(Box::new(move |lines, site, is_polled| {
        lines.function(site, &item, Kind::Number, &delay, is_polled && !is_once && !repeats);
    }))
}

/// A literal, a constant in upper case or `(an expression)`; or else a function.
fn weight(tokens: &Tokens, patterns: &Patterns) -> Option<Part> {
    let name = tokens.text();
    let first = tokens.peek(0)?;
    let last_word = name.rsplit("::").next().unwrap_or("");
    let is_constant = match first {
        TokenTree::Ident(word) if word == "else" => return None,
        TokenTree::Literal(_) => true,
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
            !Tokens::inside(group).is_symbol(0, "|")
        }
        _ => last_word.chars().all(|c| c.is_uppercase() || c.is_ascii_digit() || c == '_'),
    };
    if is_constant {
        return Some(item(quote!(Weight(__host::Weight::Fixed(#tokens)))));
    }
    let function = patterns.question(tokens);
    Some(Box::new(move |lines, site, _| {
        let item = quote!(Weight(__host::Weight::Read(#name)));
        lines.function(site, &item, Kind::Number, &function, false);
    }))
}

/// What a choice has.
struct Branches {
    /// It is a `random` or a `best`.
    has_weights: bool,
    margin: Option<TokenTree>,
    body: Group,
}

fn target(written: Tokens, has_arrow: bool) -> Result<(TokenStream, Option<Branches>), Unreadable> {
    let mut tokens = written.clone();
    let has_margin = tokens.is_word(0, "best") && tokens.is_word(1, "margin");
    let words: Vec<_> = std::iter::from_fn(|| tokens.ident())
        .take(if has_margin { 1 } else { usize::MAX })
        .collect();
    let margin = (has_margin && tokens.word("margin")).then(|| tokens.next()).flatten();
    let body = tokens.group(Delimiter::Brace);
    let branches = |has_weights, body| Some(Branches { has_weights, margin, body });
    Ok(match (&words[..], body) {
        _ if !tokens.is_empty() => return Err(Unreadable::Line),
        ([], None) if !has_arrow => (quote!(Stay), None),
        ([word], Some(body)) if word == "choose" => (quote!(Choose), branches(false, body)),
        ([word], Some(body)) if word == "random" => (quote!(Random), branches(true, body)),
        ([word], Some(body)) if word == "best" => (quote!(Best), branches(true, body)),
        _ if has_margin => return Err(Unreadable::Line),
        ([word], None) if word == "pop" => (quote!(Pop), None),
        ([state], None) => {
            let name = state_name(state);
            (quote!(State(#name)), None)
        }
        ([word, state], None) if word == "push" => {
            let name = state_name(state);
            (quote!(Push(#name)), None)
        }
        ([_, _, ..], None) => return Err(Unreadable::Target(written)),
        _ => return Err(Unreadable::Line),
    })
}
