//! Guards: functions joined by `!`, `&&` and `||`, and `in(...)`.

use proc_macro2::{Delimiter, Ident};
use quote::quote;

use super::{
    function::Patterns,
    lines::{Kind, Lines, Site, state_name},
};
use crate::tokens::Tokens;

pub(super) enum Guard {
    Function(Tokens),
    In(Ident),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

impl Guard {
    /// Reads all of `tokens`.
    pub(super) fn read(mut tokens: Tokens) -> Option<Self> {
        Self::or(&mut tokens).filter(|_| tokens.is_empty())
    }

    fn or(tokens: &mut Tokens) -> Option<Self> {
        let left = Self::and(tokens)?;
        Some(if tokens.symbol("||") {
            Self::Or(left.into(), Self::or(tokens)?.into())
        } else {
            left
        })
    }

    fn and(tokens: &mut Tokens) -> Option<Self> {
        let left = Self::operand(tokens)?;
        Some(if tokens.symbol("&&") {
            Self::And(left.into(), Self::and(tokens)?.into())
        } else {
            left
        })
    }

    fn operand(tokens: &mut Tokens) -> Option<Self> {
        if tokens.symbol("!") {
            return Some(Self::Not(Self::operand(tokens)?.into()));
        }
        if tokens.word("in") {
            let mut inner = Tokens::inside(&tokens.group(Delimiter::Parenthesis)?);
            return inner.ident().filter(|_| inner.is_empty()).map(Self::In);
        }
        // A closure takes all that follows it, and so does what may have a condition of its own.
        let takes_all = tokens.is_symbol(0, "|")
            || tokens.is_symbol(0, "#")
            || ["move", "for", "if", "match"].iter().any(|word| tokens.is_word(0, word));
        let function =
            tokens.until(|it, at| !takes_all && (it.is_symbol(at, "&&") || it.is_symbol(at, "||")));
        let in_parentheses =
            function.clone().group(Delimiter::Parenthesis).filter(|_| function.len() == 1);
        match in_parentheses.map(|group| Self::read(Tokens::inside(&group))) {
            None | Some(Some(Self::Function(_))) => {
                (!function.is_empty()).then_some(Self::Function(function))
            }
            Some(combined) => combined,
        }
    }

    /// Adds its items, each operator before its operands.
    pub(super) fn write(
        &self,
        lines: &mut Lines,
        site: &Site,
        patterns: &Patterns,
        is_polled: bool,
    ) {
        let (operator, operands) = match self {
            Self::Function(function) => {
                let name = function.text();
                let item = quote!(Guard(__host::Condition::Function(#name)));
                return lines.function(
                    site,
                    &item,
                    Kind::Guard,
                    &patterns.question(function),
                    is_polled,
                );
            }
            // It may be a tag, or a state of a part, which only the const checks know.
            Self::In(name) if lines.states.contains(&name.to_string()) => {
                let name = state_name(name);
                (quote!(In(#name)), vec![])
            }
            Self::In(name) => {
                let name = name.to_string();
                (quote!(In(#name)), vec![])
            }
            Self::Not(operand) => (quote!(Not), vec![operand]),
            Self::And(left, right) => (quote!(And), vec![left, right]),
            Self::Or(left, right) => (quote!(Or), vec![left, right]),
        };
        lines.item(site, &quote!(Guard(__host::Condition::#operator)));
        operands.into_iter().for_each(|operand| operand.write(lines, site, patterns, is_polled));
    }
}
