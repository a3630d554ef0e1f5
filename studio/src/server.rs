//! The one port, on loopback: games connect to it, and so does the page.

mod guard;
mod requests;
mod socket;
#[cfg(test)]
mod typescript;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    extract::{Path, Query, State, WebSocketUpgrade},
    http::{StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use http_body_util::BodyExt;
use serde::Deserialize;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time,
};

use self::{guard::Guard, socket::Shared};
use crate::{
    files::Editor,
    hub::Hub,
    model::Session,
    sources::{file::Reading, game},
};

/// The files of the page, by name.
static PAGE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

/// The largest message that a page may send.
const REQUEST_BYTES: usize = 8 << 20;
/// How often the simulations' time passes.
const TICK: Duration = Duration::from_millis(20);

pub struct Server {
    listener: TcpListener,
    guard: Arc<Guard>,
    hub: Hub,
}

impl Server {
    pub async fn bind(hub: Hub, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let guard = Arc::new(Guard::new(listener.local_addr()?.port())?);
        Ok(Self { listener, guard, hub })
    }

    /// That of the page. Its path is the token, so every relative address carries that too.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.guard.port, self.guard.token)
    }

    pub async fn serve(self, editor: Editor) -> io::Result<()> {
        let Self { listener, guard, hub } = self;
        let shared = Shared { hub: hub.clone(), editor: Arc::new(Mutex::new(editor)) };
        let ticked = shared.clone();
        thread::spawn(move || {
            loop {
                thread::sleep(TICK);
                ticked.editor().tick();
            }
        });
        let at = |path: &str| format!("/{}/{path}", guard.token);
        let router = Router::new()
            .route(&at(""), get(|| page_file(Path("index.html".into()))))
            .route(&at("{name}"), get(page_file))
            .route(&at("socket"), get(upgrade).with_state(shared))
            .route(&at("recordings"), post(upload))
            .route(&at("recordings/{id}"), get(download))
            .with_state(hub.clone())
            .layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::check));

        let (browsers, accepted) = mpsc::channel(16);
        let address = listener.local_addr()?;
        tokio::spawn(accept(listener, hub, browsers));
        axum::serve(Browsers { accepted, address }, router).await
    }
}

/// Tells games from browsers by their first byte. No page can make a browser begin with a zero.
async fn accept(listener: TcpListener, hub: Hub, browsers: mpsc::Sender<(TcpStream, SocketAddr)>) {
    loop {
        let Ok((socket, peer)) = listener.accept().await else {
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (hub, browsers) = (hub.clone(), browsers.clone());
        tokio::spawn(async move {
            let mut first = [1];
            match time::timeout(Duration::from_secs(30), socket.peek(&mut first)).await {
                Ok(Ok(1)) if first == [0] => game::serve(hub, socket).await,
                Ok(Ok(1)) if socket.set_nodelay(true).is_ok() => {
                    _ = browsers.send((socket, peer)).await;
                }
                _ => {}
            }
        });
    }
}

struct Browsers {
    accepted: mpsc::Receiver<(TcpStream, SocketAddr)>,
    address: SocketAddr,
}

impl axum::serve::Listener for Browsers {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        self.accepted.recv().await.expect("the loop that accepts never ends")
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

async fn page_file(Path(name): Path<String>) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    match PAGE.iter().find(|(known, _)| *known == name) {
        Some((_, bytes)) => ([(header::CONTENT_TYPE, kind)], *bytes).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn upgrade(State(shared): State<Shared>, request: WebSocketUpgrade) -> Response {
    request.max_message_size(REQUEST_BYTES).on_upgrade(|socket| socket::serve(shared, socket))
}

#[derive(Deserialize)]
struct Upload {
    name: String,
    /// That of the file. The page leaves out the body of one that is too large.
    size: u64,
}

/// Answers with the id of the new session.
async fn upload(State(hub): State<Hub>, Query(file): Query<Upload>, mut body: Body) -> Response {
    let mut reading = match Reading::begin(&hub, file.name, file.size) {
        Ok(reading) => reading,
        Err(error) => return (StatusCode::CONFLICT, error.to_string()).into_response(),
    };
    // A browser reads no answer until it has sent all.
    while let Some(part) = body.frame().await {
        match part.map(|part| part.into_data().unwrap_or_default()) {
            Ok(bytes) if reading.wants_more() => {
                tokio::task::block_in_place(|| reading.read(&bytes));
            }
            Ok(_) => {}
            Err(_) => {
                reading.fail("The page did not send all of it.".into());
                break;
            }
        }
    }
    reading.id.to_string().into_response()
}

async fn download(State(hub): State<Hub>, Path(id): Path<u32>) -> Response {
    match hub.lock().kept().find(|session| session.id == id).map(Session::recording) {
        Some(recording) => recording.into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
