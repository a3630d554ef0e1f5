//! Times as chart files have them: `500 ms`, `1.5 s`, `12 ticks`, ranges of those, and the conditions
//! on a clock that they make.

use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::tokens::Tokens;

/// A part of a rule that asks only how long its state has been active.
pub(super) struct ClockCondition {
    pub(super) keyword: &'static str,
    pub(super) example: &'static str,
    /// Gives the item for what follows the keyword.
    pub(super) read: fn(&Tokens) -> Option<TokenStream>,
}

/// In the order in which a rule has them.
pub(super) const CLOCK_CONDITIONS: &[ClockCondition] = &[ClockCondition {
    keyword: "during",
    example: "100..300 ms",
    read: |tokens| window(tokens).map(|window| quote!(During(#window))),
}];

/// What a word counts, and how many milliseconds or ticks it is.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    is_ticks: bool,
    scale: u32,
}

impl Unit {
    fn of(word: &str) -> Option<Self> {
        let scale = match word {
            "ms" | "tick" | "ticks" => 1,
            "s" | "sec" | "second" | "seconds" => 1000,
            "min" | "minute" | "minutes" => 60_000,
            "h" | "hour" | "hours" => 3_600_000,
            _ => return None,
        };
        Some(Self { is_ticks: word.starts_with("tick"), scale })
    }

    /// Takes the unit off the end of a time, even if no space comes before it.
    pub(super) fn split(tokens: &Tokens) -> Option<(Tokens, Self)> {
        let mut rest = tokens.clone();
        let mut numbers = rest.take(rest.len().checked_sub(1)?);
        let last = rest.next()?;
        let text = last.to_string();
        if let TokenTree::Literal(_) = last {
            let (number, word) = text.split_at(text.find(char::is_alphabetic)?);
            let mut number: Literal = number.parse().ok()?;
            number.set_span(last.span());
            numbers.push(number.into());
            return Some((numbers, Self::of(word)?));
        }
        Some((numbers, Self::of(&text)?)).filter(|(numbers, _)| !numbers.is_empty())
    }

    /// A literal, a constant or `(an expression)` of this unit, in milliseconds or ticks. `None` if a
    /// fraction does not come to a whole number of those.
    pub(super) fn length(self, number: &TokenTree) -> Option<TokenStream> {
        let scale = self.scale;
        let text = number.to_string().replace('_', "");
        let (TokenTree::Literal(_), Some((whole, fraction))) = (number, text.split_once('.'))
        else {
            return Some(if scale == 1 { quote!(#number) } else { quote!(#scale * #number) });
        };
        let total = format!("{whole}{fraction}").parse::<u64>().ok()?.checked_mul(scale.into())?;
        let divisor = 10_u64.checked_pow(fraction.len() as u32)?;
        let length = u32::try_from(total / divisor).ok();
        length.filter(|_| scale > 1 && total.is_multiple_of(divisor)).map(|it| it.to_token_stream())
    }
}

impl ToTokens for Unit {
    fn to_tokens(&self, out: &mut TokenStream) {
        let unit =
            Ident::new(if self.is_ticks { "Ticks" } else { "Ms" }, proc_macro2::Span::call_site());
        out.extend(quote!(__host::Unit::#unit));
    }
}

/// One time, as its length, a comma and its unit.
pub(super) fn duration(tokens: &Tokens) -> Option<TokenStream> {
    let (mut numbers, unit) = Unit::split(tokens)?;
    let length = unit.length(&numbers.next().filter(|_| numbers.is_empty())?)?;
    Some(quote!(#length, #unit))
}

/// One time or a range, as a `Length`.
pub(super) fn length(mut numbers: Tokens, unit: Unit) -> Option<TokenStream> {
    let first = unit.length(&numbers.next()?)?;
    let length = if numbers.symbol("..=") {
        let last = unit.length(&numbers.next()?)?;
        quote!(Drawn(#first, u32::saturating_add(#last, 1)))
    } else if numbers.symbol("..") {
        let end = unit.length(&numbers.next()?)?;
        quote!(Drawn(#first, #end))
    } else {
        quote!(Fixed(#first))
    };
    numbers.is_empty().then_some(length)
}

/// `4..=9 ticks`, `100..300 ms`, `..300 ms` or `1.. s`, as a `Window`.
fn window(tokens: &Tokens) -> Option<TokenStream> {
    let (mut numbers, unit) = Unit::split(tokens)?;
    let first = if numbers.is_symbol(0, "..") { quote!(0) } else { unit.length(&numbers.next()?)? };
    let includes_end = numbers.symbol("..=");
    (includes_end || numbers.symbol("..")).then_some(())?;
    let last = match numbers.next() {
        _ if !numbers.is_empty() => return None,
        None => quote!(u32::MAX),
        Some(last) if includes_end => unit.length(&last)?,
        Some(end) => {
            let end = unit.length(&end)?;
            return Some(quote!(__host::Window::excluding(#first, #end, #unit)));
        }
    };
    Some(quote!(__host::Window { first: #first, last: #last, unit: #unit }))
}
