//! The open files, charts and their positions, with their unsaved edits.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
    iter::repeat,
};

use detent_chart::{Files, MAX_BYTES};

use super::{
    Failure, FileError, Folders, Positions,
    backups::{Backup, Backups, Lock},
    consequences,
    draft::{Disk, Draft, Field},
    failure::about,
    folders::{chart_of, positions_of},
    hash_of,
    merge::Side,
};
use crate::edit::{Edit, Path, Texts};

const NEW_RON: &str = "(\n    states: [\n        (name: \"Idle\"),\n    ],\n)\n";
const NEW_JSON: &str = "{\n  \"states\": [\n    { \"name\": \"Idle\" }\n  ]\n}\n";

pub struct Store {
    pub folders: Folders,
    pub(super) drafts: BTreeMap<String, Draft>,
    backups: Backups,
    /// For each file that this Studio edits, its backup and the hash of what that has.
    locks: BTreeMap<String, (Lock, u64)>,
    /// By file, why its draft would not outlast Studio.
    pub(super) backup_problems: BTreeMap<String, String>,
}

/// What an edit has done.
#[derive(Default)]
pub struct Outcome {
    /// What it added or moved last.
    pub placed: Option<Path>,
    /// What it did besides what was asked, in sentences.
    pub notes: Vec<String>,
}

impl Hash for Store {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.drafts, &self.backup_problems).hash(hasher);
    }
}

impl Store {
    /// It begins with the drafts that earlier runs have left of these folders' files.
    pub fn new(folders: Folders, backups: Backups) -> Self {
        let left: Vec<_> = backups.paths().iter().filter_map(|path| folders.name(path)).collect();
        let (drafts, locks, backup_problems) = Default::default();
        let mut store = Self { folders, drafts, backups, locks, backup_problems };
        for file in left {
            _ = store.claim(&file);
        }
        store
    }

    /// Makes sure that no other Studio edits a file. If one has left a draft of it, that is taken
    /// over, and whatever was about to be done is stale.
    pub(super) fn claim(&mut self, file: &str) -> Result<(), Failure> {
        if self.locks.contains_key(file) {
            return Ok(());
        }
        match self.backups.lock(self.folders.file(file).map_err(about(file))?.path()) {
            Ok(None) => Err(Failure::EditedElsewhere(file.into())),
            Ok(Some((lock, None))) => {
                self.locks.insert(file.into(), (lock, 0));
                Ok(())
            }
            Ok(Some((lock, Some(backup)))) => {
                let draft = backup.into_draft();
                self.locks.insert(file.into(), (lock, hash_of((&draft, &draft.field))));
                self.drafts.insert(file.into(), draft);
                self.refresh();
                Err(Failure::Stale)
            }
            // Editing goes on, under a warning.
            Err(error) => {
                self.backup_problems.insert(file.into(), error.to_string());
                Ok(())
            }
        }
    }

    /// Writes the backups of the drafts that have changed.
    pub fn back_up(&mut self) {
        for (file, (lock, written)) in &mut self.locks {
            let (Some(draft), Ok(place)) = (self.drafts.get(file), self.folders.file(file)) else {
                continue;
            };
            let hash = hash_of((draft, &draft.field));
            if hash == *written {
                continue;
            }
            match lock.write(&Backup::new(place.path(), draft)) {
                Ok(()) => {
                    *written = hash;
                    self.backup_problems.remove(file);
                }
                Err(error) => _ = self.backup_problems.insert(file.clone(), error.to_string()),
            }
        }
    }

    /// The draft of a file, which it opens if need be.
    pub fn draft(&mut self, file: &str) -> Result<&mut Draft, Failure> {
        if !self.drafts.contains_key(file) {
            let text = self.folders.read(file).map_err(about(file))?;
            self.drafts.insert(file.into(), Draft::new(text));
        }
        self.drafts.get_mut(file).ok_or(Failure::Stale)
    }

    /// The charts whose text or positions have unsaved edits.
    pub fn unsaved(&self) -> Vec<String> {
        let mut charts: Vec<_> =
            self.edited().map(|it| chart_of(it).unwrap_or(it.clone())).collect();
        charts.sort();
        charts.dedup();
        charts
    }

    pub(super) fn edited(&self) -> impl Iterator<Item = &String> {
        self.drafts.iter().filter(|(_, draft)| draft.is_edited()).map(|(file, _)| file)
    }

