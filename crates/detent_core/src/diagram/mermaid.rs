//! Mermaid's language.
//!
//! It is a flowchart, since Mermaid's state diagrams have no history marks and no dashed arrows.

use core::fmt::{self, Write};

use super::graph::{Graph, LIT, LIT_PARENT, Look, Node, SEEN};
use crate::text::joined;

pub(super) fn write(f: &mut fmt::Formatter<'_>, graph: &Graph<'_>) -> fmt::Result {
    f.write_str("flowchart TB\n")?;
    graph.nodes.iter().try_for_each(|it| node(f, it, 4))?;
    for (index, arrow) in graph.arrows.iter().enumerate() {
        write!(f, "    {} {}", arrow.from, if arrow.seen { "-.->" } else { "-->" })?;
        for (index, line) in arrow.lines.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { "|\"" } else { "<br>" }, Text(line))?;
        }
        writeln!(f, "{} {}", if arrow.lines.is_empty() { "" } else { "\"|" }, arrow.to)?;
        if arrow.seen {
            writeln!(f, "    linkStyle {index} stroke:{SEEN}")?;
        }
    }
    Ok(())
}

fn node(f: &mut fmt::Formatter<'_>, it: &Node, indent: usize) -> fmt::Result {
    let point = it.point;
    let text = joined(it.lines.iter().map(|line| Text(line)), "<br>");
    write!(f, "{:indent$}", "")?;
    match it.look {
        _ if it.is_box() => {
            writeln!(f, "subgraph {point}[\"{text}\"]")?;
            it.inside.iter().try_for_each(|inner| node(f, inner, indent + 4))?;
            writeln!(f, "{:indent$}end", "")?;
        }
        Look::Final => writeln!(f, "{point}(((\"{text}\")))")?,
        Look::Choice => writeln!(f, "{point}{{\"{text}\"}}")?,
        Look::Plain | Look::Region => writeln!(f, "{point}(\"{text}\")")?,
        Look::Dot => writeln!(f, "{point}@{{ shape: f-circ }}")?,
        Look::History => writeln!(f, "{point}((\"{text}\"))")?,
        Look::Placeholder => writeln!(f, "{point}([\"{text}\"])")?,
    }
    let mut style = |style: fmt::Arguments<'_>| writeln!(f, "{:indent$}style {point} {style}", "");
    let dashes = if it.look == Look::Region { ",stroke-dasharray:6" } else { "" };
    match it.look {
        Look::Placeholder => style(format_args!("fill:none,stroke-dasharray:4")),
        _ if it.is_box() && it.active => {
            style(format_args!("fill:{LIT_PARENT},stroke:{},color:#000{dashes}", LIT.1))
        }
        _ if it.is_box() => style(format_args!("fill:#8881,stroke:#888{dashes}")),
        _ if it.active => style(format_args!(
            "fill:{},stroke:{},stroke-width:2px,color:#000{dashes}",
            LIT.0, LIT.1
        )),
        Look::Region => style(format_args!("stroke-dasharray:6")),
        _ => Ok(()),
    }
}

/// A user's text inside a quoted label.
///
/// Mermaid reads HTML, Markdown, formulas, icons and directives there, so all but plain words are
/// written as character codes.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("#32;");
        }
        self.0.char_indices().try_for_each(|(at, c)| {
            let (before, after) = (&self.0[..at], &self.0[at + c.len_utf8()..]);
            let follows_word = before.ends_with(char::is_alphanumeric);
            let leads_word = after.starts_with(char::is_alphanumeric);
            let plain = match c {
                // A line with `direction LR` anywhere in it is taken for that statement.
                ' ' => leads_word && !before.is_empty() && !before.ends_with("direction"),
                '_' => follows_word && leads_word,
                // On a line with `style`, a code that follows a colon is taken for a colour.
                ':' => {
                    after.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_alphanumeric))
                }
                c => c == ',' || c.is_alphanumeric(),
            };
            // Mermaid 11 uses `ﬂ°` and `¶ß` as marks of its own. An invisible joiner parts them.
            if matches!((c, after.chars().next()), ('ﬂ', Some('°')) | ('¶', Some('ß'))) {
                f.write_char(c)?;
                return f.write_str("#8288;");
            }
            if plain { f.write_char(c) } else { write!(f, "#{};", u32::from(c)) }
        })
    }
}
