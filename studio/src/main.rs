//! `detent-studio`: a debugger for state machines, in the browser.

// Each group imports only from those above it.

mod limits;

mod model;

mod hub;

mod sources;
mod view;

mod server;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Parser;
use detent_core::host::studio::PORT;

use crate::{hub::Hub, server::Server};

/// Shows the state machines of a game, a board or a recording in the browser.
///
/// A game needs the feature `studio` of `bevy_detent`, and `StudioPlugin`. It may start before
/// Studio or after.
#[derive(Parser)]
#[command(name = "detent-studio", version)]
struct Options {
    /// Recordings to open
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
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
    for path in &options.paths {
        sources::file::open(&hub, path).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    if let Some(port) = options.serial {
        sources::serial::open(&hub, port, options.baud)?;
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
    server.serve().await.map_err(|error| error.to_string())
}
