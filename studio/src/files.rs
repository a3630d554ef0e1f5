//! The editor's side of the server: it answers a page's requests about chart files.
//!
//! The open files are shared by all pages, and are compared with the disk a few times a second.

mod backups;
mod consequences;
mod draft;
mod failure;
mod folders;
mod history;
mod merge;
mod picture;
mod positions;
mod problems;
mod searches;
mod shown;
mod store;
#[cfg(test)]
mod tests;
mod view;

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Weak},
};

use detent_chart::Manifest;
use serde::{Deserialize, Serialize};

pub use self::{backups::Backups, folders::Folders, history::Direction, store::Store};
use self::{
    draft::Field,
    failure::{Failure, about},
    folders::FileError,
    merge::Side,
    picture::Picture,
    positions::Positions,
    problems::{Names, first_error},
    searches::Searches,
    store::Outcome,
    view::Workspace,
};
use crate::{
    edit::{Edit, Path},
    hub::Hub,
    simulate::{Control, Panel, Playback, Simulations},
};

/// What one page's editor shows.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EditorFocus"))]
pub struct Focus {
    /// The chart that it has open.
    file: Option<String>,
    /// The machine type to check that against: "" for none. Without this, it is guessed.
    machine: Option<String>,
    /// The source that is its simulation.
    simulation: Option<u32>,
}

/// One page's editor, and what it was last sent.
#[derive(Default)]
pub struct Tab {
    pub focus: Focus,
    stamp: Option<u64>,
    panel: Option<Panel>,
    /// It lives as long as the page is open.
    presence: Arc<()>,
}

/// A `version` is that of the text that the page had.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Action {
    Create,
    Edit { version: String, edits: Vec<Edit> },
    Type { before: String, after: String, continues: bool },
    KeepField { field: Option<Field> },
    Step { direction: Direction },
    Save { despite_errors: bool },
    Resolve { file: String, version: String, sides: Vec<Side> },
    Place { version: String, positions: Option<Positions>, continues: bool },
    Simulate { control: Control },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EditorResponse"))]
pub struct Response {
    failure: Option<Refused>,
    /// What the edits added or moved.
    placed: Option<Path>,
    /// What the action did besides what was asked.
    notes: Vec<String>,
    /// Left out if the page has it.
    workspace: Option<Workspace>,
    simulation: Option<Panel>,
}

/// Why an action was refused.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Refused {
    text: String,
    /// It may be asked again, of the text as that now is.
    is_stale: bool,
    /// It is a save, which may be asked again despite errors.
    is_for_errors: bool,
}

