//! The end of each frame: Studio's orders, the report, and whether to pause.

use std::{mem, time::Duration};

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use detent_trace::studio::{GAME, Note, Order, Search, Writer};

use super::{
    entities::shortened,
    link::{Connection, Link},
    machines::{MachineType, Report},
    pause::Pause,
};

/// How often the machines are counted, in real time: large crowds less often.
const CENSUS: Duration = Duration::from_millis(250);
const CENSUS_FOR_EACH: Duration = Duration::from_micros(5);
/// How often Studio is sent what has been written.
const SEND: Duration = Duration::from_millis(30);

#[derive(Resource)]
pub(super) struct Session {
    link: Link,
    name: String,
    attached: Option<Attached>,
    report: Report,
    /// The frames that were not held.
    frames: u64,
}

/// In JSON, one for each machine type that has chart files.
#[derive(Resource, Default)]
pub(super) struct Manifests(pub(super) Vec<String>);

impl Manifests {
    /// The bytes that one frame has room for.
    const PIECE: usize = 2048;

    fn write(&self, writer: &mut Writer) {
        for mut rest in self.0.iter().map(String::as_str) {
            while !rest.is_empty() {
                let piece;
                (piece, rest) = rest.split_at(rest.floor_char_boundary(Self::PIECE));
                writer
                    .note(GAME, &Note::Manifest { piece: piece.into(), is_last: rest.is_empty() });
            }
        }
    }
}

struct Attached {
    connection: Connection,
    is_paused: bool,
    /// Whether Studio has breakpoints, which it can place only in a table that it has been told of.
    has_breakpoints: bool,
    /// Those that came while the game waited for that.
    later_orders: Vec<Order>,
    /// In real time, when the next census and the next sending are due.
    census_due: Duration,
    send_due: Duration,
}

impl Attached {
    /// Has Studio place its breakpoints, so that they are met by a table's first transitions too.
    fn wait_for_breakpoints(&mut self, report: &mut Report) {
        report.writer.note(GAME, &Note::Waiting);
        self.connection.send(report.writer.take());
        for order in self.connection.orders_until_ready() {
            match order {
                Order::Breakpoints(all) => report.breakpoints = all,
                order => self.later_orders.push(order),
            }
        }
    }
}

impl Session {
    pub(super) fn new(link: Link, name: &str) -> Self {
        Self {
            link,
            name: shortened(name).into(),
            attached: None,
            report: Report::default(),
            frames: 0,
        }
    }

    pub(super) fn end_frame(&mut self, world: &mut World, types: &mut [Box<dyn MachineType>]) {
        let was_held = world.resource::<Pause>().is_holding();
        let time = world.get_resource::<Time>().map_or(Duration::ZERO, Time::elapsed);
        let real = world.get_resource::<Time<Real>>().map_or(time, Time::elapsed);
        self.frames += u64::from(!was_held);
        self.report.time_ms = time.as_millis() as u32;

        let orders = self.take_orders(world, types);
        let Self { attached: Some(attached), report, frames, .. } = self else {
            return types.iter_mut().for_each(|it| it.count(world, &mut self.report));
        };
        report.writer.is_full = attached.connection.is_full();
        let mut steps = false;
        for order in &orders {
            match order {
                Order::Pause => attached.is_paused = true,
                Order::Step => (attached.is_paused, steps) = (true, true),
                Order::Resume => attached.is_paused = false,
                Order::Search(lines) => {
                    report.searches =
                        lines.split('\n').take(Search::MOST).map(Search::new).collect();
                }
                Order::WaitForBreakpoints(has_any) => attached.has_breakpoints = *has_any,
                Order::Limits(limits) => report.limits = *limits,
                Order::Breakpoints(all) => report.breakpoints.clone_from(all),
                _ => types.iter_mut().for_each(|it| it.obey(world, report, order)),
            }
        }

        types.iter_mut().for_each(|it| it.count(world, report));
        if mem::take(&mut report.has_new_table) && attached.has_breakpoints {
            attached.wait_for_breakpoints(report);
        }
        if !report.breakpoints.is_empty() {
            types.iter_mut().for_each(|it| it.find_hit(world, report));
        }
        if mem::take(&mut report.has_hit) {
            (attached.is_paused, steps) = (true, false);
        }
        // While the game is held, only an order or a step can change the counts.
        let is_news = !orders.is_empty() || attached.is_paused != was_held;
        let is_due = is_news || (!was_held && real >= attached.census_due);
        if is_due && !report.writer.is_full {
            let machines: u32 = types.iter_mut().map(|it| it.take_census(world, report)).sum();
            attached.census_due = real + CENSUS.max(CENSUS_FOR_EACH * machines);
        }
        types.iter_mut().for_each(|it| it.follow(world, report));

        // A file gets every frame, since any may be the last.
        if is_news || real >= attached.send_due || attached.connection.is_file() {
            let (time_ms, is_paused) = (report.time_ms, attached.is_paused);
            report.writer.offer(
                GAME,
                time_ms,
                &Note::Frame { time_ms, number: *frames, is_paused },
            );
            attached.connection.send(report.writer.take());
            attached.send_due = real + SEND;
        }
        Pause::set(world, attached.is_paused && !steps);
    }

    /// Sees to a connection that has begun or ended.
    fn take_orders(&mut self, world: &mut World, types: &mut [Box<dyn MachineType>]) -> Vec<Order> {
        if self.attached.is_none()
            && let Some(connection) = self.link.take()
        {
            self.report.begin(Writer::of_game(self.name.clone()));
            if let Some(manifests) = world.get_resource::<Manifests>()
                && !connection.is_file()
            {
                manifests.write(&mut self.report.writer);
            }
            // Nobody searches a file.
            self.report.searches.extend((!connection.is_file()).then(Search::default));
            self.attached = Some(Attached {
                connection,
                is_paused: false,
                has_breakpoints: false,
                later_orders: Vec::new(),
                census_due: Duration::ZERO,
                send_due: Duration::ZERO,
            });
            types.iter_mut().for_each(|it| it.attach());
        }
        let Some(attached) = &mut self.attached else { return Vec::new() };
        let earlier = mem::take(&mut attached.later_orders);
        attached.connection.take_orders().map(|new| [earlier, new].concat()).unwrap_or_else(|| {
            self.attached = None;
            self.report.end();
            types.iter_mut().for_each(|it| it.detach(world));
            Pause::set(world, false);
            Vec::new()
        })
    }
}
