//! The output: a definition's lines, and the functions that go with them.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use crate::tokens::{Attributes, Error, Tokens};

/// What a function is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Callback,
    Guard,
    Number,
}

/// A line of the source, which may give several lines of the definition.
#[derive(Clone)]
pub(super) struct Site {
    number: Literal,
    /// Its own `cfg`s, and those of the states around it.
    pub(super) cfgs: TokenStream,
}

#[derive(Default)]
pub(super) struct Lines {
    /// The elements of an array.
    pub(super) written: TokenStream,
    /// The constants that they name.
    pub(super) functions: TokenStream,
    /// The first and last token of each site. The first site is the table's name.
    pub(super) sites: Vec<(Span, Span)>,
    pub(super) events: Vec<Ident>,
    pub(super) errors: Vec<Error>,
    /// The states that have been written, anywhere in the table.
    pub(super) states: Vec<String>,
    /// Whether the table leads to a state called `choose`.
    pub(super) choose_is_state: bool,
    /// The constant of each function with a kernel, by its text and `cfg`s.
    kernels: HashMap<(Kind, String), Ident>,
    kernel_count: usize,
}

impl Lines {
    pub(super) fn new(name: &Ident) -> Self {
        Self { sites: vec![(name.span(), name.span())], ..Self::default() }
    }

    /// A site for `tokens`, inside what has the `cfg`s `around`.
    pub(super) fn site(
        &mut self,
        first: Span,
        last: Span,
        around: &TokenStream,
        attributes: &Attributes,
    ) -> Site {
        if let Some(span) = attributes.other {
            self.errors.push(Error::at(
                span,
                "in a table, only doc comments and `#[cfg(...)]` can be attributes",
            ));
        }
        self.sites.push((first, last));
        let own = &attributes.cfgs;
        Site { number: Literal::usize_unsuffixed(self.sites.len() - 1), cfgs: quote!(#around #own) }
    }

    /// Adds `Item::#item`.
    pub(super) fn item(&mut self, site: &Site, item: &TokenStream) {
        let Site { number, cfgs } = site;
        self.written.extend(quote!(#cfgs __Line::item(#number, __host::Item::#item),));
    }

    pub(super) fn include(&mut self, site: &Site, part: &Tokens) {
        let Site { number, cfgs } = site;
        self.written.extend(quote!(#cfgs __Line::include(#number, &#part),));
    }

    pub(super) fn description(&mut self, site: &Site, attributes: &Attributes) {
        if let [first, rest @ ..] = &attributes.docs[..] {
            let first = doc_line(first);
            let rest = rest.iter().map(doc_line);
            self.item(site, &quote!(Description(::core::concat!(#first #(, "\n", #rest)*))));
        }
    }

    /// Adds `Item::#item` with its function. One that an update calls gets a kernel.
    pub(super) fn function(
        &mut self,
        site: &Site,
        item: &TokenStream,
        kind: Kind,
        function: &TokenStream,
        is_polled: bool,
    ) {
        let Site { number, cfgs } = site;
        let line = match kind {
            _ if is_polled => {
                let constant = self.kernel(cfgs, kind, function);
                quote!(function(#number, __host::Item::#item, #constant))
            }
            Kind::Callback => quote!(callback(#number, #function, __host::Item::#item)),
            Kind::Guard => quote!(guard(#number, #function, __host::Item::#item)),
            Kind::Number => quote!(number(#number, #function, __host::Item::#item)),
        };
        self.written.extend(quote!(#cfgs __Line::#line,));
    }

    /// The constant for a function and its kernel. One that is written again shares the first
    /// one, which is most of what keeps a large table quick to compile.
    fn kernel(&mut self, cfgs: &TokenStream, kind: Kind, function: &TokenStream) -> Ident {
        let (pointer, variant) = match kind {
            Kind::Callback => (quote!(Callback), quote!(Callback)),
            Kind::Guard => (quote!(Guard), quote!(Guard)),
            Kind::Number => (quote!(Delay), quote!(Number)),
        };
        let key = (kind, format!("{cfgs} {function}"));
        if let Some(constant) = self.kernels.get(&key) {
            self.functions
                .extend(quote!(#[cfg(rust_analyzer)] let _: __core::#pointer<__M> = #function;));
            return constant.clone();
        }
        let constant = format_ident!("__FUNCTION_{}", self.kernel_count);
        self.kernel_count += 1;

        self.functions.extend(quote! {
            #cfgs
            const #constant: __host::Function<'static, __M> = {
                const __POINTER: __core::#pointer<__M> = #function;
                __host::Function::<__M>::#variant(__POINTER).with_kernel(&|me, ctx| __POINTER(me, ctx))
            };
        });
        self.kernels.insert(key, constant.clone());
        constant
    }
}

/// A line of a doc comment, without the space after its `///`.
fn doc_line(line: &TokenStream) -> TokenStream {
    let text = line.to_string();
    let trimmed = text
        .split_once('"')
        .and_then(|(prefix, rest)| format!("{prefix}\"{}", rest.strip_prefix(' ')?).parse().ok());
    trimmed.unwrap_or_else(|| line.clone())
}

/// A state's name as text. It also names the variant, for the compiler to check and an editor to find.
pub(super) fn state_name(state: &Ident) -> TokenStream {
    let text = state.to_string();
    quote!({ let _ = __M::#state; #text })
}