pub struct Editor {
    store: Store,
    hub: Hub,
    /// By machine type.
    manifests: BTreeMap<String, (Names, Manifest)>,
    /// The last that each chart has had.
    pictures: BTreeMap<String, Picture>,
    /// By chart, the page in whose field its unentered text is.
    typists: BTreeMap<String, Weak<()>>,
    searches: Searches,
    simulations: Simulations,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Editor {
    pub fn new(store: Store, hub: Hub) -> Self {
        let (manifests, pictures, typists, searches) = Default::default();
        Self {
            store,
            manifests,
            pictures,
            typists,
            searches,
            simulations: Simulations::new(hub.clone()),
            hub,
        }
    }

    /// Takes note of what a game has registered.
    pub fn learn(&mut self, manifest: Manifest) {
        let names = Names::new(&manifest);
        self.manifests.insert(names.machine.clone(), (names, manifest));
    }

    /// Lets the simulations' time pass.
    pub fn tick(&mut self) {
        self.simulations.tick();
    }

    /// What has changed for a page, if anything has.
    pub fn news(&mut self, tab: &mut Tab) -> Option<Response> {
        let known = tab.panel.clone();
        Some(self.handle(tab, None)).filter(|it| it.workspace.is_some() || it.simulation != known)
    }

    pub fn handle(&mut self, tab: &mut Tab, action: Option<Action>) -> Response {
        self.store.refresh();
        let sent: Vec<_> =
            self.hub.lock().all.iter_mut().flat_map(|it| it.manifests.new.drain(..)).collect();
        sent.into_iter().for_each(|manifest| self.learn(manifest));
        let done = action.map_or(Ok(Outcome::default()), |it| self.act(tab, it));
        self.store.back_up();
        let failure = done.as_ref().err().map(|failure| Refused {
            text: failure.to_string(),
            is_stale: matches!(failure, Failure::Stale),
            is_for_errors: matches!(failure, Failure::SavesError(_)),
        });
        let Outcome { placed, notes } = done.unwrap_or_default();
        tab.panel = tab.focus.simulation.and_then(|source| self.follow_edits(source));
        let workspace = self.workspace(tab);
        Response { failure, placed, notes, workspace, simulation: tab.panel.clone() }
    }

    /// Opens a chart. No other file can be opened by its name.
    fn open(&mut self, file: &str) -> Result<String, Failure> {
        self.store.folders.chart(file).map_err(about(file))?;
        Ok(hash_of(&self.store.draft(file)?.text).to_string())
    }

    fn act(&mut self, tab: &mut Tab, action: Action) -> Result<Outcome, Failure> {
        let Tab { focus, presence, .. } = tab;
        let file = &focus.file.clone().ok_or(Failure::Stale)?;
        if let Action::Create = action {
            self.store.create(file)?;
        }
        let current = self.open(file)?;
        let mut outcome = Outcome::default();
        match action {
            Action::Create => {}
            Action::Edit { version, .. } | Action::Place { version, .. } if version != current => {
                return Err(Failure::Stale);
            }
            Action::Edit { edits, .. } => outcome = self.store.edit(file, &edits)?,
            Action::Place { positions, continues, .. } => {
                self.store.place(file, positions.as_ref(), continues)?;
            }
            Action::Type { before, after, continues } => {
                self.store.type_in(file, &before, &after, continues)?;
            }
            Action::KeepField { field } => {
                let typist = self.typists.get(file).and_then(Weak::upgrade);
                if field.is_some() || typist.is_none_or(|it| Arc::ptr_eq(&it, presence)) {
                    self.store.keep_field(file, field)?;
                    self.typists.insert(file.clone(), Arc::downgrade(presence));
                }
            }
            Action::Step { direction } => {
                if !self.store.step(direction, file)? {
                    let note = "Another program has since written over a part of that step. \
                                That part is left as it is.";
                    outcome.notes.push(note.into());
                }
            }
            Action::Save { despite_errors } => {
                if !despite_errors && let Some(error) = self.unsaved_error(focus) {
                    return Err(Failure::SavesError(error));
                }
                self.store.save(file)?;
            }
            Action::Resolve { file, version, sides } => {
                if self.store.drafts.get(&file).map(|it| hash_of(it).to_string()) != Some(version) {
                    return Err(Failure::Stale);
                }
                self.store.resolve(&file, sides)?;
            }
            Action::Simulate { control: Control::Start } => self.simulate(focus, file, None)?,
            Action::Simulate { control: Control::Show { finding } } => {
                self.simulate(focus, file, Some(finding))?;
            }
            Action::Simulate { control } => {
                self.simulations.control(focus.simulation.ok_or(Failure::Stale)?, control);
            }
        }
        Ok(outcome)
    }

    /// Gives a page a new simulation, which plays the run of `finding` if there is one.
    fn simulate(
        &mut self,
        focus: &mut Focus,
        file: &str,
        finding: Option<String>,
    ) -> Result<(), Failure> {
        let (files, machine) = (self.store.files(file)?, focus.machine.as_deref());
        // A run fits the chart as that was searched. Otherwise any name will do.
        let checked = if finding.is_some() { self.check(&files, machine) } else { files.check() };
        let checked = checked.map_err(|it| Failure::CannotRun(first_error(file, &it)))?;
        let playback = finding.map(|message| {
            let found = self
                .findings(&files, machine, &checked)?
                .iter()
                .find(|it| it.message() == message)?;
            Some(Playback::new(message, found.run()?.steps()))
        });
        let playback = playback.map(|it| it.ok_or(Failure::Stale)).transpose()?;
        focus.simulation.take().into_iter().for_each(|old| self.simulations.stop(old));
        let source = self.simulations.start(&files, checked, playback);
        focus.simulation = Some(source.map_err(Failure::NoSimulation)?);
        Ok(())
    }

    /// Hot-reloads a simulation.
    fn follow_edits(&mut self, source: u32) -> Option<Panel> {
        if let Some(file) = self.simulations.file_if_behind(source, hash_of(&self.store))
            && let Ok(files) = self.store.files(&file)
        {
            self.simulations.reload(source, &files);
        }
        self.simulations.panel(source)
    }
}
