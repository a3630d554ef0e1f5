//! Random edits to files in random layouts. `STRESS` sets how many files, and `STRESS_SEED` which.

use std::{fs, ops::Range};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    model::{self, all, pruned},
    writer::Writer,
};
use crate::{
    edit::{Document, Edit, Path, Step, meaning},
    files::{Backups, Direction, Folders, Store},
};

/// An edit that makes sense for `chart`, if what is drawn allows one.
fn draw(chart: &Value, rng: &mut Rng, fresh: usize) -> Option<Edit> {
    let records = |key: &str| -> Vec<(Path, &Value)> {
        all(chart, &[]).into_iter().filter(|(_, it)| it.get(key).is_some()).collect()
    };
    let (states, rules) = (records("name"), records("to"));
    let [(path, state), (other_path, other)] = [rng.choice(&states)?, rng.choice(&states)?];
    let (path, target) = (path.clone(), &other["name"]);
    let parent = if rng.u8(..3) == 0 { Path::new() } else { other_path.clone() };
    let name = format!("{}{fresh}", rng.choice(["S", "Ré ", "巡"])?);
    let set = |path, key: &str, value| Edit::Set { path, key: key.into(), value };
    let rule = rng.choice(&rules).map(|(path, _)| path.clone());
    Some(match rng.u8(..15) {
        0 | 1 if parent.len() < 8 => Edit::AddState { parent, name },
        2 => Edit::Rename { path, name },
        3 if !parent.starts_with(&path) && parent.len() < 6 => Edit::MoveState { path, parent },
        4 if path.len() > 2 || chart["states"].as_array()?.len() > 1 => Edit::DeleteState { path },
        5 => Edit::Append {
            path,
            key: "rules".into(),
            value: json!({ "after": rng.u32(..900), "to": target }),
        },
        6 => Edit::Append {
            path: Path::new(),
            key: "any".into(),
            value: json!({ "on": "Hit", "to": target }),
        },
        7 => Edit::Remove { path: rule? },
        8 | 9 => {
            let path = if rng.bool() { rule? } else { path };
            let count = model::at(&mut chart.clone(), &path[..path.len() - 1]).as_array()?.len();
            Edit::Reorder { path, index: rng.usize(..count) }
        }
        10 => {
            let guard = json!(format!("near('a, b') && !in({})", target.as_str()?));
            set(rule?, "when", if rng.u8(..3) == 0 { Value::Null } else { guard })
        }
        11 => set(rule?, "to", target.clone()),
        12 => {
            let list: Value =
                ["a", "b", "say(\"c\")", "d"].into_iter().filter(|_| rng.bool()).collect();
            set(path, "enter", rng.choice([Value::Null, json!("a"), list.clone(), list])?)
        }
        13 => set(
            path,
            "description",
            rng.choice([Value::Null, json!("Two\n    lines, \\ // and all")])?,
        ),
        14 if state.get("states").is_some() => match rng.bool() {
            true if state["parallel"] != true => set(path, "history", json!("deep")),
            _ => set(path, "parallel", rng.choice([Value::Null, json!(true)])?),
        },
        _ => return None,
    })
}

/// The bytes of a value with its key. For a path that ends in "key only", those of just the key.
fn extent(document: &Document, path: &[Step]) -> Option<Range<usize>> {
    let key_only = path.strip_suffix(&["key only".into()]);
    let path = key_only.unwrap_or(path);
    let span = document.node(path).ok()?.span.clone();
    let start = match path.last()? {
        Step::Key(key) => document.text[..span.start].to_ascii_lowercase().rfind(key)?,
        Step::Index(_) => span.start,
    };
    Some(start..if key_only.is_some() { span.start } else { span.end })
}

#[test]
fn random_edits_mean_what_was_asked_keep_comments_and_undo_to_the_same_bytes() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count): (u64, u64) = (setting("STRESS_SEED", 0), setting("STRESS", 60));
    let (folder, mut comments_kept) = (tempfile::tempdir().unwrap(), 0);
    for seed in first..first + count {
        let rng = &mut Rng::with_seed(seed);
        let mut chart = json!({ "states": [{ "name": "First" }] });
        for fresh in 100..140 {
            let edit =
                draw(&chart, rng, fresh).filter(|it| !matches!(it, Edit::DeleteState { .. }));
            edit.iter().for_each(|edit| drop(model::apply(&mut chart, edit)));
        }
        let is_json = seed % 3 == 2;
        let (file, line_end) =
            (if is_json { "a.fsm.json" } else { "a.fsm.ron" }, ["\n", "\r\n"][rng.usize(..2)]);
        let mark = if rng.bool() { "\u{feff}" } else { "" };
        let text = Writer { rng, is_json, comments: 0 }.write(&chart, "");
        let original = format!("{mark}{text}\n").replace('\n', line_end);
        fs::write(folder.path().join(file), &original).unwrap();
        let backups = Backups::new(folder.path().join(".drafts"));
        let mut store = Store::new(Folders::new(&[folder.path().into()]).unwrap(), backups);

        let mut before = Document::new(file, &original).unwrap();
        for edit in (200..230).filter_map(|fresh| {
            draw(&chart.clone(), rng, fresh).map(|edit| {
                let deleted = model::apply(&mut chart, &edit);
                (edit, deleted, chart.clone())
            })
        }) {
            let (edit, deleted, expected) = edit;
            let case = format!("seed {seed}, {edit:?} on\n{}", before.text);
            store.edit(file, &[edit]).unwrap_or_else(|failure| panic!("{failure}: {case}"));
            let after = Document::new(file, &store.draft(file).unwrap().text).unwrap();
            let case = format!("{case}\ngives\n{}", after.text);

            assert_eq!(pruned(&meaning(&after.root)), expected, "{case}");
            assert!(after.text.starts_with(mark), "{case}");
            assert_eq!(
                after.text.matches('\n').count(),
                after.text.matches(line_end).count(),
                "{case}"
            );
            assert_eq!(after.text.contains('\r'), line_end == "\r\n", "{case}");
            let deleted: Vec<_> = deleted.iter().filter_map(|path| extent(&before, path)).collect();
            for (at, _) in before.text.match_indices('<') {
                let comment = &before.text[at..=at + before.text[at..].find(']').unwrap()];
                if !deleted.iter().any(|range| range.contains(&at)) {
                    assert_eq!(after.text.matches(comment).count(), 1, "{comment}: {case}");
                    comments_kept += 1;
                }
            }
            before = after;
        }

        for (direction, expected) in [(Direction::Undo, &original), (Direction::Redo, &before.text)]
        {
            while store.can(direction, file) {
                store.step(direction, file).unwrap();
            }
            store.save(file).unwrap();
            assert_eq!(
                fs::read_to_string(folder.path().join(file)).unwrap(),
                *expected,
                "seed {seed}"
            );
        }
    }
    assert!(comments_kept > 50 * count);
}
