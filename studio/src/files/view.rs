//! All that a page's editor shows.

use detent_chart::tools::{self, Key};
use serde::Serialize;
use serde_json::Value;

use super::{
    Direction, Editor, Failure, Focus, Tab,
    draft::{Disk, Draft, Field},
    hash_of,
    picture::Picture,
    positions::Positions,
    problems::{Names, Problems},
    shown::Shown,
};
use crate::edit::{self, Document};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    charts: Vec<String>,
    is_complete: bool,
    folders: Vec<String>,
    unsaved: Vec<String>,
    conflicts: Vec<Conflict>,
    /// Why unsaved edits would not outlast Studio.
    backup_problem: Option<String>,
    names: Vec<Names>,
    keys: FormatKeys,
    view: Option<FileView>,
    /// Why there is no view.
    unopened: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct FileView {
    file: String,
    version: String,
    text: String,
    /// What the text says, unless its syntax is broken.
    #[cfg_attr(test, ts(type = "Json"))]
    chart: Value,
    picture: Option<Picture>,
    /// Whether the picture is of an earlier text.
    is_stale: bool,
    #[serde(flatten)]
    problems: Problems,
    machine: Option<String>,
    is_deleted: bool,
    /// Why the file can no longer be read.
    unreadable: Option<String>,
    can_undo: bool,
    can_redo: bool,
    positions: Option<Positions>,
    positions_problem: Option<String>,
    /// What was left in a field, with the chart that its path leads into.
    #[cfg_attr(test, ts(type = "[Field, Json] | null"))]
    field: Option<(Field, Value)>,
}

/// A file that has changed on disk, in lines that its draft changes too.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Conflict {
    file: String,
    version: String,
    clashes: Vec<Clash>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Clash {
    /// Where it begins in the draft.
    line: usize,
    mine: String,
    theirs: String,
}

/// The keys of the format, from which the page makes its forms.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct FormatKeys {
    chart: Vec<FormatKey>,
    state: Vec<FormatKey>,
    rule: Vec<FormatKey>,
    claim: Vec<FormatKey>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Key"))]
#[serde(rename_all = "camelCase")]
struct FormatKey {
    name: &'static str,
    takes: String,
    help: &'static str,
    is_clock_condition: bool,
}

fn format_keys(keys: &[Key]) -> Vec<FormatKey> {
    let key = |&Key { name, takes, help, is_clock_condition }| {
        let takes = format!("{takes:?}").split(' ').take(1).collect();
        FormatKey { name, takes, help, is_clock_condition }
    };
    keys.iter().map(key).collect()
}

fn conflict((file, draft): (&String, &Draft)) -> Option<Conflict> {
    let (mut line, mut clashes) = (1, Vec::new());
    for piece in draft.conflict()?.1.0 {
        let [mine, theirs] = [&piece.mine, &piece.theirs].map(|text| Shown::new(text).text);
        let lines = mine.matches('\n').count();
        clashes.extend(piece.is_clash().then_some(Clash { line, mine, theirs }));
        line += lines;
    }
    Some(Conflict { file: file.clone(), version: hash_of(draft).to_string(), clashes })
}

fn meaning(file: &str, text: &str) -> Value {
    Document::new(file, text).map_or(Value::Null, |document| edit::meaning(&document.root))
}

impl Editor {
    /// `None` if the page has it.
    pub(super) fn workspace(&mut self, tab: &mut Tab) -> Option<Workspace> {
        let Focus { file, machine, .. } = &tab.focus;
        let unopened = file.as_ref().and_then(|file| self.open(file).err());
        let unopened = unopened.map(|failure| failure.to_string());
        let positions =
            file.as_ref().map(|it| self.store.positions(it).map_err(|it| it.to_string()));
        let (charts, is_complete) = self.store.folders.list();
        let names: Vec<_> = self.manifests.values().map(|(names, _)| names.clone()).collect();
        let has_left_field = file.as_ref().is_some_and(|file| self.left_field(file).is_some());
        let shown =
            hash_of((file, machine, has_left_field, &charts, &names, &positions, &unopened));
        let shown = (shown, self.searches.ended());
        if tab.stamp == Some(hash_of((&self.store, shown))) {
            return None;
        }
        let open = file.as_ref().filter(|_| unopened.is_none());
        let view = open.and_then(|file| self.view(file, machine.as_deref()).ok());
        // The view may have opened more files.
        tab.stamp = Some(hash_of((&self.store, shown)));
        Some(Workspace {
            view,
            charts,
            is_complete,
            folders: self.store.folders.folders(),
            unsaved: self.store.unsaved(),
            conflicts: self.store.drafts.iter().filter_map(conflict).collect(),
            backup_problem: self.store.backup_problems.values().next().cloned(),
            names,
            keys: FormatKeys {
                chart: format_keys(&tools::CHART),
                state: format_keys(&tools::STATE),
                rule: format_keys(&tools::RULE),
                claim: format_keys(&tools::CLAIM),
            },
            unopened,
        })
    }

    /// The unentered text of a page that has been closed.
    fn left_field(&self, file: &str) -> Option<&(Field, String)> {
        let is_left = self.typists.get(file).is_none_or(|page| page.strong_count() == 0);
        self.store.drafts.get(file)?.field.as_ref().filter(|_| is_left)
    }

    fn view(&mut self, file: &str, machine: Option<&str>) -> Result<FileView, Failure> {
        let files = self.store.files(file)?;
        let text = self.store.draft(file)?.text.clone();
        let shown = Shown::new(&text);
        let picture = Picture::new(&files, &shown);
        let problems = self.problems(file, machine, &shown, picture.as_ref())?;
        let is_stale = picture.is_none();
        self.pictures.extend(picture.map(|picture| (file.into(), picture)));
        let positions = self.store.positions(file);
        let disk = &self.store.drafts[file].disk;
        Ok(FileView {
            file: file.into(),
            version: hash_of(&text).to_string(),
            chart: meaning(file, &text),
            picture: self.pictures.get(file).cloned(),
            is_stale,
            problems,
            machine: self.manifest_for(&files, machine).map(|(names, _)| names.machine.clone()),
            is_deleted: *disk == Disk::Deleted,
            unreadable: if let Disk::Unreadable(cause) = disk { Some(cause.clone()) } else { None },
            can_undo: self.store.can(Direction::Undo, file),
            can_redo: self.store.can(Direction::Redo, file),
            positions_problem: positions.as_ref().err().map(Failure::to_string),
            positions: positions.unwrap_or_default(),
            field: self.left_field(file).map(|(field, text)| (field.clone(), meaning(file, text))),
            text: shown.text,
        })
    }
}
