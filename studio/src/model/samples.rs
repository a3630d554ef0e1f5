//! Traces for the tests, from the real engine.

use std::{cell::RefCell, rc::Rc};

use detent_core::{LiveTrace, Memory, Queue, prelude::*};
use detent_trace::studio::{Description, GAME, Monitor, Note, Writer};

use super::{Kind, Session};

states! { pub enum Robot { Idle, Work, Walk, Lift, Done, Both, Arm, Up, Down, Eye, Open, Shut, Menu } }
events! { pub enum Input { Go, Both, Hop, Clash, Later, Menu, Back, Again, Junk } }

impl Fsm for Robot {
    type Data = Plain<bool>;
    type Event = Input;
}

fn is_ready(is_ready: &bool, _: &Ctx<Robot>) -> bool {
    *is_ready
}

fn beep(_: &mut bool, _: &mut Ctx<Robot>) {}

table! {
    pub static ROBOT: Table<Robot> {
        stack 1;
        any { on Back => pop; on Both => Both; }

        Idle {
            hold Later for 300 ms;
            on Go when is_ready => Work;
            on Menu => push Menu;
            on Hop during 100..400 ms => Lift;
            every 500 ms do beep;
            after 50 ms do beep;
        }
        Work {
            initial Walk;
            history deep;
            on Again => Work, reenter;
            on Hop => Idle;
            when is_ready => Walk;
            after 900 ms => choose { when is_ready => Both; else => Idle; };
            done => Idle;
            Walk { after 200 ms => Lift; on Hop => Done; }
            Lift { when is_ready => Done; }
            Done { final; }
        }
        Both {
            parallel;
            on Again => Both, reenter;
            Arm { initial Up; history shallow; Up { on Hop => Down; on Clash => Idle; } Down { after 70 ms => Up; } }
            Eye { initial Open; Open { on Hop => Shut; on Clash => Menu; } Shut { on Go => Open; } }
        }
        Menu { after 2000 ms => Idle; }
    }
}

type Sink = Box<dyn FnMut(&[u8])>;

/// A machine that traces as a chip does.
pub struct Board {
    pub machine: Machine<Robot, Memory<200>, LiveTrace<Sink>, Queue<Input, 8>>,
    pub is_ready: bool,
    pub now_ms: u32,
    bytes: Rc<RefCell<Vec<u8>>>,
}

impl Board {
    pub fn started() -> Self {
        let bytes = Rc::<RefCell<Vec<u8>>>::default();
        let line = Rc::clone(&bytes);
        let sink: Sink = Box::new(move |frame| line.borrow_mut().extend(frame));
        let mut machine = Machine::new(&ROBOT).with_memory_of().with_queue().with_trace(0, sink);
        machine.start(&mut false).unwrap();
        Self { machine, is_ready: false, now_ms: 0, bytes }
    }

    pub fn send(&mut self, event: Input) -> &mut Self {
        self.machine.send(&mut self.is_ready, event);
        self
    }

    pub fn wait(&mut self, ms: u32) -> &mut Self {
        self.now_ms += ms;
        self.machine.update(&mut self.is_ready, ms);
        self
    }

    pub fn do_anything(&mut self, rng: &mut fastrand::Rng) {
        use Input::*;
        let events = [Go, Both, Hop, Hop, Clash, Later, Menu, Back, Again, Junk];
        match rng.u8(..20) {
            0 => {
                _ = self.machine.request(
                    &mut self.is_ready,
                    *rng.choice(<Robot as detent_core::States>::ALL).unwrap(),
                );
            }
            1 => self.machine.restart(&mut self.is_ready),
            2..5 => self.is_ready = !self.is_ready,
            5..12 => _ = self.wait(rng.u32(..300)),
            _ => _ = self.send(rng.choice(events).unwrap()),
        }
    }

    /// What it has sent since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        self.bytes.take()
    }

    /// What a game would tell of it, if it began to watch it now.
    pub fn as_game(&self) -> Vec<u8> {
        let (mut writer, view) = (Writer::of_game("Robots".into()), self.machine.view());
        writer.describe(&Description::new(1, &view, "Robot", &[]));
        let mut monitor = Monitor::new(&mut writer, self.now_ms, (2, 1), 7, "R2");
        monitor.end_frame(&mut writer, self.now_ms, &view, 1000);
        writer.note(GAME, &Note::Frame { time_ms: self.now_ms, number: 1, is_paused: false });
        writer.take()
    }
}

pub fn file(bytes: &[u8]) -> Session {
    let mut session = Session::new(1, Kind::File, "file".into());
    session.read(bytes);
    session.close();
    session
}

/// A frame with a good checksum around any bytes.
pub fn frame(plain: &[u8]) -> Vec<u8> {
    let checksum = crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740).checksum(plain);
    [&[0][..], &cobs::encode_vec(&[plain, &checksum.to_le_bytes()].concat()), &[0]].concat()
}

/// What each frame has before its checksum.
pub fn plain_frames(bytes: &[u8]) -> Vec<Vec<u8>> {
    let frames = bytes.split(|&byte| byte == 0).filter_map(|it| cobs::decode_vec(it).ok());
    frames.filter(|it| it.len() > 2).map(|it| it[..it.len() - 2].to_vec()).collect()
}
