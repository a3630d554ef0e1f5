//! The editor's side of the server: it answers the page's requests about chart files.
//!
//! The page asks a few times a second, and each time the open files are compared with the disk.

mod draft;
mod folders;
mod picture;
mod positions;
mod shown;
mod store;
#[cfg(test)]
mod tests;
mod view;

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    time::{Duration, Instant},
};

use detent_chart::{Files, Manifest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::{
    draft::Disk,
    folders::FileError,
    picture::Picture,
    positions::Positions,
    shown::Shown,
    store::Failure,
    view::{Names, Problem},
};
pub use self::{folders::Folders, store::Store};
use crate::{
    edit::{self, Direction, Document, Edit, Path},
    hub::Hub,
    simulate::{Control, Panel, Simulator},
};

/// How often the folders are searched for charts.
const SEARCH: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub struct Request {
    /// The chart that the page has open.
    file: Option<String>,
    /// The machine type to check it against. Without this, that is guessed.
    machine: Option<String>,
    /// That of the last [`Workspace`] that the page was given.
    stamp: Option<String>,
    action: Option<Action>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Action {
    Create,
    /// `version` is that of the text that the paths of the edits lead into.
    Edit {
        version: String,
        edits: Vec<Edit>,
    },
    Type {
        before: String,
        after: String,
        continues: bool,
    },
    Step {
        direction: Direction,
    },
    Save,
    Resolve {
        keeps_mine: bool,
    },
    Place {
        positions: Positions,
    },
    Simulate {
        control: Control,
    },
}

#[derive(Serialize)]
pub struct Response {
    /// Why the action was refused.
    failure: Option<String>,
    /// What the edits added or moved.
    placed: Option<Path>,
    stamp: String,
    /// Left out if the page has it.
    workspace: Option<Workspace>,
    simulation: Option<Panel>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Workspace {
    charts: Vec<String>,
    is_complete: bool,
    folders: Vec<String>,
    unsaved: Vec<String>,
    names: Vec<Names>,
    keys: Value,
    view: Option<View>,
    /// Why there is no view.
    unopened: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct View {
    file: String,
    version: String,
    text: String,
    /// What the text says, unless its syntax is broken.
    chart: Option<Value>,
    picture: Option<Picture>,
    /// Whether the picture is of an earlier text.
    is_stale: bool,
    problems: Vec<Problem>,
    machine: Option<String>,
    disk: Value,
    can_undo: bool,
    can_redo: bool,
    positions: Option<Positions>,
    positions_problem: Option<String>,
}

pub struct Editor {
    store: Store,
    hub: Hub,
    /// By machine type.
    manifests: BTreeMap<String, (Names, Manifest)>,
    /// When the folders were last searched, and what that found.
    found: Option<(Instant, (Vec<String>, bool))>,
    /// The last that each chart has had.
    pictures: BTreeMap<String, Picture>,
    simulator: Simulator,
    /// The hash of the open files that the simulation has been given.
    simulated: u64,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Editor {
    pub fn new(folders: Folders, hub: Hub) -> Self {
        let (store, manifests, pictures) = (Store::new(folders), BTreeMap::new(), BTreeMap::new());
        Self {
            store,
            manifests,
            found: None,
            pictures,
            simulator: Simulator::new(hub.clone()),
            hub,
            simulated: 0,
        }
    }

    /// Takes note of what a game has registered.
    pub fn learn(&mut self, manifest: Manifest) {
        let names = Names::new(&manifest);
        self.manifests.insert(names.machine.clone(), (names, manifest));
    }

    /// Lets the simulation's time pass.
    pub fn tick(&mut self) {
        self.simulator.tick();
    }

    pub fn handle(&mut self, Request { file, machine, stamp, action }: Request) -> Response {
        self.store.refresh();
        let sent: Vec<_> =
            self.hub.lock().all.iter_mut().flat_map(|it| it.manifests.new.drain(..)).collect();
        sent.into_iter().for_each(|manifest| self.learn(manifest));
        let done = file.as_ref().zip(action).map(|(file, action)| self.act(file, action));
        let (placed, failure) = match done {
            Some(Ok(placed)) => (placed, None),
            done => (None, done.and_then(Result::err).map(|failure| failure.to_string())),
        };
        let unopened = file.as_ref().and_then(|file| self.store.draft(file).err());
        let unopened = unopened.map(|failure| failure.to_string());
        self.follow_edits();

        self.found.take_if(|(when, _)| when.elapsed() > SEARCH);
        let (_, found) =
            self.found.get_or_insert_with(|| (Instant::now(), self.store.folders.list()));
        let (charts, is_complete) = found.clone();
        let names: Vec<_> = self.manifests.values().map(|(names, _)| names.clone()).collect();
        let positions =
            file.as_ref().map(|file| self.store.positions(file).map_err(|it| it.to_string()));
        let now = hash_of((&self.store, &file, &machine, &charts, &names, &positions, &unopened));

        let workspace = (stamp != Some(now.to_string())).then(|| Workspace {
            view: file.and_then(|file| self.view(file, machine.as_deref()).ok()),
            charts,
            is_complete,
            folders: self.store.folders.folders(),
            unsaved: self.store.unsaved(),
            names,
            keys: view::keys(),
            unopened,
        });
        let simulation = self.simulator.panel();
        Response { failure, placed, stamp: now.to_string(), workspace, simulation }
    }

    fn act(&mut self, file: &str, action: Action) -> Result<Option<Path>, Failure> {
        match action {
            Action::Edit { version, edits } => {
                if version != hash_of(&self.store.draft(file)?.text).to_string() {
                    return Err(Failure::Stale);
                }
                return self.store.edit(file, &edits);
            }
            Action::Create => {
                self.found = None;
                self.store.create(file)?;
            }
            Action::Type { before, after, continues } => {
                self.store.type_in(file, &before, &after, continues)?;
            }
            Action::Step { direction } => self.store.step(direction, file)?,
            Action::Save => self.store.save(file)?,
            Action::Resolve { keeps_mine } => self.store.resolve(file, keeps_mine)?,
            Action::Place { positions } => self.store.place(file, &positions)?,
            Action::Simulate { control: Control::Start } => {
                let checked = self.store.files(file)?.check().map_err(|_| Failure::HasErrors)?;
                self.simulator.start(file, checked).map_err(Failure::NoSimulation)?;
            }
            Action::Simulate { control } => self.simulator.control(control),
        }
        Ok(None)
    }

    /// Hot-reloads the simulation. As in a game, it goes on with the old chart if the new is broken.
    fn follow_edits(&mut self) {
        let now = hash_of(&self.store);
        if let Some(file) = self.simulator.file()
            && std::mem::replace(&mut self.simulated, now) != now
            && let Ok(Ok(checked)) = self.store.files(&file).as_ref().map(Files::check)
        {
            self.simulator.reload(checked);
        }
    }

    fn view(&mut self, file: String, machine: Option<&str>) -> Result<View, Failure> {
        let (files, draft) = (self.store.files(&file)?, self.store.draft(&file)?.clone());
        let shown = Shown::new(&draft.text);
        let picture = Picture::new(&files, &shown);
        let known = match machine {
            Some(machine) => self.manifests.get(machine),
            None => {
                let counted = self.manifests.values().map(|it| (it.0.count_in(&files), it));
                counted
                    .filter(|&(count, _)| count > 0)
                    .max_by_key(|&(count, _)| count)
                    .map(|it| it.1)
            }
        };
        let problems = view::problems(&files, known.map(|it| &it.1), &shown, picture.as_ref());
        let is_stale = picture.is_none();
        self.pictures.extend(picture.map(|picture| (file.clone(), picture)));
        let positions = self.store.positions(&file);
        Ok(View {
            version: hash_of(&draft.text).to_string(),
            chart: Document::new(&file, &draft.text).ok().map(|it| edit::meaning(&it.root)),
            picture: self.pictures.get(&file).cloned(),
            is_stale,
            problems,
            machine: known.map(|(names, _)| names.machine.clone()),
            disk: match &draft.disk {
                Disk::Known => json!({ "is": "known" }),
                Disk::Conflict(theirs) => {
                    json!({ "is": "conflict", "text": Shown::new(theirs).text })
                }
                Disk::Deleted => json!({ "is": "deleted" }),
                Disk::Unreadable(cause) => json!({ "is": "unreadable", "cause": cause }),
            },
            can_undo: self.store.can(Direction::Undo, &file),
            can_redo: self.store.can(Direction::Redo, &file),
            positions_problem: positions.as_ref().err().map(Failure::to_string),
            positions: positions.unwrap_or_default(),
            text: shown.text,
            file,
        })
    }
}
