//! `table!`: from its syntax to the lines of a definition, which const code checks and compiles.
//!
//! It checks only what it cannot read. For the const checks' errors to underline the line at fault,
//! each line has a *site*: a number for which the output has an expression with that line's span.
//!
//! A user's tokens come before any text that is made from them. To complete a word, rust-analyzer
//! expands the macro with that word made longer, and looks at the same offset in both outputs.

mod function;
mod guard;
mod lines;
mod rule;
mod split;
mod state;
mod time;
mod unreadable;

use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use self::lines::Lines;
use crate::tokens::{Error, Tokens};

const EXPECTED: &str =
    "expected `static NAME: Table<MachineType> { states }`, with no `=` and no `;`";

pub(crate) fn expand(core: &TokenStream, mut input: Tokens) -> TokenStream {
    let mut out = TokenStream::new();
    loop {
        let first = input.span();
        match item(core, &mut input) {
            Some(item) => out.extend(item),
            None => return quote_spanned!(first=> #out ::core::compile_error! { #EXPECTED }),
        }
        if input.is_empty() {
            return out;
        }
    }
}

/// One `static`: a table, or a part.
fn item(core: &TokenStream, input: &mut Tokens) -> Option<TokenStream> {
    let attributes = input.attributes();
    let visibility = input.until(|input, at| input.is_word(at, "static"));
    input.next()?;
    let name = input.ident()?;
    let kind = input
        .symbol(":")
        .then(|| input.ident())?
        .filter(|kind| kind == "Table" || kind == "Part")?;
    let ends_type =
        |input: &Tokens, at| input.is_symbol(at, ">") && input.is_group(at + 1, Delimiter::Brace);
    let machine = input.symbol("<").then(|| input.until(ends_type))?;
    let body = input.symbol(">").then(|| input.group(Delimiter::Brace))??;

    let mut lines = Lines::new(&name);
    let given_name = state::table(&mut lines, Tokens::inside(&body), &attributes, kind == "Part");
    let table_name = given_name.unwrap_or_else(|| name.to_string().to_token_stream());
    let value = match &lines.errors[..] {
        [] if kind == "Part" => quote!(__WRITTEN),
        [] => compile(&lines, &table_name),
        errors => fail(errors),
    };
    // With a line missing, the others would only give errors that mislead.
    let only_for_the_editor = (!lines.errors.is_empty()).then(|| quote!(#[cfg(rust_analyzer)]));
    let all = &attributes.all;
    let Lines { written, functions, events, .. } = &lines;
    Some(quote! {
        #all
        #[allow(long_running_const_eval, unexpected_cfgs, unused_parens, reason = "the macro's own doing")]
        #visibility static #name: #core::#kind<#machine> = {
            #[allow(unused_imports, reason = "not every table needs every name")]
            use #core::{self as __core, host::macros as __host};
            type __M = #machine;
            type __Line = __host::Line<__M>;
            // So that an editor completes the events' names, and goes to them.
            #[cfg(rust_analyzer)]
            fn __events(event: <__M as __core::Fsm>::Event) {
                type __Event = <__M as __core::Fsm>::Event;
                #(event.__names().#events;)*
                match event { #(__Event::#events { .. } => {})* _ => {} }
            }
            #only_for_the_editor
            const __WRITTEN: __core::Part<__M> = {
                #functions
                __core::Part(&[#written])
            };
            #value
        };
    })
}

fn fail(errors: &[Error]) -> TokenStream {
    quote!(#({ #errors });*)
}

/// The expression that checks `__WRITTEN` and makes a table of it.
fn compile(lines: &Lines, name: &TokenStream) -> TokenStream {
    let sites = lines.sites.iter().zip(0..).map(|(&(first, last), site): (_, u16)| {
        // The compiler underlines a call from its first token to its last.
        // Only parentheses have their spans, so that an editor takes neither for these names.
        let site = Literal::u16_unsuffixed(site);
        let fail = quote!(__fail);
        let fault = quote!(__fault);
        let function = quote_spanned!(first=> (#fail));
        let arguments = quote_spanned!(last=> (#fault));
        quote!(#site => #function #arguments,)
    });
    let sizes = [
        "labels",
        "nodes",
        "rules",
        "clauses",
        "former_names",
        "texts",
        "tags",
        "rows",
        "functions",
    ];
    let sizes = sizes.map(|size| Ident::new(size, Span::call_site()));
    quote! {
        use __host::fail as __fail;
        const __LINES: &__host::Lines<__M, { __WRITTEN.item_count() }> = &__host::Lines::new(#name, &__WRITTEN);
        const __SIZES: __host::Sizes = match &__LINES.fault {
            ::core::option::Option::None => __LINES.sizes,
            ::core::option::Option::Some((__fault, site)) => match *site {
                #(#sites)*
                _ => __fail(__fault),
            },
        };
        const __COMPILED: &(__host::Arrays<__M, #({ __SIZES.#sizes }),*>, __host::Compiled) =
            &__host::Arrays::new(__LINES);
        __COMPILED.0.table(&__COMPILED.1)
    }
}
