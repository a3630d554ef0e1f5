//! The open files, with their unsaved edits and their history.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
};

use detent_chart::{Files, MAX_BYTES};

use super::{
    FileError, Folders, Positions,
    draft::{Disk, Draft},
};
use crate::edit::{Direction, Edit, History, Path, Refusal, Texts};

const NEW_RON: &str = "(\n    states: [\n        (name: \"Idle\"),\n    ],\n)\n";
const NEW_JSON: &str = "{\n  \"states\": [\n    { \"name\": \"Idle\" }\n  ]\n}\n";

/// Why something that the user asked for was not done.
#[derive(Debug)]
pub enum Failure {
    Edit(Refusal),
    File(String, FileError),
    /// The page asked about a text that has since changed.
    Stale,
    Conflict(String),
    Positions(String),
    HasErrors,
    NoSimulation(String),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Edit(refusal)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edit(refusal) => refusal.fmt(f),
            Self::File(file, error) => write!(f, "{file}: {error}"),
            Self::Stale => f.write_str("the file changed just then: look at it, and try again"),
            Self::Conflict(file) => {
                write!(f, "{file} has also changed on disk: choose which to keep, and then save")
            }
            Self::NoSimulation(cause) => f.write_str(cause),
            Self::HasErrors => f.write_str("the chart has errors: mend them, and it can run"),
            Self::Positions(cause) => {
                write!(f, "the position file cannot be read ({cause}): mend it or delete it")
            }
        }
    }
}

fn about(file: &str) -> impl Fn(FileError) -> Failure {
    move |error| Failure::File(file.into(), error)
}

pub struct Store {
    pub folders: Folders,
    drafts: BTreeMap<String, Draft>,
    history: History,
}

impl Hash for Store {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.drafts.hash(hasher);
    }
}

impl Store {
    pub fn new(folders: Folders) -> Self {
        Self { folders, drafts: BTreeMap::new(), history: History::default() }
    }

    fn read(&self, file: &str) -> Result<String, FileError> {
        self.folders.chart(file)?.read()
    }

    /// The draft of a file, which it opens if need be.
    pub fn draft(&mut self, file: &str) -> Result<&mut Draft, Failure> {
        if !self.drafts.contains_key(file) {
            self.drafts.insert(file.into(), Draft::new(self.read(file).map_err(about(file))?));
        }
        self.drafts.get_mut(file).ok_or(Failure::Stale)
    }

    pub fn unsaved(&self) -> Vec<String> {
        let unsaved = self.drafts.iter().filter(|(_, draft)| draft.text != draft.saved);
        unsaved.map(|(file, _)| file.clone()).collect()
    }

    pub fn can(&self, direction: Direction, file: &str) -> bool {
        self.history.can(direction, file)
    }

    /// Takes in what has changed on disk.
    pub fn refresh(&mut self) {
        for file in self.drafts.keys().cloned().collect::<Vec<_>>() {
            let on_disk = self.read(&file);
            if let Some(text) = self.drafts.get_mut(&file).and_then(|draft| draft.meet(on_disk)) {
                self.change(Texts([(file, text)].into()), false);
            }
        }
    }

    /// A chart with the files that it includes, as they stand in Studio.
    pub fn files(&mut self, chart: &str) -> Result<Files, Failure> {
        let mut files = Files::new(chart, self.draft(chart)?.text.as_bytes());
        while let Some(part) = files.wanted().map(String::from) {
            files.add(self.draft(&part).map(|draft| &draft.text).map_err(
                |failure| match failure {
                    Failure::File(_, error) => error.to_string(),
                    failure => failure.to_string(),
                },
            ));
        }
        Ok(files)
    }

    /// Gives open files these texts, as one step of the history.
    fn change(&mut self, mut to: Texts, continues: bool) {
        let mut from = Texts::default();
        to.0.retain(|file, text| {
            let draft = self.drafts.get_mut(file).filter(|draft| draft.text != *text);
            let old = draft.map(|draft| std::mem::replace(&mut draft.text, text.clone()));
            old.map(|old| from.0.insert(file.clone(), old)).is_some()
        });
        if !to.0.is_empty() {
            self.history.record(from, to, continues);
        }
    }

