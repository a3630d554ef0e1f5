//! A chart as the editor draws it: each state and rule, with the place where it is written.

use std::ops::Range;

use detent_chart::{
    Diagnostic, Files,
    tools::{Node, Outline, OutlineRule, Position, Shape, clock_conditions},
};
use detent_core::History;
use serde::Serialize;

use super::shown::Shown;
use crate::edit::{Document, Path, entries, get, is_on, text_of};

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Picture {
    pub initial: Option<usize>,
    pub states: Vec<State>,
    /// Each choice comes before its branches.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PictureState"))]
pub struct State {
    pub name: String,
    parent: Option<usize>,
    initial: Option<usize>,
    #[cfg_attr(test, ts(type = r#""shallow" | "deep" | null"#))]
    history: Option<&'static str>,
    is_final: bool,
    is_parallel: bool,
    tags: Vec<String>,
    /// Such as `enter shout`.
    callbacks: Vec<String>,
    #[serde(flatten)]
    pub origin: Origin,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PictureRule"))]
pub struct Rule {
    /// None for an any-state rule.
    pub state: Option<usize>,
    /// The choice that it is a branch of.
    choice: Option<usize>,
    pub target: Option<usize>,
    is_initial: bool,
    #[cfg_attr(
        test,
        ts(type = r#""to" | "push" | "pop" | "choose" | "random" | "best" | "stay" | "hold""#)
    )]
    pub effect: &'static str,
    pub label: String,
    #[serde(flatten)]
    pub origin: Origin,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Origin {
    pub file: String,
    pub path: Path,
    /// On the page, if it is in the chart's own file.
    span: Option<[usize; 2]>,
    #[serde(skip)]
    bytes: Range<usize>,
}

impl Picture {
    /// `None` if the files cannot be read as far as one state.
    pub fn new(files: &Files, shown: &Shown<'_>) -> Option<Self> {
        let outline = Outline::new(files).filter(|outline| !outline.states.is_empty())?;
        let document = |(file, bytes)| Document::new(file, str::from_utf8(bytes).ok()?).ok();
        let documents: Vec<_> = files.iter().map(document).collect::<Option<_>>()?;
        let mut drawer = Drawer { documents: &documents, shown, rules: Vec::new() };

        drawer.add_rules(&outline.any, None, None);
        drawer.add_holds(None, 0, &[]);
        let states = outline.states.iter().enumerate().map(|(row, state)| {
            let (origin, node) = drawer.record_at(state.at);
            let callback = |key| Some(format!("{key} {}", words(get(node, key)?, ", ")));
            drawer.add_rules(&state.rules, Some(row), None);
            drawer.add_holds(Some(row), state.at.file, &origin.path);
            State {
                name: state.name.clone(),
                parent: state.parent,
                initial: state.initial,
                history: state
                    .history
                    .map(|it| if it == History::Deep { "deep" } else { "shallow" }),
                is_final: state.is_final,
                is_parallel: state.is_parallel,
                tags: state.tags.clone(),
                callbacks: ["components", "enter", "update", "exit"]
                    .into_iter()
                    .filter_map(callback)
                    .collect(),
                origin,
            }
        });
        let states = states.collect();
        let has_choice = outline.any.iter().any(|rule| rule.is_initial);
        let initial = outline.initial.or((!has_choice).then_some(0));
        Some(Self { initial, states, rules: drawer.rules })
    }

    /// The states and the rule that a mistake is about: those that it names, or else the innermost
    /// that it is written in.
    pub fn about(&self, mistake: &Diagnostic) -> (Vec<usize>, Option<usize>) {
        let has =
            |it: &Origin| it.file == mistake.file() && it.bytes.contains(&mistake.span().start);
        let is_named = |it: &State| {
            mistake.states().iter().any(|name| it.name == *name || it.tags.contains(name))
        };
        let mut states: Vec<_> =
            (0..self.states.len()).filter(|&row| is_named(&self.states[row])).collect();
        // A part that is used twice has each rule twice.
        let is_theirs =
            |it: &Rule| states.is_empty() || it.state.is_some_and(|row| states.contains(&row));
        let rule = self.rules.iter().rposition(|it| has(&it.origin) && is_theirs(it));
        if states.is_empty() {
            states.extend(self.states.iter().rposition(|state| has(&state.origin)));
        }
        (states, rule)
    }
}

struct Drawer<'a> {
    documents: &'a [Document],
    shown: &'a Shown<'a>,
    rules: Vec<Rule>,
}

impl<'a> Drawer<'a> {
    fn origin(&self, file: usize, path: Path, node: &Node) -> Origin {
        let span = (file == 0).then(|| self.shown.span(&node.span));
        Origin { file: self.documents[file].file.clone(), path, span, bytes: node.span.clone() }
    }

    /// The innermost record that has this byte.
    fn record_at(&self, at: Position) -> (Origin, &'a Node) {
        let document = &self.documents[at.file];
        let (mut path, mut node) = document.find(at.byte);
        while !matches!(node.shape, Shape::Record(_)) && path.pop().is_some() {
            node = document.node(&path).unwrap_or(&document.root);
        }
        (self.origin(at.file, path, node), node)
    }

    fn add_rules(&mut self, rules: &[OutlineRule], state: Option<usize>, choice: Option<usize>) {
        for &OutlineRule { at, is_initial, target, ref branches } in rules {
            let (origin, node) = self.record_at(at);
            let effects = ["to", "push", "pop", "choose", "random", "best"];
            let effect = effects.into_iter().find(|key| is_on(node, key)).unwrap_or("stay");
            let is_else = choice.is_some_and(|choice| self.rules[choice].effect == "choose");
            let mut label = label(node, is_else);
            if let Some(name) = get(node, effect).and_then(text_of).filter(|_| target.is_none()) {
                label = format!("{label} => {name}");
            }
            self.rules.push(Rule { state, choice, target, is_initial, effect, label, origin });
            self.add_rules(branches, state, Some(self.rules.len() - 1));
        }
    }

    fn add_holds(&mut self, state: Option<usize>, file: usize, path: &[crate::edit::Step]) {
        let Some(holds) = self.documents[file].node(path).ok().and_then(|it| get(it, "hold"))
        else {
            return;
        };
        for held in one_or_many(holds) {
            let limit = get(held, "for").map(|limit| format!(" for {}", time(limit)));
            let event = words(get(held, "event").unwrap_or(held), "");
            let latest = if is_on(held, "latest") { "latest " } else { "" };
            self.rules.push(Rule {
                state,
                choice: None,
                target: None,
                is_initial: false,
                effect: "hold",
                label: format!("hold {latest}{event}{}", limit.unwrap_or_default()),
                origin: self.origin(file, path.to_vec(), held),
            });
        }
    }
}

fn one_or_many(node: &Node) -> Vec<&Node> {
    match node.shape {
        Shape::List(_) => entries(node).iter().map(|entry| &entry.value).collect(),
        _ => vec![node],
    }
}

fn words(node: &Node, separator: &str) -> String {
    let word = |node: &Node| match &node.shape {
        Shape::Text(text) => text.clone(),
        Shape::Number(number) => number.to_string(),
        _ => "?".into(),
    };
    one_or_many(node).into_iter().map(word).collect::<Vec<_>>().join(separator)
}

fn time(node: &Node) -> String {
    words(node, "") + if matches!(node.shape, Shape::Number(_)) { " ms" } else { "" }
}

/// All of a rule but its target, in the file's own spelling and the order of `table!`.
fn label(rule: &Node, may_be_else: bool) -> String {
    let flag = |key: &str| is_on(rule, key).then(|| key.to_owned());
    let keyed = |key, separator| Some(format!("{key} {}", words(get(rule, key)?, separator)));
    let once = if is_on(rule, "once") { " once" } else { "" };
    let timer = |key| Some(format!("{key}{once} {}", time(get(rule, key)?)));
    let triggers = [
        get(rule, "weight").or(get(rule, "score")).map(|weight| words(weight, "")),
        keyed("on", " | "),
        timer("after"),
        timer("every"),
        flag("always"),
        flag("done"),
    ];
    let rest = [
        keyed("when", "").or_else(|| may_be_else.then(|| "else".into())),
        get(rule, "for").map(|it| format!("for {}", time(it))),
        keyed("margin", ""),
        keyed("do", ", "),
    ];
    let parts =
        triggers.into_iter().chain(clock_conditions().map(|key| keyed(key, ""))).chain(rest);
    let head = parts.flatten().collect::<Vec<_>>().join(" ");
    let options = ["push", "reenter", "carry"].into_iter().filter_map(flag);
    let all = [head].into_iter().filter(|head| !head.is_empty()).chain(options);
    all.collect::<Vec<_>>().join(", ")
}
