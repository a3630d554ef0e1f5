//! The editor's route, and the clock of its simulation.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use axum::{
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    routing::{MethodRouter, post},
};

use crate::files::Editor;

const TICK: Duration = Duration::from_millis(20);

#[derive(Clone)]
struct Shared(Arc<Mutex<Editor>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Editor> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn route<S: Clone + Send + Sync + 'static>(editor: Editor) -> MethodRouter<S> {
    let shared = Shared(Arc::new(Mutex::new(editor)));
    let ticked = shared.clone();
    thread::spawn(move || {
        loop {
            thread::sleep(TICK);
            ticked.lock().tick();
        }
    });
    post(answer).layer(DefaultBodyLimit::max(super::REQUEST_BYTES)).with_state(shared)
}

async fn answer(State(editor): State<Shared>, body: Bytes) -> Result<String, (StatusCode, String)> {
    let refuse = |error: serde_json::Error| (StatusCode::BAD_REQUEST, error.to_string());
    let request = serde_json::from_slice(&body).map_err(refuse)?;
    tokio::task::block_in_place(|| serde_json::to_string(&editor.lock().handle(request)))
        .map_err(refuse)
}
