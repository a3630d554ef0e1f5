//! The format as a JSON Schema, for editors.

use serde_json::{Map, Value, json};

use crate::{
    chart::FunctionKind,
    keys::{self, Key, Takes},
    manifest::{Manifest, examples},
};

/// A JSON Schema (draft 7) of `.fsm.json` files, with which an editor completes and checks them.
///
/// With a manifest it also completes the game's states and events, and accepts only its functions.
/// It describes a file in its plain spelling: the reader tolerates more.
pub fn schema(manifest: Option<&Manifest>) -> String {
    let names = |names: Option<&Vec<String>>| match names.filter(|names| !names.is_empty()) {
        // A file may add states and events of its own.
        Some(names) => json!({ "anyOf": [{ "enum": names }, name()] }),
        None => name(),
    };
    let function = |kind| match (manifest, kind) {
        (Some(manifest), _) => registered(manifest, kind),
        (None, FunctionKind::Delay) => json!({ "type": "string", "pattern": r"^[^0-9+.\-]" }),
        (None, _) => name(),
    };
    let mut schema = record(&keys::CHART, &["states"]);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("Detent chart");
    schema["definitions"] = json!({
        "callback": function(FunctionKind::Callback),
        "claim": record(&keys::CLAIM, &[]),
        "component": function(FunctionKind::Component),
        "declared": record(&keys::EVENT, &["name"]),
        "delay": function(FunctionKind::Delay),
        "event": names(manifest.map(|manifest| &manifest.0.events)),
        "guard": function(FunctionKind::Guard),
        "held": record(&keys::HELD, &["event"]),
        "name": names(manifest.map(|manifest| &manifest.0.states)),
        "rule": record(&keys::RULE, &[]),
        "state": record(&keys::STATE, &["name"]),
    });
    // Another crate of the program may have made serde_json keep the order of insertion.
    schema.sort_all_objects();
    format!("{schema:#}\n")
}

fn record(keys: &[Key], required: &[&str]) -> Value {
    let properties = keys.iter().map(|key| {
        let mut property = value(key.takes);
        property["description"] = json!(key.help);
        (key.name.into(), property)
    });
    let properties: Map<String, Value> = properties.collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn value(takes: Takes) -> Value {
    const NUMBER: &str = r"\s*[0-9]*\.?[0-9]+\s*";
    const TIME: &str = "ms|s|sec|seconds?|min|minutes?|h|hours?";
    let defined = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    let list = |item| json!({ "type": "array", "items": item });
    let any_of = |options: &[Value]| json!({ "anyOf": options });
    let one_or_many = |item: Value| any_of(&[item.clone(), list(item)]);
    let text = |pattern: String| json!({ "type": "string", "pattern": pattern });
    let whole = json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX });
    match takes {
        Takes::Flag => json!({ "type": "boolean" }),
        Takes::Text => json!({ "type": "string" }),
        Takes::Number { least, most } => {
            json!({ "type": "integer", "minimum": least, "maximum": most })
        }
        Takes::Path => text(r"\.fsm\.(ron|json)$".into()),
        Takes::History => json!({ "enum": ["shallow", "deep"] }),
        // In draft 7, a description beside a `$ref` would be ignored.
        Takes::State => any_of(&[defined("name")]),
        Takes::Event => any_of(&[defined("event")]),
        Takes::Guard => any_of(&[defined("guard")]),
        Takes::Initial => any_of(&[defined("name"), defined("rule")]),
        Takes::Names => one_or_many(name()),
        Takes::Events => one_or_many(defined("event")),
        Takes::Holds => one_or_many(any_of(&[defined("event"), defined("held")])),
        Takes::Declarations => one_or_many(any_of(&[name(), defined("declared")])),
        Takes::Callbacks => one_or_many(defined("callback")),
        Takes::Time => {
            let time = text(format!(r"^{NUMBER}(\.\.=?{NUMBER})?({TIME}|ticks?)?$"));
            any_of(&[whole, time, defined("delay")])
        }
        Takes::Components => one_or_many(defined("component")),
        Takes::Duration => any_of(&[whole, text(format!("^{NUMBER}({TIME}|ticks?)?$"))]),
        Takes::Range => text(format!(r"^({NUMBER})?\.\.=?({NUMBER})?\s*({TIME}|ticks?)?$")),
        Takes::Weight => any_of(&[whole, defined("delay")]),
        Takes::States => list(defined("state")),
        Takes::Rules => list(defined("rule")),
        Takes::Claims => list(defined("claim")),
        Takes::Guards => one_or_many(defined("guard")),
    }
}

fn name() -> Value {
    json!({ "type": "string", "minLength": 1 })
}

/// The text that names a game's functions of one kind. The types of arguments are left to the reader.
fn registered(manifest: &Manifest, kind: FunctionKind) -> Value {
    const ARGUMENTS: &str = r#"\s*\(([^()"']|"([^"\\]|\\.)*"|'([^'\\]|\\.)*')*\)"#;
    let mut options: Vec<_> = (manifest.functions(kind).iter())
        .map(|(name, it)| escape(name) + if it.is_empty() { "" } else { ARGUMENTS })
        .collect();
    if kind == FunctionKind::Guard {
        options.push(format!("in{ARGUMENTS}"));
    } else if options.is_empty() {
        return json!({ "not": {} });
    }
    let one = format!("({})", options.join("|"));
    let pattern = match kind {
        FunctionKind::Guard => format!(r"^([\s!(]*{one}[\s)]*(&&|\|\||$))+$"),
        _ => format!("^{one}$"),
    };
    json!({ "type": "string", "pattern": pattern, "examples": examples(manifest, kind) })
}

/// A regular expression that matches just this name.
fn escape(name: &str) -> String {
    let is_special = |c| r"\^$.|?*+()[]{}".contains(c);
    name.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
}