    /// Makes all of `edits`, as one step, or none. It gives the path of the last thing placed.
    pub fn edit(&mut self, file: &str, edits: &[Edit]) -> Result<Option<Path>, Failure> {
        let mut names: Vec<String> =
            self.files(file)?.iter().map(|(name, _)| name.into()).collect();
        if edits.iter().any(|edit| matches!(edit, Edit::Rename { .. })) {
            names.extend(self.folders.list().0);
        }
        let text = |name: String| {
            let draft = self.drafts.get(&name).map(|draft| draft.text.clone());
            draft.or_else(|| self.read(&name).ok()).map(|text| (name, text))
        };
        let before = Texts(names.into_iter().filter_map(text).collect());
        let (mut after, mut placed) = (before.clone(), None);
        for edit in edits {
            placed = after.edit(file, edit)?.or(placed);
        }
        after.0.retain(|name, text| before.0[name] != *text);
        for (name, text) in &after.0 {
            fits(name, text)?;
            self.drafts.entry(name.clone()).or_insert_with(|| Draft::new(before.0[name].clone()));
        }
        self.change(after, false);
        Ok(placed)
    }

    /// Takes in what was typed, which turned the text on the page from `before` into `after`.
    pub fn type_in(
        &mut self,
        file: &str,
        before: &str,
        after: &str,
        continues: bool,
    ) -> Result<(), Failure> {
        fits(file, after)?;
        let text = self.draft(file)?.typed(before, after);
        self.change(Texts([(file.into(), text)].into()), continues);
        self.refresh();
        Ok(())
    }

    pub fn step(&mut self, direction: Direction, file: &str) -> Result<(), Failure> {
        let current = |file: &str| self.drafts.get(file).map(|draft| &draft.text);
        for (file, text) in self.history.step(direction, file, current)?.0 {
            self.draft(&file)?.text = text;
        }
        Ok(())
    }

    /// Ends a conflict. Whichever text loses is one undo away.
    pub fn resolve(&mut self, file: &str, keeps_mine: bool) -> Result<(), Failure> {
        let draft = self.draft(file)?;
        let Disk::Conflict(theirs) = draft.disk.clone() else { return Err(Failure::Stale) };
        let mine = draft.text.clone();
        (draft.saved, draft.disk) = (theirs.clone(), Disk::Known);
        for text in [theirs].into_iter().chain(keeps_mine.then_some(mine)) {
            self.change(Texts([(file.into(), text)].into()), false);
        }
        Ok(())
    }

    /// Writes every file that has unsaved edits, and `open` if it has been deleted. If one of them
    /// has changed on disk, it writes none.
    pub fn save(&mut self, open: &str) -> Result<(), Failure> {
        self.refresh();
        let mut files = self.unsaved();
        files.extend(self.draft(open)?.is_unsaved().then(|| open.into()));
        for file in &files {
            if let Disk::Conflict(_) = self.drafts[file].disk {
                return Err(Failure::Conflict(file.clone()));
            } else if let Disk::Unreadable(_) = self.drafts[file].disk {
                self.read(file).map_err(about(file))?;
            }
        }
        for file in &files {
            let place = self.folders.chart(file).map_err(about(file))?;
            let draft = self.draft(file)?;
            if draft.is_unsaved() {
                place.write(&draft.text).map_err(about(file))?;
                *draft = Draft::new(draft.text.clone());
            }
        }
        Ok(())
    }

    /// Makes a chart with one state.
    pub fn create(&mut self, file: &str) -> Result<(), Failure> {
        let text = if file.to_ascii_lowercase().ends_with(".json") { NEW_JSON } else { NEW_RON };
        self.folders.chart(file).and_then(|place| place.create(text)).map_err(about(file))
    }

    pub fn positions(&self, file: &str) -> Result<Option<Positions>, Failure> {
        match self.folders.chart(file).and_then(|chart| chart.positions().read()) {
            Ok(text) => Positions::from_json(&text).map(Some).map_err(Failure::Positions),
            Err(FileError::Missing) => Ok(None),
            Err(error) => Err(Failure::Positions(error.to_string())),
        }
    }

    /// Writes a chart's position file, unless the one that is there cannot be read.
    pub fn place(&mut self, file: &str, positions: &Positions) -> Result<(), Failure> {
        self.draft(file)?;
        if self.positions(file)?.as_ref() == Some(positions) {
            return Ok(());
        }
        let written =
            self.folders.chart(file).and_then(|it| it.positions().write(&positions.to_json()));
        written.map_err(|error| Failure::File(format!("the positions of {file}"), error))
    }
}

fn fits(file: &str, text: &str) -> Result<(), Failure> {
    if text.len() > MAX_BYTES { Err(about(file)(FileError::TooLarge)) } else { Ok(()) }
}
