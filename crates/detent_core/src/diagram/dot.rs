//! Graphviz's language.

use core::fmt::{self, Write};

use super::graph::{Arrow, Graph, LIT, LIT_PARENT, Look, Node, Point, SEEN};
use crate::engine::NONE;

const HEAD: &str = "\
digraph {
    graph [compound=true, newrank=true, fontname=Helvetica, fontsize=13, nodesep=0.5, pad=0.2];
    node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=13];
    edge [fontname=Helvetica, fontsize=11, arrowsize=0.8, color=gray35];
";

pub(super) fn write(f: &mut fmt::Formatter<'_>, graph: &Graph<'_>) -> fmt::Result {
    f.write_str(HEAD)?;
    graph.nodes.iter().try_for_each(|it| node(f, it, 4))?;
    graph.arrows.iter().try_for_each(|it| arrow(f, graph, it))?;
    f.write_str("}\n")
}

fn node(f: &mut fmt::Formatter<'_>, it: &Node, indent: usize) -> fmt::Result {
    let (point, text) = (it.point, Text(&it.text));
    write!(f, "{:indent$}", "")?;
    if it.look == Look::Parent {
        // A cluster inherits what it does not set from the one around it.
        let (fill, line) = if it.active { (LIT_PARENT, LIT.1) } else { ("#f6f6f6", "gray35") };
        writeln!(f, "subgraph cluster_{point} {{")?;
        writeln!(
            f,
            "{:indent$}    graph [label=\"{text}\", labeljust=l, margin=14, \
             style=\"rounded,filled\", fillcolor=\"{fill}\", color=\"{line}\"];",
            ""
        )?;
        it.inside.iter().try_for_each(|inner| node(f, inner, indent + 4))?;
        return writeln!(f, "{:indent$}}}", "");
    }
    write!(f, "{point} [label=\"{text}\"")?;
    match it.look {
        Look::Dot => f.write_str(", shape=point, width=0.15, fillcolor=black")?,
        Look::History => f.write_str(", shape=circle, width=0.35, fixedsize=true, fontsize=11")?,
        Look::Placeholder => f.write_str(", style=\"rounded,dashed\", height=0.3, fontsize=11")?,
        _ if it.active => write!(f, ", fillcolor=\"{}\", color=\"{}\", penwidth=2", LIT.0, LIT.1)?,
        _ => {}
    }
    f.write_str("];\n")
}

fn arrow(f: &mut fmt::Formatter<'_>, graph: &Graph<'_>, it: &Arrow) -> fmt::Result {
    // A cluster is no node. Its arrows run to a node inside, and are cut off at its border.
    let layout = graph.outlook.layout;
    let cluster = |point| match point {
        Point::State(row) if layout.node(row).initial != NONE => Some(row),
        _ => None,
    };
    let last_leaf = |row| {
        let inside = graph.outlook.states().filter(|state| layout.contains(row, state.row));
        inside.filter(|state| state.initial().is_none()).last().map_or(row, |leaf| leaf.row)
    };
    let from = cluster(it.from).map_or(it.from, |row| Point::State(last_leaf(row)));
    let to = cluster(it.to).map_or(it.to, Point::Entry);

    write!(f, "    {from} -> {to} [label=\"")?;
    for (index, line) in it.lines.iter().enumerate() {
        write!(f, "{} {} ", if index == 0 { "" } else { "\\n" }, Text(line))?;
    }
    f.write_char('"')?;
    for (key, end) in [("ltail", it.from), ("lhead", it.to)] {
        if cluster(end).is_some() {
            write!(f, ", {key}=cluster_{end}")?;
        }
    }
    if it.seen {
        write!(f, ", style=dashed, color=\"{SEEN}\", fontcolor=\"{SEEN}\"")?;
    }
    f.write_str("];\n")
}

/// A user's text inside a quoted label, where `dot` reads escapes and HTML entities.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '&' => f.write_str("&amp;"),
            c => f.write_char(c),
        })
    }
}
