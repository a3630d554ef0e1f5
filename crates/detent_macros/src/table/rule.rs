//! Rules, and the branches of their choices.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::{
    guard::Guard,
    lines::{Kind, Lines, Site, callbacks, state_name},
    state::{Line, Unreadable, split_lines},
};
use crate::tokens::Tokens;

/// What a rule is a line of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    State,
    Initial,
    /// A `choose` or a `random`, inside this many choices, of a rule that is polled or not.
    Branch {
        is_random: bool,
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
    ends_guard(tokens, at) || tokens.is_word(at, "when") || tokens.is_word(at, "during")
}

/// Reads a rule and adds it. `Err` says which part could not be read.
pub(super) fn rule(
    lines: &mut Lines,
    line: &Line,
    site: &Site,
    context: Context,
) -> Result<(), Unreadable> {
    let (mut tokens, mut parts) = (line.tokens.clone(), Vec::<Part>::new());
    let (kind, is_polled) = match context {
        Context::Initial => (quote!(Initial), false),
        Context::Branch { is_random, level, is_polled } => {
            if is_random {
                let written = tokens.until(|it, at| ends_guard(it, at) || it.is_word(at, "when"));
                parts.push(weight(written).ok_or(Unreadable::Line)?);
            } else if !(tokens.word("else") || tokens.is_word(0, "when")) {
                return Err(Unreadable::Line);
            }
            (quote!(Branch(#level)), is_polled)
        }
        Context::State if tokens.word("always") => (quote!(Always), true),
        Context::State if tokens.word("done") => (quote!(Done), false),
        Context::State if tokens.word("on") => {
            events(lines, &mut tokens, &mut parts).ok_or(Unreadable::Line)?;
            (quote!(Ordinary), false)
        }
        Context::State => (quote!(Ordinary), true),
    };
    conditions(&mut tokens, &mut parts).ok_or(Unreadable::Line)?;
    if tokens.word("do") {
        let (names, actions) = callbacks(tokens.until(ends_guard), None).ok_or(Unreadable::Line)?;
        parts.push(Box::new(move |lines, site, _| {
            lines.function(site, &quote!(Action(#names)), Kind::Callback, &actions, false);
        }));
    }

    let needs_arrow = tokens.len() < line.tokens.len() && !tokens.is_empty();
    if needs_arrow && !tokens.symbol("=>") {
        return Err(Unreadable::Line);
    }
    let (target, branches) = target(tokens.until(|it, at| it.is_symbol(at, ",")), needs_arrow)?;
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
    if let Some((is_random, body)) = branches {
        let level =
            if let Context::Branch { level, .. } = context { level.saturating_add(1) } else { 1 };
        for branch in split_lines(Tokens::inside(&body)) {
            let site = branch.site(lines, &site.cfgs);
            let context = Context::Branch { is_random, level, is_polled: is_polled && !is_random };
            rule(lines, &branch, &site, context)
                .map_err(|unreadable| unreadable.in_branch(&branch))?;
        }
    }
    if tokens.is_empty() && line.is_ended { Ok(()) } else { Err(Unreadable::Line) }
}

/// `A | B(pattern)`.
fn events(lines: &mut Lines, tokens: &mut Tokens, parts: &mut Vec<Part>) -> Option<()> {
    loop {
        let written = tokens.clone().take(2);
        let event = tokens.ident()?;
        let name = event.to_string();
        parts.push(item(quote!(On(#name))));
        if let Some(data) =
            tokens.group(Delimiter::Parenthesis).or_else(|| tokens.group(Delimiter::Brace))
        {
            let text = written.text();
            let guard = quote!(|_, ctx| {
                type __Event = <__M as __core::Fsm>::Event;
                ::core::matches!(ctx.event(), ::core::option::Option::Some(__Event::#event #data))
            });
            parts.push(Box::new(move |lines, site, _| {
                lines.function(site, &quote!(Pattern(#text)), Kind::Guard, &guard, false);
            }));
        }
        lines.events.push(event);
        if !tokens.symbol("|") {
            return Some(());
        }
    }
}

/// `after`, `every`, `during` and `when`, in that order.
fn conditions(tokens: &mut Tokens, parts: &mut Vec<Part>) -> Option<()> {
    while let repeats = tokens.word("every")
        && (repeats || tokens.word("after"))
    {
        // A delay may have the name of a keyword, so its first token is taken whatever it is.
        let is_next_part = |it: &Tokens, at| {
            ends_time(it, at) || it.is_word(at, "every") || it.is_word(at, "after")
        };
        parts.push(timer(tokens.until(|it, at| at > 0 && is_next_part(it, at)), repeats)?);
    }
    if tokens.word("during") {
        parts.push(window(tokens.until(ends_time))?);
    }
    if tokens.word("when") {
        let guard = Guard::read(tokens.until(ends_guard))?;
        parts.push(Box::new(move |lines, site, is_polled| guard.write(lines, site, is_polled)));
    }
    Some(())
}

fn unit(tokens: &mut Tokens) -> Option<TokenStream> {
    let unit =
        if tokens.word("ms") { quote!(Ms) } else { tokens.word("ticks").then(|| quote!(Ticks))? };
    tokens.is_empty().then(|| quote!(__host::Unit::#unit))
}

fn timer(mut tokens: Tokens, repeats: bool) -> Option<Part> {
    let timer = move |length: TokenStream, unit: TokenStream| quote!(Timer(__host::Timer { length: __host::Length::#length, unit: #unit, repeats: #repeats }));
    // `after once ms` is the constant `once`, as `after once` is a delay of that name.
    let is_once = tokens.len() == 2
        && !tokens.is_word(1, "ms")
        && !tokens.is_word(1, "ticks")
        && tokens.word("once");
    let first = tokens.take(1);
    if tokens.is_empty() {
        if matches!(first.peek(0)?, TokenTree::Literal(_) | TokenTree::Punct(_)) {
            return None;
        }
        let name = first.text();
        let item = timer(
            if is_once { quote!(ReadOnce(#name)) } else { quote!(Read(#name)) },
            quote!(__host::Unit::Ms),
        );
        return Some(Box::new(move |lines, site, is_polled| {
            lines.function(
                site,
                &item,
                Kind::Number,
                &first.to_token_stream(),
                is_polled && !is_once && !repeats,
            );
        }));
    }
    let length = if tokens.symbol("..=") {
        let last = tokens.next()?;
        quote!(Drawn(#first, u32::saturating_add(#last, 1)))
    } else if tokens.symbol("..") {
        let end = tokens.next()?;
        quote!(Drawn(#first, #end))
    } else {
        quote!(Fixed(#first))
    };
    Some(item(timer(length, unit(&mut tokens)?)))
}

/// `4..=9 ticks`, `100..300 ms`, `..300 ms` or `100.. ms`.
fn window(mut tokens: Tokens) -> Option<Part> {
    let first =
        if tokens.is_symbol(0, "..") { quote!(0) } else { tokens.next()?.to_token_stream() };
    let includes_end = tokens.symbol("..=");
    (includes_end || tokens.symbol("..")).then_some(())?;
    let end = (tokens.len() > 1).then(|| tokens.next()).flatten();
    let unit = unit(&mut tokens)?;
    Some(item(match end {
        Some(end) if !includes_end => {
            quote!(During(__host::Window::excluding(#first, #end, #unit)))
        }
        Some(last) => quote!(During(__host::Window { first: #first, last: #last, unit: #unit })),
        None => quote!(During(__host::Window { first: #first, last: u32::MAX, unit: #unit })),
    }))
}

/// A literal, a constant in upper case or `(an expression)`; or else a function.
fn weight(tokens: Tokens) -> Option<Part> {
    let (name, first) = (tokens.text(), tokens.peek(0)?);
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
    Some(Box::new(move |lines, site, _| {
        let item = quote!(Weight(__host::Weight::Read(#name)));
        lines.function(site, &item, Kind::Number, &tokens.to_token_stream(), false);
    }))
}

/// The target, and for a choice whether it is `random`, and its branches.
fn target(
    written: Tokens,
    has_arrow: bool,
) -> Result<(TokenStream, Option<(bool, Group)>), Unreadable> {
    let mut tokens = written.clone();
    let words: Vec<_> = std::iter::from_fn(|| tokens.ident()).collect();
    let body = tokens.group(Delimiter::Brace);
    Ok(match (&words[..], body) {
        _ if !tokens.is_empty() => return Err(Unreadable::Line),
        ([], None) if !has_arrow => (quote!(Stay), None),
        ([word], Some(body)) if word == "choose" => (quote!(Choose), Some((false, body))),
        ([word], Some(body)) if word == "random" => (quote!(Random), Some((true, body))),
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
