//! The game's side of Studio.
//!
//! Every transition is counted, by table. Only the machines that are watched are traced in full, and
//! only those leave the crowd's update. All of it is seen to at the end of the frame, and a thread
//! of its own does the sending.

mod census;
mod entities;
mod link;
mod machines;
mod pause;
mod session;
mod tables;
mod watched;

use std::path::PathBuf;

use bevy_app::{App, Last, Plugin};
use bevy_ecs::prelude::*;
use detent_core::Fsm;
use detent_trace::studio::PORT;

use self::{
    link::Link,
    machines::{MachineType, Studied},
    pause::Pause,
    session::Session,
};

/// Shows the game's machines in Detent Studio, or records them to a file that Studio opens.
///
/// Add it once, before or after the [`FsmPlugin`](crate::FsmPlugin)s. It opens no port: it connects
/// to Studio on this computer, and keeps trying while Studio is not there.
#[derive(Debug, Default)]
#[must_use]
pub struct StudioPlugin {
    port: Option<u16>,
    file: Option<PathBuf>,
    name: Option<String>,
}

impl StudioPlugin {
    /// Writes to this file, which it replaces, and does not look for Studio.
    pub fn recording_to(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    /// Looks for a Studio that was started with `--port`. Without this, the port is that in the
    /// environment variable `DETENT_STUDIO_PORT`, or else 7436.
    pub fn with_port(mut self, port: u16) -> Self {
        self.port = Some(port);
        self
    }

    /// Sets what Studio calls the game. Without this, that is the name of the executable.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    fn link(&self) -> Result<Link, String> {
        if let Some(path) = &self.file {
            return Link::to_file(path)
                .map_err(|error| format!("cannot record to {}: {error}", path.display()));
        }
        let port = match (self.port, std::env::var("DETENT_STUDIO_PORT")) {
            (Some(port), _) => port,
            (None, Ok(text)) => (text.trim().parse())
                .map_err(|_| format!("DETENT_STUDIO_PORT is `{text}`: set it to a port number"))?,
            (None, Err(_)) => PORT,
        };
        Link::to_port(port).map_err(|error| format!("cannot start a thread: {error}"))
    }
}

impl Plugin for StudioPlugin {
    fn build(&self, app: &mut App) {
        let link = match self.link() {
            Ok(link) => link,
            Err(error) => return log::error!("Studio's plugin is off: {error}"),
        };
        let executable = || Some(std::env::current_exe().ok()?.file_stem()?.display().to_string());
        let name = self.name.clone().or_else(executable).unwrap_or_else(|| "game".into());
        app.insert_resource(Session::new(link, &name))
            .init_resource::<Pause>()
            .init_resource::<Types>()
            .add_systems(Last, end_frame.ambiguous_with_all());
        open_types(app.world_mut());
    }
}

/// One for each `FsmPlugin`.
#[derive(Resource, Default)]
struct Types(Vec<Box<dyn MachineType>>);

/// Makes a machine type known, and gives the condition on which its machines are updated.
pub(crate) fn enrol<M: Fsm>(app: &mut App) -> impl SystemCondition<()> + use<M> {
    let world = app.world_mut();
    world.get_resource_or_init::<Types>().0.push(Box::new(Studied::<M>::default()));
    if world.contains_resource::<Session>() {
        open_types(world);
    }
    IntoSystem::into_system(|pause: Option<Res<Pause>>| !pause.is_some_and(|it| it.is_holding()))
}

/// Has Studio's editor told what the chart files of a machine type may name.
#[cfg(feature = "bevy_asset")]
pub(crate) fn add_manifest(app: &mut App, json: String) {
    app.world_mut().get_resource_or_init::<session::Manifests>().0.push(json);
}

fn open_types(world: &mut World) {
    world.resource_scope(|world, types: Mut<Types>| types.0.iter().for_each(|it| it.open(world)));
}

fn end_frame(world: &mut World) {
    world.resource_scope(|world, mut types: Mut<Types>| {
        world.resource_scope(|world, mut session: Mut<Session>| {
            session.end_frame(world, &mut types.0);
        });
    });
}
