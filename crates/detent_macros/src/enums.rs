//! `states!` and `events!`: an enum as it was written, and its trait.

use proc_macro2::{Delimiter, Group, Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

use crate::tokens::{Attributes, Error, Tokens};

struct Enum {
    attributes: Attributes,
    visibility: Tokens,
    name: Ident,
    body: Group,
    variants: Vec<Variant>,
}

struct Variant {
    cfgs: TokenStream,
    name: Ident,
    data: Option<Group>,
    has_discriminant: bool,
}

impl Enum {
    fn read(input: &mut Tokens) -> Option<Self> {
        let attributes = input.attributes();
        let visibility = input.until(|input, at| input.is_word(at, "enum"));
        input.next()?;
        let name = input.ident()?;
        let body = input.group(Delimiter::Brace)?;
        let mut rest = Tokens::inside(&body);
        let mut variants = Vec::new();
        while !rest.is_empty() {
            let cfgs = rest.attributes().cfgs;
            let name = rest.ident()?;
            let data = rest.group(Delimiter::Parenthesis).or_else(|| rest.group(Delimiter::Brace));
            let has_discriminant = !rest.list_item().is_empty();
            rest.symbol(",");
            variants.push(Variant { cfgs, name, data, has_discriminant });
        }
        Some(Self { attributes, visibility, name, body, variants })
    }

    fn declaration(&self, derives: &TokenStream) -> TokenStream {
        let Self { attributes: Attributes { all, .. }, visibility, name, body, .. } = self;
        quote!(#[derive(#derives)] #all #visibility enum #name #body)
    }

    /// What `each` gives for each variant, under that variant's `cfg`s.
    fn each(&self, each: impl Fn(&Ident, &Variant) -> TokenStream) -> TokenStream {
        let parts = self.variants.iter().map(|variant| {
            let cfgs = &variant.cfgs;
            let part = each(&variant.name, variant);
            quote!(#cfgs #part)
        });
        parts.collect()
    }
}

fn expand_all(
    mut input: Tokens,
    expected: &str,
    expand: impl Fn(&Enum) -> Result<TokenStream, Error>,
) -> TokenStream {
    let mut out = TokenStream::new();
    loop {
        let (first, last) = (input.span(), input.last_span());
        let read =
            Enum::read(&mut input).ok_or_else(|| Error { first, last, message: expected.into() });
        match read.and_then(|read| expand(&read)) {
            Ok(expanded) => out.extend(expanded),
            Err(error) => return quote!(#out #error),
        }
        if input.is_empty() {
            return out;
        }
    }
}

pub(crate) fn states(core: &TokenStream, input: Tokens) -> TokenStream {
    expand_all(
        input,
        "expected `enum Name { State, State = 7, ... }`, with no generics",
        |states| {
            let (name, cfgs) = (&states.name, &states.attributes.cfgs);
            if let Some(data) = states.variants.iter().find_map(|variant| variant.data.as_ref()) {
                let cure =
                    "keep it in the machine type's `Data`, or in the objects of a named machine";
                return Err(Error::at(
                    data.span(),
                    format!("the states of `{name}` cannot carry data: {cure}"),
                ));
            }
            let declaration = states.declaration(&quote!(Clone, Copy, Debug, PartialEq, Eq, Hash));
            let checks = states.each(|state, _| {
                let message = format!(
                    "the id of state `{state}` does not fit: give it a discriminant from 0 to 254"
                );
                let fits = quote!(::core::matches!(<#name>::#state as i128, 0..=254));
                quote_spanned!(state.span()=> ::core::assert!(#fits, #message);)
            });
            let all = states.each(|state, _| quote!(Self::#state,));
            let ids = states.each(|state, _| quote!(Self::#state => Self::#state as u8,));
            let names = states.each(|state, _| {
                let text = state.to_string();
                quote!(Self::#state => #text,)
            });
            let from_ids = states.each(|state, _| quote!(id if id == Self::#state as u8 => ::core::option::Option::Some(Self::#state),));
            let type_name = name.to_string();
            Ok(quote! {
                #declaration

                #cfgs
                const _: () = { #checks };

                #cfgs
                impl #core::States for #name {
                    const ALL: &'static [Self] = &[#all];
                    const TYPE_NAME: &'static str = #type_name;
                    const TYPE_PATH: &'static str = ::core::concat!(::core::module_path!(), "::", #type_name);

                    type PerState<__T: Copy + Send + Sync + 'static> = [__T; <#name as #core::States>::ALL.len()];

                    fn per_state<__T: Copy + Send + Sync + 'static>(fill: __T) -> Self::PerState<__T> {
                        [fill; <#name as #core::States>::ALL.len()]
                    }

                    #[inline]
                    fn id(self) -> u8 {
                        match self { #ids }
                    }

                    #[inline]
                    fn name(self) -> &'static str {
                        match self { #names }
                    }

                    #[inline]
                    fn from_id(id: u8) -> ::core::option::Option<Self> {
                        match id { #from_ids _ => ::core::option::Option::None }
                    }
                }
            })
        },
    )
}

/// The fields of a variant, each with its `cfg`s and its name or index.
fn fields(data: &Group) -> Vec<(TokenStream, TokenTree)> {
    let mut rest = Tokens::inside(data);
    let mut fields = Vec::new();
    while !rest.is_empty() {
        let cfgs = rest.attributes().cfgs;
        let name = (data.delimiter() == Delimiter::Brace).then(|| rest.next()).flatten();
        fields.push((cfgs, name.unwrap_or_else(|| Literal::usize_unsuffixed(fields.len()).into())));
        let mut depth = 0_usize;
        while !(rest.is_empty() || (depth == 0 && rest.symbol(","))) {
            if rest.symbol("<") {
                depth += 1;
            } else if rest.symbol(">") {
                depth = depth.saturating_sub(1);
            } else if !rest.symbol("->") {
                rest.next();
            }
        }
    }
    fields
}

/// `Events::map_ids`, by the `Probe` of the module `ids`: for the enum if that can map it, and else
/// for each field.
fn map_ids(events: &Enum, ids: &TokenStream) -> TokenStream {
    let by_field = events.each(|event, variant| {
        let (cfgs, names): (Vec<_>, Vec<_>) = variant.data.iter().flat_map(fields).unzip();
        quote!({#(
            #cfgs
            if let Self::#event { #names: field, .. } = self {
                (&mut #ids::Probe(field)).map_ids(map);
            }
        )*})
    });
    quote! {
        #[allow(irrefutable_let_patterns, unused_imports, reason = "it depends on the enum")]
        fn map_ids(&mut self, map: &mut dyn FnMut(u64) -> u64) {
            use #ids::{WithIds as _, WithoutIds as _};
            if !(&mut #ids::Probe(&mut *self)).map_ids(map) { #by_field }
        }
    }
}

/// The input may begin with a module in brackets, for [`map_ids`].
pub(crate) fn events(core: &TokenStream, mut input: Tokens) -> TokenStream {
    let ids = input.group(Delimiter::Bracket).map(|module| module.stream());
    let expected = "expected `enum Name { Event, Event(Data), ... }`, with no generics or discriminants. \
                    For no events, write `type Event = ();`";
    expand_all(input, expected, |events| {
        let (name, cfgs) = (&events.name, &events.attributes.cfgs);
        if events.variants.is_empty()
            || events.variants.iter().any(|variant| variant.has_discriminant)
        {
            return Err(Error::at(events.body.span(), expected));
        }
        let has_data =
            |variant: &Variant| variant.data.as_ref().is_some_and(|data| !data.stream().is_empty());
        let declaration = events.declaration(&quote!(Clone, Debug));
        let listed = events.each(|event, _| quote!(#event,));
        let names = events.each(|event, _| {
            let text = event.to_string();
            quote!(#text,)
        });
        let with_data = events.each(|_, variant| {
            let has_data = has_data(variant);
            quote!(#has_data,)
        });
        let kinds = events.each(|event, _| quote!(Self::#event { .. } => __Kind::#event as u8,));
        let from_kinds = events.each(|event, variant| {
            let made = if has_data(variant) { quote!(None) } else { quote!(Some(Self::#event {})) };
            quote!(kind if kind == __Kind::#event as u8 => ::core::option::Option::#made,)
        });
        let fields = events.each(|event, _| quote!(pub #event: (),));
        let map_ids = ids.as_ref().map(|ids| map_ids(events, ids));
        let too_many = format!("`{name}` has more than 255 events").to_token_stream();
        Ok(quote! {
            #declaration

            #cfgs
            #[allow(unexpected_cfgs, reason = "the macro's own doing")]
            const _: () = {
                // rust-analyzer completes no variant of an associated type, so a table asks for fields.
                #[cfg(rust_analyzer)]
                #[allow(non_snake_case, reason = "mirrors the user's names")]
                pub struct __Names { #fields }
                #[cfg(rust_analyzer)]
                impl #name {
                    #[doc(hidden)]
                    pub fn __names(&self) -> __Names { loop {} }
                }

                ::core::assert!(<#name as #core::Events>::NAMES.len() <= 255, #too_many);

                #[allow(clippy::enum_variant_names, non_camel_case_types, reason = "mirrors the user's names")]
                enum __Kind { #listed }

                impl #core::Events for #name {
                    const NAMES: &'static [&'static str] = &[#names];
                    const HAS_DATA: &'static [bool] = &[#with_data];

                    #[inline]
                    fn kind(&self) -> u8 {
                        match *self { #kinds }
                    }

                    #[inline]
                    fn codec() -> ::core::option::Option<#core::host::macros::Codec<Self>> {
                        #[allow(unused_imports, reason = "one of the two applies")]
                        use #core::host::macros::{WithSerde as _, WithoutSerde as _};
                        (&#core::host::macros::Probe::<Self>::NEW).codec()
                    }

                    #map_ids

                    #[inline]
                    fn from_kind(kind: u8) -> ::core::option::Option<Self> {
                        match kind { #from_kinds _ => ::core::option::Option::None }
                    }
                }
            };
        })
    })
}
