//! One open page. It says what it shows, and is sent all of that whenever some of it changes.

use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use serde::Serialize;
use tokio::time::{self, MissedTickBehavior};

use super::requests::Request;
use crate::{
    hub::Hub,
    model::{Chart, Session},
    view::{Focus, View},
};

/// The shortest time between two views that the page has not asked for.
const PERIOD: Duration = Duration::from_millis(50);

/// What a page is sent. `page/src/protocol.ts` has the same types.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Reply<'a> {
    /// The chart that the next views are of.
    Chart {
        chart: &'a Chart,
    },
    View {
        view: &'a View<'a>,
    },
    /// Why a request could not be carried out.
    Refusal {
        text: String,
    },
}

impl Reply<'_> {
    fn text(&self) -> String {
        serde_json::to_string(self).expect("it has only structs, lists and plain values")
    }
}

struct Page {
    hub: Hub,
    focus: Focus,
    /// What it was last sent: the hub's version then, the id of the chart, and the view.
    version: Option<u64>,
    chart: Option<u32>,
    view: String,
}

impl Drop for Page {
    fn drop(&mut self) {
        self.hub.lock().page_closed();
    }
}

pub async fn serve(hub: Hub, mut socket: WebSocket) {
    hub.lock().page_opened();
    let mut page =
        Page { hub, focus: Focus::default(), version: None, chart: None, view: String::new() };
    let mut ticks = time::interval(PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let mut replies = Vec::new();
        tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => replies.extend(page.obey(&text)),
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return,
            },
            _ = ticks.tick() => {}
        }
        page.add_news(&mut replies);
        for reply in replies {
            if socket.send(Message::text(reply)).await.is_err() {
                return;
            }
        }
    }
}

impl Page {
    /// Gives the refusal, if there is one.
    fn obey(&mut self, text: &str) -> Option<String> {
        self.version = None;
        let request = serde_json::from_str::<Request>(text)
            .map_err(|error| format!("Studio did not understand the page ({error}). Reload it."));
        let refusal = request.and_then(|request| request.obey(&self.hub, &mut self.focus)).err()?;
        Some(Reply::Refusal { text: refusal }.text())
    }

    fn add_news(&mut self, replies: &mut Vec<String>) {
        let sessions = self.hub.lock();
        let is_known = self.version.replace(sessions.version) == Some(sessions.version);
        if is_known && !sessions.all.iter().any(Session::runs_in_silence) {
            return;
        }
        let view = View::new(&sessions, &self.focus);
        if let Some(chart) = view.chart().filter(|chart| self.chart != Some(chart.id)) {
            self.chart = Some(chart.id);
            replies.push(Reply::Chart { chart }.text());
        }
        let text = Reply::View { view: &view }.text();
        if text != self.view {
            replies.push(text.clone());
            self.view = text;
        }
    }
}
