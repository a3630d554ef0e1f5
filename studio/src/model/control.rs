//! What Studio asks of a game.

use detent_trace::studio::{self, Limits, Order, Search};
use tokio::sync::mpsc::UnboundedSender;

use super::{MachineId, Session, Spot, breakpoints::Breakpoint, history::Entity};
use crate::limits::BREAKPOINTS;

/// The places that one order has room for.
const PLACES: usize = 160;

#[derive(Default)]
pub struct Control {
    /// `None` unless it is a game that is attached.
    pub orders: Option<UnboundedSender<Order>>,
    pub breakpoints: Vec<Breakpoint>,
    pub limits: Limits,
    /// Whether a page is open. If none is, the game must not pause.
    is_unattended: bool,
    /// What the game was last told.
    armed: Vec<studio::Breakpoint>,
    search: Search,
    last_id: u32,
}

impl Control {
    /// What a game that has restarted keeps. Its entities are others.
    pub fn inherited(&self) -> Self {
        let breakpoints =
            self.breakpoints.iter().filter(|it| it.entity.is_none()).cloned().collect();
        Self { breakpoints, limits: self.limits, last_id: self.last_id, ..Self::default() }
    }
}

impl Session {
    pub fn order(&self, order: Order) {
        _ = self.control.orders.as_ref().map(|orders| orders.send(order));
    }

    /// Sends an order that is for one machine, and is made from its table and its entity.
    pub fn order_machine(&self, id: &MachineId, order: impl FnOnce(u32, u64) -> Order) {
        if let Some(table) = self.tables.iter().find(|it| it.chart.type_name == id.type_name) {
            self.order(order(table.source, id.entity.0));
        }
    }

    pub fn search(&mut self, text: &str) {
        let search = Search(text[..text.floor_char_boundary(200)].into());
        if search != self.control.search {
            self.control.search = search.clone();
            self.order(Order::Search(search));
        }
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.control.limits = limits;
        self.order(Order::Limits(limits));
    }

    /// Adds a breakpoint, or removes it if it is there.
    pub fn toggle_breakpoint(
        &mut self,
        chart: u32,
        spot: Spot,
        entity: Option<Entity>,
    ) -> Result<(), String> {
        let chart = self.tables.iter().find(|it| it.chart.id == chart).map(|it| &it.chart);
        let chart = chart.ok_or("That chart is no longer known.")?;
        let Control { breakpoints, last_id, .. } = &mut self.control;
        match breakpoints.iter().position(|it| it.entity == entity && it.spot(chart) == Some(spot))
        {
            Some(place) => _ = breakpoints.remove(place),
            None if breakpoints.len() == BREAKPOINTS => {
                return Err(format!("There can be {BREAKPOINTS} breakpoints. Remove one first."));
            }
            None => {
                *last_id += 1;
                breakpoints.extend(Breakpoint::new(*last_id, chart, spot, entity));
            }
        }
        self.arm();
        Ok(())
    }

    pub fn remove_breakpoint(&mut self, id: u32) {
        self.control.breakpoints.retain(|it| it.id != id);
        self.arm();
    }

    /// Lets the game go on, and keeps it from pausing, for as long as no page is open.
    pub fn set_unattended(&mut self, is_unattended: bool) {
        self.control.is_unattended = is_unattended;
        self.arm();
        if is_unattended && self.is_paused {
            self.order(Order::Resume);
        }
    }

    /// Tells the game where the breakpoints are in its tables, the newest first, if that is news.
    pub(super) fn arm(&mut self) {
        let breakpoints = self.control.breakpoints.iter().filter(|_| !self.control.is_unattended);
        let armed = self.tables.iter().rev().flat_map(|table| {
            breakpoints.clone().flat_map(move |it| {
                let (id, entity) = (it.id, it.entity.map(|entity| entity.0));
                let places = it.places(&table.chart).into_iter();
                places.map(move |place| studio::Breakpoint {
                    id,
                    table: table.source,
                    entity,
                    place,
                })
            })
        });
        let armed: Vec<_> = armed.take(PLACES).collect();
        if armed != self.control.armed {
            self.control.armed = armed.clone();
            self.order(Order::Breakpoints(armed));
        }
    }
}
