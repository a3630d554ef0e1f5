//! The lines of a table and of its states.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::{
    function::Patterns,
    lines::{Kind, Lines, Site, state_name},
    rule::{Context, rule},
    split::{Line, is_rule, names_choose, split_lines},
    time::duration,
    unreadable::Unreadable,
};
use crate::tokens::{Attributes, Error, Tokens};

const MISPLACED_ANY: &str = "`any { ... }` goes at the top of the table, before the states";

/// Adds a whole table or part, and returns the name that it gives itself.
pub(super) fn table(
    lines: &mut Lines,
    body: Tokens,
    attributes: &Attributes,
    is_part: bool,
) -> Option<TokenStream> {
    lines.choose_is_state = names_choose(&body);
    let written = split_lines(body);
    list_states(&written, lines);
    if !is_part {
        let site = lines.site(
            lines.sites[0].0,
            lines.sites[0].1,
            &TokenStream::new(),
            &Attributes::default(),
        );
        lines.description(&site, attributes);
    }
    let mut name = None;
    let mut last_state = None;
    let nothing = TokenStream::new();
    for line in &written {
        let site = line.site(lines, &nothing);
        let mut rest = line.tokens.clone();
        let keyword = rest.next().map(|word| word.to_string());
        let is_read = match (line.state(true), keyword.as_deref()) {
            (Some((any, _)), _) if any == "any" && last_state.is_some() => {
                lines.errors.push(Error::at(any.span(), MISPLACED_ANY));
                true
            }
            (Some((any, body)), _) if any == "any" => {
                any_rules(lines, &body, &site);
                true
            }
            (Some((name, body)), _) => {
                state(lines, &name, &body, line, None, &nothing);
                last_state = Some(name);
                true
            }
            _ if last_state.is_some() || !line.is_ended => false,
            (None, Some("name")) if !is_part && name.is_none() => {
                name.replace(rest.to_token_stream()).is_none()
            }
            (None, Some("event")) => {
                rest.ident().filter(|_| rest.word("was")).is_some_and(|event| {
                    let text = event.to_string();
                    lines.events.push(event);
                    former_names(lines, &mut rest, &site, |name| quote!(EventWas(#text, #name)))
                        .is_some()
                })
            }
            (None, Some("initial")) => own_line(lines, line, &site).is_ok(),
            (None, Some(word @ ("stack" | "queue" | "seed")))
                if (word == "seed") == rest.is_empty() =>
            {
                let item = match word {
                    "stack" => quote!(Stack(#rest)),
                    "queue" => quote!(Queue(#rest)),
                    _ => quote!(Seed),
                };
                (word == "seed" || !is_part).then(|| lines.item(&site, &item)).is_some()
            }
            _ => false,
        };
        if !is_read {
            let place = last_state
                .as_ref()
                .map_or("at the top of the table".into(), |it| format!("after state `{it}`"));
            lines.errors.push(line.error(format!(
                "{place}, cannot read `{}`: a table may start with one each of `name \"text\";`, \
                 `initial State;`, `stack 4;`, `queue 8;` and `seed;`, and with `event Name was \"Old\";` \
                 and `any {{ rules }}`. Then \
                 come its states, each as `State {{ ... }}` with no comma or semicolon",
                line.keyword()
            )));
        }
    }
    name
}

fn list_states(written: &[Line], lines: &mut Lines) {
    let choose_is_state = lines.choose_is_state;
    for (name, body) in written.iter().filter_map(|line| line.state(choose_is_state)) {
        lines.states.push(name.to_string());
        list_states(&split_lines(Tokens::inside(&body)), lines);
    }
}

fn any_rules(lines: &mut Lines, body: &Group, around: &Site) {
    for line in split_lines(Tokens::inside(body)) {
        let site = line.site(lines, &around.cfgs);
        if line.state(false).is_some() || !(is_rule(&line.keyword()) || line.keyword() == "hold") {
            lines.errors.push(
                line.error(
                    "`any { ... }` holds only rules, such as `on`, `when` and `after`, and `hold`"
                        .into(),
                ),
            );
        } else if let Err(unreadable) = own_line(lines, &line, &site) {
            lines.errors.push(unreadable.error(&line, "`any`"));
        }
    }
}

/// Adds a state: its own lines, then the part that it uses, and then its children.
fn state(
    lines: &mut Lines,
    name: &Ident,
    body: &Group,
    line: &Line,
    parent: Option<&Ident>,
    around: &TokenStream,
) {
    let site = lines.site(name.span(), name.span(), around, &line.attributes);
    let text = name.to_string();
    let parent = parent.map(Ident::to_string).map_or(quote!(None), |parent| quote!(Some(#parent)));
    lines.item(&site, &quote!(State { id: __M::#name as u8, name: #text, parent: ::core::option::Option::#parent }));
    lines.description(&site, &line.attributes);

    let mut written = split_lines(Tokens::inside(body));
    written.sort_by_cached_key(|line| {
        (line.state(lines.choose_is_state).is_some(), line.keyword() == "use")
    });
    let uses = written.iter().filter(|line| line.keyword() == "use");
    one_part_at_most(lines, name, &uses.collect::<Vec<_>>(), &site);
    for line in &written {
        match line.state(lines.choose_is_state) {
            Some((any, _)) if any == "any" => {
                lines.errors.push(Error::at(any.span(), MISPLACED_ANY));
            }
            Some((child, body)) => state(lines, &child, &body, line, Some(name), &site.cfgs),
            None => {
                let own_site = line.site(lines, &site.cfgs);
                if let Err(unreadable) = own_line(lines, line, &own_site) {
                    lines.errors.push(unreadable.error(line, &format!("state `{name}`")));
                }
            }
        }
    }
}

/// Refuses each `use` of a state that is compiled together with an earlier one.
fn one_part_at_most(lines: &mut Lines, state: &Ident, uses: &[&Line], around: &Site) {
    for (at, later) in uses.iter().enumerate() {
        let error = later.error(format!(
            "state `{state}` has two `use` lines: give each part a child of its own"
        ));
        for earlier in &uses[..at] {
            let cfgs = [&around.cfgs, &earlier.attributes.cfgs, &later.attributes.cfgs];
            lines.functions.extend(quote!(#(#cfgs)* #error));
        }
    }
}

/// Adds a line of a state that is not a child.
fn own_line(lines: &mut Lines, line: &Line, site: &Site) -> Result<(), Unreadable> {
    let keyword = line.keyword();
    let mut rest = line.tokens.clone();
    rest.next();
    if is_rule(&keyword) {
        return rule(lines, line, site, Context::State, &Patterns::default());
    }
    if keyword == "initial" && (rest.is_group(1, Delimiter::Brace) || rest.is_word(1, "margin")) {
        let choice =
            Line { attributes: line.attributes.clone(), tokens: rest, is_ended: line.is_ended };
        return rule(lines, &choice, site, Context::Initial, &Patterns::default());
    }
    simple_line(lines, &keyword, &mut rest, site)
        .filter(|()| rest.is_empty() && line.is_ended)
        .ok_or(Unreadable::Line)
}

fn simple_line(lines: &mut Lines, keyword: &str, rest: &mut Tokens, site: &Site) -> Option<()> {
    let item = match keyword {
        "enter" | "update" | "exit" => {
            let hook =
                Ident::new(&(keyword[..1].to_uppercase() + &keyword[1..]), Span::call_site());
            let (names, function) =
                Patterns::default().callbacks(rest.take(rest.len()), Some(&hook))?;
            let item = quote!(Callback(__host::Hook::#hook, #names));
            lines.function(site, &item, Kind::Callback, &function, true);
            return Some(());
        }
        "use" if !rest.is_empty() => {
            lines.include(site, &rest.take(rest.len()));
            return Some(());
        }
        "tag" => loop {
            let tag = rest.ident()?.to_string();
            if !rest.symbol(",") {
                break quote!(Tag(#tag));
            }
            lines.item(site, &quote!(Tag(#tag)));
        },
        "was" => return former_names(lines, rest, site, |name| quote!(Was(#name))),
        "hold" => return holds(lines, rest, site),
        "initial" => {
            let child = state_name(&rest.ident()?);
            quote!(Initial(#child))
        }
        "history" if rest.word("shallow") => quote!(History(__core::History::Shallow)),
        "history" if rest.word("deep") => quote!(History(__core::History::Deep)),
        "final" => quote!(Final),
        "requested" => quote!(Requested),
        "parallel" => quote!(Parallel),
        _ => return None,
    };
    lines.item(site, &item);
    Some(())
}

/// `"Chase", "Pursue"`, to the end of the line.
fn former_names(
    lines: &mut Lines,
    rest: &mut Tokens,
    site: &Site,
    item: impl Fn(TokenTree) -> TokenStream,
) -> Option<()> {
    loop {
        lines.item(site, &item(rest.next().filter(|name| name.to_string().ends_with(['"', '#']))?));
        if !rest.symbol(",") {
            return rest.is_empty().then_some(());
        }
    }
}

/// `Job, latest Jump for 100 ms`.
fn holds(lines: &mut Lines, rest: &mut Tokens, site: &Site) -> Option<()> {
    loop {
        // An event may be called `latest`.
        let is_latest = rest.len() > 1
            && !(rest.is_word(1, "for") || rest.is_symbol(1, ","))
            && rest.word("latest");
        let event = rest.ident()?;
        let limit = if rest.word("for") {
            let time = duration(&rest.until(|it, at| it.is_symbol(at, ",")))?;
            quote!(Some((#time)))
        } else {
            quote!(None)
        };
        let name = event.to_string();
        let hold =
            quote!(event: #name, limit: ::core::option::Option::#limit, is_latest: #is_latest);
        lines.item(site, &quote!(Hold(__host::Hold { #hold })));
        lines.events.push(event);
        if !rest.symbol(",") {
            return Some(());
        }
    }
}
