//! All the sessions, shared by the threads that read sources and those that serve pages.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::{
    limits::SESSIONS,
    model::{Kind, Session},
};

/// How long a game stays paused with no page open, which allows for reloading the page.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Hub(Arc<Mutex<Sessions>>);

#[derive(Default)]
pub struct Sessions {
    /// Oldest first.
    pub all: Vec<Session>,
    /// It grows whenever a page may have something new to show.
    pub version: u64,
    last_id: u32,
    pages: usize,
    last_page_left: Option<Instant>,
}

impl Hub {
    pub fn lock(&self) -> MutexGuard<'_, Sessions> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes a session. `None` if it has been closed.
    pub fn change<R>(&self, id: u32, change: impl FnOnce(&mut Session) -> R) -> Option<R> {
        let mut sessions = self.lock();
        sessions.version += 1;
        sessions.all.iter_mut().find(|session| session.id == id).map(change)
    }
}

impl Sessions {
    pub fn get(&self, id: u32) -> Option<&Session> {
        self.all.iter().find(|session| session.id == id)
    }

    /// Begins a session, perhaps in place of the oldest that has ended. Gives its id.
    pub fn open(&mut self, kind: Kind, name: String) -> Result<u32, String> {
        if self.all.len() == SESSIONS {
            let ended = self.all.iter().position(|it| !it.is_open && it.kind != Kind::Board);
            let full =
                || format!("Studio has {SESSIONS} sources open, which is its limit: close one");
            self.all.remove(ended.ok_or_else(full)?);
        }
        (self.last_id, self.version) = (self.last_id + 1, self.version + 1);
        self.all.push(Session::new(self.last_id, kind, name));
        Ok(self.last_id)
    }

    pub fn remove(&mut self, id: u32) {
        self.all.retain(|session| session.id != id);
        self.version += 1;
    }

    /// Gives a game the breakpoints of its last run, and drops the runs before that one.
    pub fn succeed(&mut self, id: u32) {
        let Some(name) = self.get(id).map(|session| session.name.clone()) else { return };
        let is_earlier = |it: &Session| it.kind == Kind::Game && !it.is_open && it.name == name;
        let Some(last) = self.all.iter().rfind(|it| is_earlier(it)) else { return };
        let (last, mut control) = (last.id, last.control.inherited());
        self.all.retain(|it| !is_earlier(it) || it.id == last);
        if let Some(session) = self.all.iter_mut().find(|session| session.id == id) {
            control.orders = session.control.orders.take();
            session.control = control;
            session.set_limits(session.control.limits);
            session.set_unattended(false);
        }
    }

    pub fn page_opened(&mut self) {
        self.pages += 1;
    }

    pub fn page_closed(&mut self) {
        (self.pages, self.last_page_left) = (self.pages - 1, Some(Instant::now()));
    }

    /// Whether nobody could tell a game to go on.
    pub fn is_unattended(&self) -> bool {
        self.pages == 0 && self.last_page_left.is_none_or(|left| left.elapsed() > GRACE)
    }
}
