//! `detent-studio`: a debugger for state machines, in the browser.

// Each group imports only from those above it.

mod edit;
mod limits;

mod model;

mod hub;

mod simulate;
mod sources;
mod view;

mod files;

mod server;

use std::{
    error::Error,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Parser;
use detent_chart::Manifest;
use detent_core::host::is_chart_path;
use detent_trace::studio::PORT;

use crate::{
    files::{Backups, Editor, Folders, Store},
    hub::Hub,
    server::Server,
};

/// Shows the state machines of a game, a board or a recording in the browser, and edits and
/// simulates chart files.
///
/// A game needs the feature `studio` of `bevy_detent`, and `StudioPlugin`. It may start before
/// Studio or after.
#[derive(Parser)]
#[command(name = "detent-studio", version)]
struct Options {
    /// Folders of charts, or chart files, to edit; and recordings to open
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What a game has registered, for the editor to offer and check. Give one for each machine type
    #[arg(long, value_name = "FILE")]
    manifest: Vec<PathBuf>,
    /// Where unsaved edits are kept. Without this, that is in the user's folder for local data
    #[arg(long, value_name = "FOLDER")]
    drafts: Option<PathBuf>,
    /// The port on 127.0.0.1, for the page and for games. 0 takes any that is free
    #[arg(long, default_value_t = PORT, value_name = "N")]
    port: u16,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// Read a board's trace from this serial port, such as /dev/ttyACM0 or COM3
    #[arg(long, value_name = "PORT")]
    serial: Option<PathBuf>,
    /// The speed of that port
    #[arg(long, default_value_t = 115_200, requires = "serial")]
    baud: u32,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    match run(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(options: Options) -> Result<(), String> {
    let hub = Hub::default();
    let is_editable = |path: &PathBuf| path.is_dir() || is_chart_path(&path.to_string_lossy());
    let (charts, recordings): (Vec<_>, Vec<_>) = options.paths.into_iter().partition(is_editable);
    let folders =
        Folders::new(&charts).map_err(|(path, error)| format!("{}: {error}", path.display()))?;
    let own_drafts = || Some(dirs::data_local_dir()?.join("detent-studio").join("drafts"));
    let drafts = options.drafts.or_else(own_drafts);
    let drafts =
        drafts.ok_or("there is no home folder to keep drafts in: give `--drafts FOLDER`")?;
    let mut editor = Editor::new(Store::new(folders, Backups::new(drafts)), hub.clone());
    for path in &options.manifest {
        editor.learn(read_manifest(path).map_err(|error| format!("{}: {error}", path.display()))?);
    }
    for path in &recordings {
        sources::file::open(&hub, path).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    if let Some(port) = options.serial {
        sources::serial::open(&hub, port, options.baud).map_err(|it| it.to_string())?;
    }

    let port = options.port;
    let server = Server::bind(hub, port).await.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => format!(
            "port {port} is in use, perhaps by another Studio: close that, or choose a port with \
             `--port N` and start the game with DETENT_STUDIO_PORT=N"
        ),
        _ => format!("cannot listen on port {port}: {error}"),
    })?;
    // Whoever reads the address may close the pipe.
    _ = writeln!(io::stdout(), "{}", server.address());
    if !options.no_open && open::that_detached(server.address()).is_err() {
        eprintln!("No browser could be started. Open that address in one.");
    }
    server.serve(editor).await.map_err(|error| error.to_string())
}

fn read_manifest(path: &Path) -> Result<Manifest, Box<dyn Error>> {
    Ok(Manifest::from_json(&fs::read_to_string(path)?)?)
}
