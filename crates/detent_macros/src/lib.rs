#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod enums;
mod table;
mod tokens;

use proc_macro::TokenStream;

use tokens::Tokens;

/// Each macro's input begins with the path of the core in parentheses, which its shim passes on, so
/// that it works from both crates and under any name.
fn expand(
    input: TokenStream,
    with: fn(&proc_macro2::TokenStream, Tokens) -> proc_macro2::TokenStream,
) -> TokenStream {
    let mut input = Tokens::new(input.into(), proc_macro2::Span::call_site());
    let core = input.group(proc_macro2::Delimiter::Parenthesis).map(|group| group.stream());
    with(&core.unwrap_or_default(), input).into()
}

/// Expands `states!`.
#[proc_macro]
pub fn states(input: TokenStream) -> TokenStream {
    expand(input, enums::states)
}

/// Expands `events!`.
#[proc_macro]
pub fn events(input: TokenStream) -> TokenStream {
    expand(input, enums::events)
}

/// Expands `table!`.
#[proc_macro]
pub fn table(input: TokenStream) -> TokenStream {
    expand(input, table::expand)
}
