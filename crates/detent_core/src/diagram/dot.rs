//! Graphviz's language.

use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::graph::{Arrow, Graph, LIT, LIT_PARENT, Look, Node, Point, SEEN};
use crate::text::joined;

const HEAD: &str = "\
digraph {
    graph [compound=true, fontname=Helvetica, fontsize=13, nodesep=0.5, pad=0.2];
    node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=13];
    edge [fontname=Helvetica, fontsize=11, arrowsize=0.8, color=gray35];
";

pub(super) fn write(f: &mut fmt::Formatter<'_>, graph: &Graph<'_>) -> fmt::Result {
    f.write_str(HEAD)?;
    graph.nodes.iter().try_for_each(|it| node(f, it, 4))?;
    let order = flatten(&graph.nodes);
    graph.arrows.iter().try_for_each(|it| arrow(f, &order, it))?;
    f.write_str("}\n")
}

fn node(f: &mut fmt::Formatter<'_>, it: &Node, indent: usize) -> fmt::Result {
    let (point, text) = (it.point, joined(it.lines.iter().map(|line| Text(line)), "\\n"));
    write!(f, "{:indent$}", "")?;
    let dashed = if it.look == Look::Region { ",dashed" } else { "" };
    if it.is_box() {
        // A cluster inherits what it does not set from the one around it.
        let (fill, line) = if it.active { (LIT_PARENT, LIT.1) } else { ("#f6f6f6", "gray35") };
        writeln!(f, "subgraph cluster_{point} {{")?;
        writeln!(
            f,
            "{:indent$}    graph [label=\"{text}\", labeljust=l, margin=14, \
             style=\"rounded,filled{dashed}\", fillcolor=\"{fill}\", color=\"{line}\"];",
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
        Look::Choice => f.write_str(", shape=diamond, style=filled, margin=0.02, fontsize=11")?,
        Look::Final => f.write_str(", peripheries=2")?,
        Look::Region => f.write_str(", style=\"rounded,filled,dashed\"")?,
        Look::Plain => {}
    }
    if it.active {
        write!(f, ", fillcolor=\"{}\", color=\"{}\", penwidth=2", LIT.0, LIT.1)?;
    }
    f.write_str("];\n")
}

/// Every node, each before those inside it.
fn flatten(nodes: &[Node]) -> Vec<&Node> {
    nodes.iter().flat_map(|node| [node].into_iter().chain(flatten(&node.inside))).collect()
}

/// The first or last node that is drawn in a cluster, or else the node itself.
fn anchor(node: &Node, pick: fn(&[Node]) -> Option<&Node>) -> Point {
    pick(&node.inside).map_or(node.point, |inner| anchor(inner, pick))
}

/// A cluster is no node, so its arrows run to a node inside and are cut off at its border. Each
/// edge is written downwards, from the bottom of one box to the top of the other: one that ran
/// through a cluster could lose the part that its label stands by.
fn arrow(f: &mut fmt::Formatter<'_>, order: &[&Node], it: &Arrow) -> fmt::Result {
    let mut ends = order.iter().filter(|node| node.point == it.from || node.point == it.to);
    let Some(upper) = ends.next() else { return Ok(()) };
    let lower = ends.next().unwrap_or(upper);

    let (tail, head) = (anchor(upper, <[Node]>::last), anchor(lower, <[Node]>::first));
    write!(f, "    {tail} -> {head} [label=\"")?;
    for (index, line) in it.lines.iter().enumerate() {
        write!(f, "{} {} ", if index == 0 { "" } else { "\\n" }, Text(line))?;
    }
    f.write_char('"')?;
    if upper.point != it.from {
        f.write_str(", dir=back")?;
    }
    for (key, end) in [("ltail", upper), ("lhead", lower)] {
        if end.is_box() {
            write!(f, ", {key}=cluster_{}", end.point)?;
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
