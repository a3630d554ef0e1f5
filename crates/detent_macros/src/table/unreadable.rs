//! The error for a line that cannot be read, which says how to write it.

use proc_macro2::{Ident, Span};

use super::{
    split::{Line, is_rule},
    time::CLOCK_CONDITIONS,
};
use crate::tokens::{Error, Tokens};

/// What could not be read.
pub(super) enum Unreadable {
    Line,
    Option(Ident),
    Target(Tokens),
    Branch(Span, Span),
}

impl Unreadable {
    pub(super) fn in_branch(self, branch: &Line) -> Self {
        match self {
            Self::Line => Self::Branch(branch.tokens.span(), branch.tokens.last_span()),
            other => other,
        }
    }

    pub(super) fn error(self, line: &Line, place: &str) -> Error {
        let mut error = line.error(String::new());
        let keyword = line.keyword();
        let (what, cure) = match self {
            Self::Line => explain(&keyword),
            Self::Option(option) => {
                (error.first, error.last) = (option.span(), option.span());
                (
                    format!("the option `{option}`"),
                    "a rule may end with `, reenter` and `, carry`".into(),
                )
            }
            Self::Target(words) => (
                format!("`=> {}`", words.text()),
                "write `=> Target;`, `=> Target, reenter, carry;`, `=> push Target;` or `=> pop;`"
                    .into(),
            ),
            Self::Branch(first, last) => {
                (error.first, error.last) = (first, last);
                let cure = "in `choose`, write `when guard => Target;` or `else => Target;`, and in \
                            `random` and `best`, write `3 => Target;` or `function => Target;`";
                ("a branch".into(), cure.into())
            }
        };
        Error { message: format!("in {place}, cannot read {what}: {cure}"), ..error }
    }
}

/// What a line that starts with `keyword` is, and how to write it.
fn explain(keyword: &str) -> (String, String) {
    let (noun, cure) = match keyword {
        "on" => (
            "an `on` rule",
            "write `on Event => Target;` or `on Event when guard do action => Target;`, with no enum's \
             name before the event or the target, and with a `;` even after the last line",
        ),
        "when" => (
            "a `when` rule",
            "write `when guard => Target;`, with no enum's name before the target, and with a `;` even \
             after the last line. With an event or a time, the guard comes second: \
             `after 500 ms when guard => Target;`. One that must last is `when guard for 2 s => Target;`",
        ),
        "after" | "every" => (
            if keyword == "after" { "an `after` rule" } else { "an `every` rule" },
            "write `after 500 ms => Target;`, with a unit such as `ms`, `s` or `ticks`, whole milliseconds and no enum's \
             name before the target, and with a `;` even after the last line. Put a path, an \
             expression or a closure in parentheses",
        ),
        "best" => {
            ("a `best` rule", "write `best { score => Target; ... }` or `best margin 3 { ... }`")
        }
        "history" => ("a `history` line", "write `history shallow;` or `history deep;`"),
        "initial" => (
            "an `initial` line",
            "write `initial Child;` or `initial choose { ... }`, with no enum's name",
        ),
        "hold" => (
            "a `hold` line",
            "write `hold Event;`, `hold Event for 100 ms;` or `hold latest Event for 6 ticks;`",
        ),
        "was" => ("a `was` line", "write `was \"Name\", \"Other\";`, with quotes"),
        "tag" => ("a `tag` line", "write `tag Name, Other;`"),
        _ if is_rule(keyword) => {
            let clocks =
                CLOCK_CONDITIONS.iter().map(|it| format!("`{} {}`, ", it.keyword, it.example));
            let cure = format!(
                "after its trigger come {}`when guard`, `do action` and `=> Target`, in that order, and a `;`",
                clocks.collect::<String>()
            );
            return ("a rule".into(), cure);
        }
        _ => {
            let cure = "a state holds `enter f;`, `update f;`, `exit f;`, `on Event => Target;`, \
                        `when guard => Target;`, `after 500 ms => Target;`, `initial Child;`, \
                        `history deep;`, `Child { ... }` and the other lines that `table!` documents. \
                        A line ends with `;`, and nothing follows a child's braces";
            return (format!("the line that starts with `{keyword}`"), cure.into());
        }
    };
    (noun.into(), cure.into())
}
