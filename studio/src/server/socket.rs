//! One open page, with its debugger and its editor. It says what it shows, and is sent all of that
//! whenever some of it has changed and it has drawn what it was sent last.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use axum::extract::ws::{Message, WebSocket};
use serde::Serialize;
use tokio::{
    task::block_in_place,
    time::{self, MissedTickBehavior},
};

use super::requests::{Request, turn_to};
use crate::{
    files::{self, Editor, Tab},
    hub::Hub,
    model::{Chart, Session},
    view::{Focus, View},
};

/// The shortest time between two views that the page has not asked for.
const PERIOD: Duration = Duration::from_millis(50);
/// The longest, so that a page can tell how old its view is.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// How often the editor's files are compared with the disk.
const DISK_PERIOD: Duration = Duration::from_millis(300);

/// What a page is sent.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Reply<'a> {
    /// The chart that the next views are of.
    Chart { chart: &'a Chart },
    /// No other is sent until the page says that it has drawn this one.
    View { view: &'a View<'a> },
    /// The answer to the editor's request with this id, or else news for the editor.
    Editor { id: Option<u32>, response: &'a files::Response },
    /// Why a request could not be carried out.
    Refusal { text: String },
}

impl Reply<'_> {
    fn text(&self) -> String {
        serde_json::to_string(self).expect("it has only structs, lists and plain values")
    }
}

/// What all pages share.
#[derive(Clone)]
pub struct Shared {
    pub hub: Hub,
    pub editor: Arc<Mutex<Editor>>,
}

impl Shared {
    pub fn editor(&self) -> MutexGuard<'_, Editor> {
        self.editor.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Page {
    id: u64,
    shared: Shared,
    focus: Focus,
    tab: Tab,
    /// When its editor last looked at the disk. `None` until it has asked for something.
    looked_at: Option<Instant>,
    is_drawing: bool,
    /// What it was last sent: when, the hub's version, the id of the chart, and the view.
    sent_at: Instant,
    version: Option<u64>,
    chart: Option<u32>,
    view: String,
}

impl Drop for Page {
    fn drop(&mut self) {
        self.shared.hub.lock().page_closed(self.id);
    }
}

pub async fn serve(shared: Shared, mut socket: WebSocket) {
    let mut page = Page::new(shared);
    let mut ticks = time::interval(PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let replies = tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => block_in_place(|| page.obey(&text)),
                Some(Ok(_)) => continue,
                Some(Err(_)) | None => return,
            },
            _ = ticks.tick() => block_in_place(|| page.news()),
        };
        for reply in replies {
            if socket.send(Message::text(reply)).await.is_err() {
                return;
            }
        }
    }
}

impl Page {
    fn new(shared: Shared) -> Self {
        shared.hub.lock().page_opened();
        Self {
            id: fastrand::u64(..),
            shared,
            focus: Focus::default(),
            tab: Tab::default(),
            looked_at: None,
            is_drawing: false,
            sent_at: Instant::now(),
            version: None,
            chart: None,
            view: String::new(),
        }
    }

    fn obey(&mut self, text: &str) -> Vec<String> {
        let refuse = |text| vec![Reply::Refusal { text }.text()];
        match serde_json::from_str(text) {
            Err(error) => {
                refuse(format!("Studio did not understand the page ({error}). Reload it."))
            }
            Ok(Request::Drawn) => {
                self.is_drawing = false;
                Vec::new()
            }
            Ok(Request::Focus(focus)) => {
                turn_to(&self.shared.hub, self.id, &self.focus, &focus);
                self.focus = focus;
                self.version = None;
                self.view()
            }
            Ok(Request::Command { source, command }) => {
                command.obey(&self.shared.hub, source).map_or_else(refuse, |()| self.view())
            }
            Ok(Request::Edit { id, focus, action }) => {
                self.tab.focus = focus;
                self.looked_at = Some(Instant::now());
                let response = self.shared.editor().handle(&mut self.tab, action);
                vec![Reply::Editor { id: Some(id), response: &response }.text()]
            }
        }
    }

    fn news(&mut self) -> Vec<String> {
        let mut replies = self.view();
        if self.looked_at.is_some_and(|last| last.elapsed() > DISK_PERIOD) {
            let response = self.shared.editor().news(&mut self.tab);
            replies.extend(response.map(|it| Reply::Editor { id: None, response: &it }.text()));
            self.looked_at = Some(Instant::now());
        }
        replies
    }

    /// The view, after its chart if that is new. Nothing if the page has it, or is still drawing.
    fn view(&mut self) -> Vec<String> {
        let mut replies = Vec::new();
        if self.is_drawing {
            return replies;
        }
        let is_due = self.sent_at.elapsed() >= HEARTBEAT;
        let sessions = self.shared.hub.lock();
        let is_known = self.version.replace(sessions.version) == Some(sessions.version);
        if is_known && !is_due && !sessions.all.iter().any(Session::runs_in_silence) {
            return replies;
        }
        let view = View::new(&sessions, &self.focus);
        if let Some(chart) = view.chart().filter(|chart| self.chart != Some(chart.id)) {
            self.chart = Some(chart.id);
            replies.push(Reply::Chart { chart }.text());
        }
        let text = Reply::View { view: &view }.text();
        if is_due || text != self.view {
            self.sent_at = Instant::now();
            replies.push(text.clone());
            self.view = text;
            self.is_drawing = true;
        }
        replies
    }
}
