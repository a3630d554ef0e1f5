use std::{
    collections::BTreeMap,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::Duration,
};

use bevy_app::App;
use bevy_detent::StudioPlugin;
use detent_trace::studio::{
    Census, Counted, List, Listed, Note, Order, Piece, Source, Splitter, Writer,
};

use crate::studio::game::game;

/// What a game has sent.
#[derive(Default)]
pub struct Heard {
    splitter: Splitter,
    sources: BTreeMap<u32, Source>,
    pub bytes: Vec<u8>,
    pub notes: Vec<(u32, Note)>,
    pub lost: u32,
}

#[derive(Default)]
pub struct Crowd {
    pub census: Census,
    pub counts: BTreeMap<Counted, Vec<(u16, u64)>>,
    pub listed: Vec<(List, Listed)>,
}

impl Heard {
    pub fn read(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.splitter.read(bytes, &mut |piece| {
            let Piece::Frame(frame) = piece else {
                panic!("the game sent something that is no frame")
            };
            self.lost += self.sources.entry(frame.source()).or_default().follow(&frame).lost;
            self.notes.extend(frame.note().map(|note| (frame.source(), note)));
        });
    }

    /// The source of the first table.
    pub fn table(&self) -> u32 {
        self.notes.iter().find(|it| matches!(it.1, Note::Table { .. })).unwrap().0
    }

    /// The last whole census of the first table.
    pub fn crowd(&self) -> Crowd {
        let (mut last, mut next, mut table) = (Crowd::default(), Crowd::default(), None);
        for (source, note) in &self.notes {
            match note.clone() {
                Note::Table { .. } => table = table.or(Some(source)),
                _ if table != Some(source) => {}
                Note::Counts(of, counts) => next.counts.entry(of).or_default().extend(counts),
                Note::Listed(list, listed) => next.listed.push((list, listed)),
                Note::Census(census) => last = Crowd { census, ..std::mem::take(&mut next) },
                _ => {}
            }
        }
        last
    }

    pub fn is_paused(&self) -> bool {
        let mut notes = self.notes.iter().rev();
        let frame = notes.find(|it| matches!(it.1, Note::Frame { .. }));
        matches!(frame, Some((_, Note::Frame { is_paused: true, .. })))
    }
}

/// A game, and the other end of its link.
pub struct Attached {
    pub app: App,
    pub listener: TcpListener,
    pub socket: TcpStream,
    pub heard: Heard,
    writer: Writer,
}

/// Takes the game's next connection.
fn answer(listener: &TcpListener) -> TcpStream {
    let (mut socket, mut writer) = (listener.accept().unwrap().0, Writer::default());
    writer.order(&Order::Ping);
    socket.write_all(&writer.take()).unwrap();
    socket
}

impl Attached {
    pub fn new(set_up: impl FnOnce(&mut App)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (mut app, socket) = thread::scope(|scope| {
            let answering = scope.spawn(|| answer(&listener));
            (game(Some(StudioPlugin::default().with_port(port))), answering.join().unwrap())
        });
        set_up(&mut app);
        Self::on(app, listener, socket)
    }

    pub fn accept(app: App, listener: TcpListener) -> Self {
        let socket = answer(&listener);
        Self::on(app, listener, socket)
    }

    fn on(app: App, listener: TcpListener, socket: TcpStream) -> Self {
        socket.set_nonblocking(true).unwrap();
        let mut this =
            Self { app, listener, socket, heard: Heard::default(), writer: Writer::default() };
        this.until(|this| this.heard.crowd().census.machines > 0);
        this
    }

    pub fn order(&mut self, order: Order) {
        self.writer.order(&order);
        self.socket.write_all(&self.writer.take()).unwrap();
    }

    /// Runs frames until `is_done`.
    pub fn until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        for _ in 0..20_000 {
            self.order(Order::Ping);
            self.app.update();
            thread::sleep(Duration::from_millis(1));
            let mut bytes = [0; 1 << 16];
            while let Ok(len @ 1..) = self.socket.read(&mut bytes) {
                self.heard.read(&bytes[..len]);
            }
            if is_done(self) {
                return;
            }
        }
        panic!("it never happened");
    }
}
