//! The mistakes in how a claim is written, whether in a file or in a test.

use std::fmt;

use detent_core::host::chart::Condition;

use crate::{
    chart::{Claim, ClaimKind},
    diagnostics::Report,
    names::NameSet,
};

impl Claim {
    /// Reports each name that is none of the `known` states and tags, and each guard out of place.
    pub(crate) fn check(&self, known: &NameSet<'_>, report: &mut Report) {
        for condition in &self.condition {
            match condition {
                Condition::In(name) if known.find(&name.text).is_none() => {
                    let text = &name.text;
                    let hint = known.hint(&name.text);
                    let message = format_args!(
                        "there is no state or tag `{text}`: name one of the chart's{hint}"
                    );
                    report.error(&name.span, message);
                }
                Condition::Function(name) if self.kind == ClaimKind::Never => {
                    let message = format_args!(
                        "`never` is about states, and a guard may say anything: write `in({})` if \
                         that is a state",
                        name.text
                    );
                    report.error(&name.span, message);
                }
                _ => {}
            }
        }
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = &self.text;
        match self.kind {
            ClaimKind::Never => write!(f, "never {text}"),
            ClaimKind::Leaves(length, unit) => {
                write!(f, "leaves {text} within {length} {}", unit.as_str())
            }
            ClaimKind::CanReach => write!(f, "can reach {text}"),
            ClaimKind::Assume => write!(f, "assume {text}"),
        }
    }
}
