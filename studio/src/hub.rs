//! All the sessions, shared by the threads that read sources and those that serve pages.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use detent_trace::studio::Search;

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
    pub evicted: Option<Evicted>,
    /// It grows whenever a page may have something new to show.
    pub version: u64,
    last_id: u32,
    pages: usize,
    last_page_left: Option<Instant>,
}

/// The last past run to have made room for a new one. It can still be saved.
pub struct Evicted {
    pub session: Session,
    /// How many went before it, since the user last dismissed the notice.
    pub earlier: u32,
}

/// There is no room for another session of this kind.
#[derive(Debug)]
pub struct Full(Kind);

impl fmt::Display for Full {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.0 == Kind::Simulation { "simulations" } else { "sources" };
        write!(f, "Studio has {SESSIONS} {what} open, which is its limit: close one")
    }
}

impl Hub {
    pub fn lock(&self) -> MutexGuard<'_, Sessions> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes a session. `None` if it has been closed.
    pub fn change<R>(&self, id: u32, change: impl FnOnce(&mut Session) -> R) -> Option<R> {
        let mut sessions = self.lock();
        sessions.version += 1;
        sessions.get_mut(id).map(change)
    }
}

impl Sessions {
    pub fn get(&self, id: u32) -> Option<&Session> {
        self.all.iter().find(|session| session.id == id)
    }

    fn get_mut(&mut self, id: u32) -> Option<&mut Session> {
        self.all.iter_mut().find(|session| session.id == id)
    }

    /// Whether there is no room for one of this kind. Simulations have room of their own.
    pub fn is_full(&self, kind: Kind) -> bool {
        let is_counted =
            |it: &&Session| (it.kind == Kind::Simulation) == (kind == Kind::Simulation);
        self.all.iter().filter(is_counted).count() >= SESSIONS
    }

    /// The past run whose place the next game would take.
    pub fn next_evicted(&self) -> Option<&Session> {
        self.all
            .iter()
            .find(|it| it.kind == Kind::Game && !it.is_open)
            .filter(|it| self.is_full(it.kind))
    }

    /// Begins a session, and gives its id. Only a game, which nobody could ask, takes another's place.
    pub fn open(&mut self, kind: Kind, name: String) -> Result<u32, Full> {
        if let Some(id) = self.next_evicted().filter(|_| kind == Kind::Game).map(|old| old.id) {
            let earlier = self.evicted.take().map_or(0, |last| last.earlier + 1);
            let session = self.all.extract_if(.., |it| it.id == id).next();
            self.evicted = session.map(|session| Evicted { session, earlier });
        }
        if self.is_full(kind) {
            return Err(Full(kind));
        }
        self.last_id += 1;
        self.version += 1;
        let mut session = Session::new(self.last_id, kind, name);
        session.number = self.namesake(&session).map_or(1, |last| last.number + 1);
        self.all.push(session);
        Ok(self.last_id)
    }

    pub fn remove(&mut self, id: u32) {
        self.all.retain(|session| session.id != id);
        self.evicted.take_if(|evicted| evicted.session.id == id);
        self.version += 1;
    }

    /// Those that can be saved, oldest first.
    pub fn kept(&self) -> impl DoubleEndedIterator<Item = &Session> {
        self.evicted.iter().map(|evicted| &evicted.session).chain(&self.all)
    }

    /// The newest other session of the same kind and name.
    fn namesake(&self, own: &Session) -> Option<&Session> {
        self.kept().rfind(|it| it.id != own.id && it.kind == own.kind && it.name == own.name)
    }

    /// Its name, and what tells it from others of that name.
    pub fn label(&self, session: &Session) -> String {
        let Session { name, number, .. } = session;
        match session.kind {
            _ if *number == 1 && self.namesake(session).is_none() => name.clone(),
            Kind::Game => format!("{name}, run {number}"),
            _ => format!("{name} ({number})"),
        }
    }

    /// Gives a game that has told its name the breakpoints of its last run, ended or not.
    pub fn succeed(&mut self, id: u32) {
        let last = self.get(id).and_then(|session| self.namesake(session));
        let last = last.map(|last| (last.number, last.control.inherited()));
        let is_unattended = self.is_unattended();
        let Some(session) = self.get_mut(id) else { return };
        session.number = last.as_ref().map_or(1, |(number, _)| number + 1);
        if let Some((_, inherited)) = last {
            session.inherit(inherited);
        }
        session.set_unattended(is_unattended);
    }

    pub fn page_opened(&mut self) {
        self.pages += 1;
    }

    /// Has one source search for a page, and no other.
    pub fn search(&mut self, page: u64, source: Option<u32>, searches: &[Search]) {
        for session in &mut self.all {
            session.search(
                page,
                if source == Some(session.id) { searches.into() } else { Vec::new() },
            );
        }
    }

    pub fn has_breakpoints(&self) -> bool {
        self.all.iter().any(|it| it.kind == Kind::Game && !it.control.breakpoints.is_empty())
    }

    pub fn page_closed(&mut self, page: u64) {
        self.search(page, None, &[]);
        self.pages -= 1;
        self.last_page_left = Some(Instant::now());
    }

    /// Whether nobody could tell a game to go on.
    pub fn is_unattended(&self) -> bool {
        self.pages == 0 && self.last_page_left.is_none_or(|left| left.elapsed() > GRACE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(hub: &Hub) -> u32 {
        let id = hub.lock().open(Kind::Game, String::new()).unwrap();
        hub.change(id, |session| {
            session.read(&detent_trace::studio::Writer::of_game("Castle".into()).take())
        });
        hub.lock().succeed(id);
        hub.change(id, Session::close);
        id
    }

    #[test]
    fn a_past_run_goes_only_for_a_game_at_the_limit_and_can_still_be_saved() {
        let hub = Hub::default();
        let ids: Vec<_> = (0..SESSIONS).map(|_| run(&hub)).collect();
        let recording = hub.lock().get(ids[0]).unwrap().recording();
        assert_eq!(hub.lock().next_evicted().map(|it| it.id), Some(ids[0]));
        assert!(hub.lock().open(Kind::File, "empty".into()).is_err());
        hub.lock().open(Kind::Simulation, "door".into()).unwrap();
        assert!(ids.iter().all(|&id| hub.lock().get(id).is_some()));

        run(&hub);
        let sessions = hub.lock();
        let evicted = &sessions.evicted.as_ref().unwrap().session;
        assert_eq!((evicted.id, &*sessions.label(evicted)), (ids[0], "Castle, run 1"));
        assert!(!recording.is_empty() && evicted.recording() == recording);
        assert!(ids[1..].iter().all(|&id| sessions.get(id).is_some()));
    }
}
