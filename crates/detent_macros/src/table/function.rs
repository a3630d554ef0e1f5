//! Functions as a table writes them: a path, a closure, or a call with arguments. Those of a rule may
//! use the names that its event's pattern binds.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::tokens::Tokens;

/// A rule's events, each with the pattern of its data if it has one.
#[derive(Clone, Default)]
pub(super) struct Patterns(pub(super) Vec<(Ident, Option<Group>)>);

/// The names in `tokens` that may be variables: no field, method, function or part of a path.
fn variables(tokens: &Tokens, found: &mut BTreeMap<String, Ident>) {
    for at in 0..tokens.len() {
        let follows =
            |symbol: &str| at >= symbol.len() && tokens.is_symbol(at - symbol.len(), symbol);
        match tokens.peek(at) {
            Some(TokenTree::Group(group)) => variables(&Tokens::inside(group), found),
            Some(TokenTree::Ident(name)) => {
                let text = name.to_string();
                let is_variable = text.starts_with(char::is_lowercase)
                    && !["ref", "mut", "true", "false"].contains(&text.as_str())
                    && !(follows("::") || (follows(".") && !follows("..")))
                    && !(tokens.is_symbol(at + 1, ":")
                        || tokens.is_group(at + 1, Delimiter::Parenthesis));
                if is_variable {
                    found.insert(text, name.clone());
                }
            }
            _ => {}
        }
    }
}

impl Patterns {
    /// The statement that clones what `user` needs out of the event, if it needs anything.
    fn bind(&self, user: &Tokens, ctx: &Ident) -> Option<TokenStream> {
        let mut names = BTreeMap::new();
        variables(user, &mut names);
        for (_, data) in &self.0 {
            let mut bound = BTreeMap::new();
            if let Some(data) = data {
                variables(&Tokens::inside(data), &mut bound);
            }
            names.retain(|name, _| bound.contains_key(name));
        }
        let names: Vec<_> = names.into_values().filter(|_| !self.0.is_empty()).collect();
        let clones = quote!((#(::core::clone::Clone::clone(#names),)*));
        let arms = self.0.iter().map(
            |(event, data)| quote!(::core::option::Option::Some(__Event::#event #data) => #clones,),
        );
        (!names.is_empty()).then(|| {
            quote! {
                type __Event = <__M as __core::Fsm>::Event;
                #[allow(unused_variables, reason = "another function may use them")]
                let (#(#names,)*) = match #ctx.event() {
                    #(#arms)*
                    _ => return ::core::default::Default::default(),
                };
            }
        })
    }

    /// A block that runs `function` through `runner`, unless it is a plain function pointer.
    fn run(
        &self,
        function: &Tokens,
        runner: &TokenStream,
        [me, ctx]: &[Ident; 2],
    ) -> Option<TokenStream> {
        let (closure, bind) = match split_call(function) {
            Some((path, arguments)) => {
                (quote!(|#me, #ctx| #path(#me, #ctx, #arguments)), self.bind(&arguments, ctx))
            }
            None if is_closure(function) => {
                (function.to_token_stream(), Some(self.bind(function, ctx)?))
            }
            None => return None,
        };
        Some(quote!({ #bind __host::#runner::<__M, _>(#closure, #me, #ctx) }))
    }

    /// A guard, a delay, a weight or a score, as an expression that is a function pointer.
    pub(super) fn question(&self, function: &Tokens) -> TokenStream {
        let names @ [me, ctx] = &parameters();
        let block = self.run(function, &quote!(ask_bound), names);
        block.map_or_else(|| function.to_token_stream(), |block| quote!(|#me, #ctx| #block))
    }

    /// A list of the callbacks of a hook, or of actions, as its text and as one function. `None` if it
    /// is no list.
    pub(super) fn callbacks(
        &self,
        mut tokens: Tokens,
        hook: Option<&Ident>,
    ) -> Option<(String, TokenStream)> {
        let mut list = vec![tokens.list_item()];
        while tokens.symbol(",") {
            list.push(tokens.list_item());
        }
        if list.iter().any(Tokens::is_empty) {
            return None;
        }
        let text = list.iter().map(Tokens::text).collect::<Vec<_>>().join(", ");
        let names @ [me, ctx] = &parameters();
        let hook = hook.map_or(quote!(None), |hook| quote!(Some(__host::Hook::#hook)));
        let stop = quote!(if #ctx.ends_list(::core::option::Option::#hook) { return; });
        let calls = list.iter().map(|callback| {
            let block = self.run(callback, &quote!(call_bound), names);
            block.unwrap_or_else(|| quote!(__host::call::<__M, _>(#callback, #me, #ctx);))
        });
        let calls = calls.reduce(|earlier, call| quote!(#earlier #stop #call));
        Some((text, quote!(|#me, #ctx| { #calls })))
    }
}

fn parameters() -> [Ident; 2] {
    ["me", "ctx"].map(|name| Ident::new(name, Span::mixed_site()))
}

fn is_closure(tokens: &Tokens) -> bool {
    match tokens.clone().group(Delimiter::Parenthesis) {
        Some(group) => tokens.len() == 1 && is_closure(&Tokens::inside(&group)),
        None => tokens.is_symbol(0, "|") || tokens.is_word(0, "move"),
    }
}

/// The path and the arguments of `play("run")`.
pub(super) fn split_call(tokens: &Tokens) -> Option<(Tokens, Tokens)> {
    let mut rest = tokens.clone();
    let path = rest.take(rest.len().checked_sub(1)?);
    let is_path = |at| {
        matches!(path.peek(at), Some(TokenTree::Ident(_) | TokenTree::Literal(_)))
            || [":", "<", ">", ","].iter().any(|symbol| path.is_symbol(at, symbol))
    };
    let arguments = Tokens::inside(&rest.group(Delimiter::Parenthesis)?);
    (!path.is_empty() && (0..path.len()).all(is_path)).then_some((path, arguments))
}