    /// Takes in what has changed on disk.
    pub fn refresh(&mut self) {
        for (file, draft) in &mut self.drafts {
            draft.meet(self.folders.read(file));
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

    /// The texts of all the charts in the folders, and of all that are open.
    fn all_texts(&mut self) -> Texts {
        let listed = self.folders.list().0.into_iter().filter(|it| !self.drafts.contains_key(it));
        let listed = listed.filter_map(|file| Some((self.folders.read(&file).ok()?, file)));
        let open = self.drafts.iter().filter(|(file, _)| chart_of(file).is_none());
        let open = open.map(|(file, draft)| (file.clone(), draft.text.clone()));
        Texts(listed.map(|(text, file)| (file, text)).chain(open).collect())
    }

    /// The other charts that include this one, directly or not.
    pub fn includers(&mut self, file: &str) -> Vec<String> {
        self.all_texts().includers(file)
    }

    /// Makes all of `edits`, as one step, or none.
    pub fn edit(&mut self, file: &str, edits: &[Edit]) -> Result<Outcome, Failure> {
        self.files(file)?;
        let before = self.all_texts();
        let (mut after, mut outcome) = (before.clone(), Outcome::default());
        for (index, edit) in edits.iter().enumerate() {
            // The first is what the user asked for, and the others make room for it.
            outcome.notes.extend(consequences::cleared(&after, file, edit).filter(|_| index > 0));
            outcome.placed = after.edit(file, edit)?.or(outcome.placed);
        }
        outcome.notes.extend(consequences::of(&before, &after, file, edits));

        let mut changed = Texts::default();
        if edits.iter().any(|edit| matches!(edit, Edit::Rename { .. })) {
            changed = self.renamed_positions(&before, &after, file);
        }
        changed.0.extend(after.0.into_iter().filter(|(name, text)| before.0[name] != *text));
        for (name, text) in &changed.0 {
            fits(name, text)?;
            self.drafts.entry(name.clone()).or_insert_with(|| Draft::new(before.0[name].clone()));
        }
        self.change(file, changed, false)?;
        Ok(outcome)
    }

    /// The position files of the charts that have `file`, with its states under their new names.
    fn renamed_positions(&mut self, before: &Texts, after: &Texts, file: &str) -> Texts {
        let charts = before.includers(file).into_iter().chain([file.into()]);
        let renamed = charts.filter_map(|chart| {
            let positions = self.positions(&chart).ok()??;
            let [old, new] = [before, after].map(|texts| texts.outline(&chart).ok());
            let (old, new) = (old?.states, new?.states);
            let names = old.iter().zip(&new).map(|(old, new)| (&*old.name, &*new.name));
            let renamed = positions.renamed(&names.collect());
            (renamed != positions).then(|| (positions_of(&chart), renamed.to_json()))
        });
        Texts(renamed.collect())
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
        self.claim(file)?;
        let text = self.draft(file)?.typed(before, after);
        self.change(file, Texts([(file.into(), text)].into()), continues)?;
        self.refresh();
        Ok(())
    }

    /// Keeps what is in a field that has not been entered, or with `None` forgets it.
    pub fn keep_field(&mut self, file: &str, field: Option<Field>) -> Result<(), Failure> {
        self.draft(file)?;
        self.claim(file)?;
        let draft = self.draft(file)?;
        draft.field = field.map(|field| (field, draft.text.clone()));
        Ok(())
    }

    /// Ends a conflict, with a side for each of its pieces. Undo brings back what was not kept, and
    /// never takes away what the file had.
    pub fn resolve(&mut self, file: &str, sides: Vec<Side>) -> Result<(), Failure> {
        let draft = self.draft(file)?;
        let (theirs, merge) = draft.conflict().ok_or(Failure::Stale)?;
        draft.saved = theirs.clone();
        draft.disk = Disk::Known;
        draft.text = merge.decided(repeat(Side::Theirs));
        let chart = chart_of(file).unwrap_or(file.into());
        let with_mine = sides.iter().map(|&it| if it == Side::Theirs { Side::Both } else { it });
        for text in [merge.decided(with_mine), merge.decided(sides)] {
            self.change(&chart, Texts([(file.into(), text)].into()), false)?;
        }
        Ok(())
    }

    /// Writes every file that has unsaved edits, and `open` if it has been deleted: all, or none.
    pub fn save(&mut self, open: &str) -> Result<(), Failure> {
        self.refresh();
        self.draft(open)?;
        let is_due = |file: &str, draft: &Draft| {
            draft.is_edited() || (file == open && draft.disk == Disk::Deleted)
        };
        let mut texts = Vec::new();
        for (file, draft) in self.drafts.iter().filter(|(file, draft)| is_due(file, draft)) {
            if let Disk::Conflict(_) = draft.disk {
                return Err(Failure::Conflict(file.clone()));
            }
            texts.push((file.clone(), draft.text.clone()));
        }
        self.folders.write_all(&texts).map_err(|(file, error)| Failure::File(file, error))?;
        for (file, text) in texts {
            let draft = self.draft(&file)?;
            draft.saved = text;
            draft.disk = Disk::Known;
        }
        Ok(())
    }

    /// Makes a chart with one state.
    pub fn create(&mut self, file: &str) -> Result<(), Failure> {
        let text = if file.to_ascii_lowercase().ends_with(".json") { NEW_JSON } else { NEW_RON };
        self.folders.create(file, text).map_err(about(file))
    }

    pub fn positions(&mut self, chart: &str) -> Result<Option<Positions>, Failure> {
        let draft = self.draft(&positions_of(chart)).map_err(|failure| match failure {
            Failure::File(_, error) => Failure::Positions(error.to_string()),
            failure => failure,
        })?;
        let text = Some(&draft.text).filter(|text| !text.is_empty());
        text.map(|text| Positions::from_json(text).map_err(Failure::Positions)).transpose()
    }

    /// Gives a chart these positions, or none, unless those that it has cannot be read.
    pub fn place(
        &mut self,
        chart: &str,
        positions: Option<&Positions>,
        continues: bool,
    ) -> Result<(), Failure> {
        if self.positions(chart)?.as_ref() == positions {
            return Ok(());
        }
        let text = positions.map(Positions::to_json).unwrap_or_default();
        fits(&positions_of(chart), &text)?;
        self.change(chart, Texts([(positions_of(chart), text)].into()), continues)
    }
}

fn fits(file: &str, text: &str) -> Result<(), Failure> {
    if text.len() > MAX_BYTES { Err(about(file)(FileError::TooLarge)) } else { Ok(()) }
}
