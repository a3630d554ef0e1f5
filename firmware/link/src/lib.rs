//! A connection manager. It connects with a timeout, backs off with jitter, and holds requests
//! until the radio has sent them.
//!
//! The table decides, and [`radio_work`] waits for the radio. Neither knows a chip or an executor.
//!
//! No request is lost if its sender waits: give requests an inbox of their own, and [`Input::Lost`]
//! another. While the queue is full, the next request stays in its inbox, and the news still gets by.

#![no_std]

pub mod script;

use detent_core::{
    Borrowed, Owner,
    prelude::*,
    run::{Work, work},
};
use embedded_hal::digital::OutputPin;

/// How long an attempt to connect may take.
pub const CONNECT_MS: u32 = 5_000;
/// How long a packet may take.
pub const SEND_MS: u32 = 2_000;
/// The longest wait after a first failure. It doubles with each.
pub const FIRST_BACK_OFF_MS: u32 = 1_000;
/// Where that ends.
pub const LONGEST_BACK_OFF_MS: u32 = 60_000;
/// How many requests the machine holds, besides the one that is being sent. More wait in their inbox.
pub const HELD: usize = 4;

/// What is sent.
pub type Packet = [u8; 4];

/// A radio. Either future may be dropped at any `await`, when its time is up.
pub trait Radio {
    /// Why it failed.
    type Error;

    /// Joins the network.
    fn connect(&mut self) -> impl Future<Output = Result<(), Self::Error>>;

    /// Ends once the packet has been acknowledged.
    fn send(&mut self, packet: Packet) -> impl Future<Output = Result<(), Self::Error>>;
}

/// A light. Unlike `OutputPin` it has no error type, so one `dyn Light` stands for every pin.
pub trait Light {
    /// Turns it on or off.
    fn set(&mut self, on: bool);
}

impl<P: OutputPin> Light for P {
    fn set(&mut self, on: bool) {
        // The link works without its light.
        _ = self.set_state(on.into());
    }
}

/// What [`Link`] works on.
pub struct Session<'d> {
    light: &'d mut dyn Light,
    /// Taken from the held requests, and not yet acknowledged.
    unsent: Option<Packet>,
    /// The longest that the next back-off may be.
    ceiling_ms: u32,
    back_off_ms: u32,
}

impl<'d> Session<'d> {
    /// `light` is on while the link is up.
    pub fn new(light: &'d mut dyn Light) -> Self {
        Self { light, unsent: None, ceiling_ms: FIRST_BACK_OFF_MS, back_off_ms: 0 }
    }

    /// The packet that is being sent. Keep it beside a checkpoint, which has only those that are held.
    pub fn unsent(&self) -> Option<Packet> {
        self.unsent
    }

    /// It with that packet, after a checkpoint has been loaded.
    #[must_use]
    pub fn with_unsent(self, unsent: Option<Packet>) -> Self {
        Self { unsent, ..self }
    }
}

events! {
    /// What the application and the radio tell the link.
    ///
    /// With serde, a checkpoint keeps the requests that are held.
    #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
    pub enum Input {
        /// Send this, now or once the link is up.
        Request(Packet),
        /// The radio has lost the network.
        Lost,
        /// The radio has done what it was asked.
        Done,
        /// It could not.
        Failed,
    }
}

states! {
    /// The connection manager.
    pub enum Link {
        /// The radio is joining the network.
        Connecting,
        /// Waiting before the next attempt.
        BackingOff,
        /// The link is up.
        Online,
        /// There is nothing to send.
        Idle,
        /// The radio is sending a packet.
        Sending,
    }
}

impl Fsm for Link {
    type Data = Borrowed<Self>;
    type Event = Input;
    const EVENTS_WAITING: usize = 0;
}

impl Owner for Link {
    type Data<'d> = Session<'d>;
}

table! {
    /// The table of [`Link`].
    pub static LINK: Table<Link> {
        queue HELD;
        seed;
        any { hold Request; }

        Connecting {
            on Done => Online;
            on Failed => BackingOff;
            after CONNECT_MS ms => BackingOff;
        }
        BackingOff {
            enter draw_back_off;
            after back_off_ms => Connecting;
        }
        Online {
            initial choose { when has_unsent => Sending; else => Idle; }
            enter |session, _| session.light.set(true);
            exit |session, _| session.light.set(false);
            on Lost | Failed => BackingOff;

            Idle {
                enter |session, _| session.ceiling_ms = FIRST_BACK_OFF_MS;
                on Request do keep_packet => Sending;
            }
            Sending {
                on Done do forget_packet => Idle;
                after SEND_MS ms => BackingOff;
            }
        }
    }
}

/// Between half of the ceiling and all of it, so that devices which failed together spread out.
fn draw_back_off(session: &mut Session, ctx: &mut Ctx<Link>) {
    session.back_off_ms = ctx.random(session.ceiling_ms / 2..session.ceiling_ms);
    session.ceiling_ms = (2 * session.ceiling_ms).min(LONGEST_BACK_OFF_MS);
}

fn back_off_ms(session: &Session, _: &Ctx<Link>) -> u32 {
    session.back_off_ms
}

fn has_unsent(session: &Session, _: &Ctx<Link>) -> bool {
    session.unsent.is_some()
}

fn keep_packet(session: &mut Session, ctx: &mut Ctx<Link>) {
    if let Some(&Input::Request(packet)) = ctx.event() {
        session.unsent = Some(packet);
    }
}

fn forget_packet(session: &mut Session, _: &mut Ctx<Link>) {
    session.unsent = None;
}

/// The link's machine, with a recorder or a trace `R`.
pub type LinkMachine<R = ()> = machine!(type Link, LINK, R);

/// A machine that is ready to run. Devices need different seeds, or they retry in step.
pub fn link_machine(seed: u64) -> LinkMachine {
    machine!(LINK).with_seed(seed)
}

/// What the radio does in each state.
pub fn radio_work<'d>(radio: &mut impl Radio) -> impl Work<Link, Session<'d>> {
    work(&[Link::Connecting, Link::Sending], async move |state, session| {
        let result = match state {
            Link::Connecting => radio.connect().await,
            _ => radio.send(session.with(|session: &mut Session| session.unsent)?).await,
        };
        Some(if result.is_ok() { Input::Done } else { Input::Failed })
    })
}
