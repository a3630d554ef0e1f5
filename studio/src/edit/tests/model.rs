//! What each edit should mean, said again on plain JSON values.

use serde_json::{Value, json};

use crate::edit::{Edit, Path, Step, join};

pub fn at<'a>(chart: &'a mut Value, path: &[Step]) -> &'a mut Value {
    path.iter().fold(chart, |value, step| match step {
        Step::Index(index) => &mut value[index],
        Step::Key(key) => &mut value[key],
    })
}

/// Every value, each before those inside it.
pub fn all<'a>(value: &'a Value, path: &[Step]) -> Vec<(Path, &'a Value)> {
    let inner: Vec<_> = match value {
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, it)| all(it, &join(path, at))).collect()
        }
        Value::Object(keys) => {
            keys.iter().flat_map(|(key, it)| all(it, &join(path, &**key))).collect()
        }
        _ => Vec::new(),
    };
    [(path.to_vec(), value)].into_iter().chain(inner).collect()
}

/// Without the keys whose lists are empty, which mean nothing.
pub fn pruned(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(pruned).collect(),
        Value::Object(keys) => {
            let keys = keys.iter().filter(|(_, it)| !it.is_null() && **it != json!([]));
            keys.map(|(key, it)| (key.clone(), pruned(it))).collect()
        }
        _ => value.clone(),
    }
}

fn take(chart: &mut Value, path: &[Step]) -> Value {
    let [list @ .., Step::Index(index)] = path else { panic!("{path:?}") };
    at(chart, list).as_array_mut().unwrap().remove(*index)
}

fn push(list: &mut Value, item: Value) {
    *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
}

fn names(value: &Value) -> Vec<Value> {
    all(value, &[]).into_iter().filter_map(|(_, it)| it.get("name").cloned()).collect()
}

/// Makes `edit`, and gives the paths, as they were, of what it may have deleted.
pub fn apply(chart: &mut Value, edit: &Edit) -> Vec<Path> {
    let before = chart.clone();
    let mut deleted = Vec::new();
    match edit {
        Edit::Set { path, key, value } => {
            at(chart, path)[key] = value.clone();
            deleted.push(join(path, &**key));
        }
        Edit::Append { path, key, value } => push(&mut at(chart, path)[key], value.clone()),
        Edit::Remove { path } => {
            take(chart, path);
            deleted.push(path.clone());
        }
        Edit::RenameKey { path, key, to } => at(chart, path)[to] = at(chart, path)[key].take(),
        Edit::Reorder { path, index } => {
            let item = take(chart, path);
            at(chart, &path[..path.len() - 1]).as_array_mut().unwrap().insert(*index, item);
            let first = &before["states"][0]["name"];
            if chart["initial"].is_null() && chart["states"][0]["name"] != *first {
                chart["initial"] = first.clone();
            }
        }
        Edit::AddState { parent, name } => {
            push(&mut at(chart, parent)["states"], json!({ "name": name }));
        }
        Edit::Rename { path, name } => {
            let old = at(chart, path)["name"].as_str().unwrap().to_owned();
            let text = chart.to_string().replace(&format!("\"{old}\""), &format!("\"{name}\""));
            *chart = serde_json::from_str(&text.replace(&format!("({old})"), &format!("({name})")))
                .unwrap();
        }
        Edit::MoveState { path, parent } if path[..path.len() - 2] != parent[..] => {
            let state = at(chart, path).clone();
            if *path == ["states".into(), 0.into()] && chart["initial"].is_null() {
                chart["initial"] = state["name"].clone();
            }
            push(&mut at(chart, parent)["states"], state);
            take(chart, path);
        }
        Edit::MoveState { .. } => {}
        Edit::DeleteState { path } => {
            let gone = names(at(chart, path));
            let rules = all(&before, &[]).into_iter().filter(|(_, it)| gone.contains(&it["to"]));
            deleted.extend(rules.map(|(rule, _)| rule).chain([path.clone()]));
            deleted.sort();
            deleted.iter().rev().for_each(|path| drop(take(chart, path)));
            if gone.contains(&chart["initial"]) {
                chart["initial"] = Value::Null;
            }
        }
    }
    mend(chart);
    *chart = pruned(chart);

    // Keys that follow from a state's children, and lists that may be left empty, can go too.
    for (path, value) in all(&before, &[]) {
        let key = if let Some(Step::Key(key)) = path.last() { key.as_str() } else { continue };
        let is_derived = matches!(key, "initial" | "history" | "parallel");
        let items = value.as_array().map_or(0, Vec::len);
        let is_emptied = items > 0 && (0..items).all(|index| deleted.contains(&join(&path, index)));
        let is_vacated = matches!(edit, Edit::MoveState { path: moved, .. } if items == 1 && moved[..moved.len() - 1] == path);
        if is_derived || is_emptied || is_vacated {
            deleted.push(join(&path, "key only"));
        }
    }
    deleted
}

/// Gives each parent a child to begin in, and takes from each leaf what only parents have.
pub fn mend(parent: &mut Value) {
    for state in parent.get_mut("states").and_then(Value::as_array_mut).into_iter().flatten() {
        let children = state["states"].as_array().into_iter().flatten();
        let children: Vec<_> = children.map(|child| child["name"].clone()).collect();
        if children.is_empty() {
            state["parallel"] = Value::Null;
        }
        if children.is_empty() || state["parallel"] == true {
            (state["initial"], state["history"]) = (Value::Null, Value::Null);
        } else if !children.contains(&state["initial"]) {
            state["initial"] = children[0].clone();
        }
        mend(state);
    }
}
