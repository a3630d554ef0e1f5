//! What Studio asks of a game.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use detent_trace::studio::{self, Limits, Order, Search};
use tokio::sync::mpsc::UnboundedSender;

use super::{
    MachineId, Session, Spot,
    breakpoints::{Breakpoint, Owner},
    history::Entity,
};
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
    /// Whether the game waits for the breakpoints of a new table.
    pub(super) is_awaited: bool,
    /// By page.
    searches: BTreeMap<u64, Vec<Search>>,
    /// What the game was last told.
    armed: Vec<studio::Breakpoint>,
    has_told_of_any: Option<bool>,
    search_lines: String,
}

impl Control {
    /// What a game that has restarted keeps. Its entities are others, and are found by name.
    pub fn inherited(&self) -> (Vec<Breakpoint>, Limits) {
        let mut breakpoints = self.breakpoints.clone();
        breakpoints.iter_mut().flat_map(|it| &mut it.owner).for_each(|owner| owner.entity = None);
        (breakpoints, self.limits)
    }
}

impl Session {
    /// Goes on with what an earlier run had.
    pub fn inherit(&mut self, (breakpoints, limits): (Vec<Breakpoint>, Limits)) {
        self.control.breakpoints = breakpoints;
        self.set_limits(limits);
        self.find_owners();
    }

    pub fn order(&self, order: Order) {
        _ = self.control.orders.as_ref().map(|orders| orders.send(order));
    }

    /// Sends an order that is for one machine, and is made from its table and its entity.
    pub fn order_machine(&self, id: &MachineId, order: impl FnOnce(u32, u64) -> Order) {
        if let Some(table) = self.tables.iter().find(|it| it.chart.type_name == id.type_name) {
            self.order(order(table.source, id.entity.0));
        }
    }

    /// Says what one page looks for.
    pub fn search(&mut self, page: u64, searches: Vec<Search>) {
        match searches.is_empty() {
            true => self.control.searches.remove(&page),
            false => self.control.searches.insert(page, searches),
        };
        self.send_searches();
    }

    /// Those of all pages, and for the entities of breakpoints, if that is news.
    fn send_searches(&mut self) {
        let Control { searches, breakpoints, .. } = &self.control;
        let owners = breakpoints.iter().flat_map(|it| &it.owner).filter(|it| it.entity.is_none());
        let all =
            searches.values().flatten().cloned().chain(owners.map(|it| Search::new(&it.name)));
        let mut seen = BTreeSet::new();
        let all = [Search::default()].into_iter().chain(all).filter(|it| seen.insert(it.clone()));
        let lines = all.take(Search::MOST).map(|it| it.text()).collect::<Vec<_>>().join("\n");
        if lines != self.control.search_lines {
            self.control.search_lines = lines.clone();
            self.order(Order::Search(lines));
        }
    }

    /// Lets a game go on that waits for its breakpoints.
    pub fn answer(&mut self) {
        if mem::take(&mut self.control.is_awaited) {
            self.order(Order::Ready);
        }
    }

    /// Looks for the entities that the breakpoints of an earlier run were for.
    pub(super) fn find_owners(&mut self) {
        let mut breakpoints = mem::take(&mut self.control.breakpoints);
        let mut has_found = false;
        for Breakpoint { type_name, owner, .. } in &mut breakpoints {
            if let Some(Owner { entity: entity @ None, name }) = owner {
                *entity = self.named(type_name, name);
                has_found |= entity.is_some();
            }
        }
        self.control.breakpoints = breakpoints;
        if has_found {
            self.arm();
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
        let owner = entity.map(|entity| {
            let history =
                self.machines.get(&MachineId { type_name: chart.type_name.clone(), entity });
            Owner {
                entity: Some(entity),
                name: history.map(|it| it.name.clone()).unwrap_or_default(),
            }
        });
        let Control { breakpoints, .. } = &mut self.control;
        match breakpoints
            .iter()
            .position(|it| it.entity() == Some(entity) && it.spot(chart) == Some(spot))
        {
            Some(place) => _ = breakpoints.remove(place),
            None if breakpoints.len() == BREAKPOINTS => {
                return Err(format!("There can be {BREAKPOINTS} breakpoints. Remove one first."));
            }
            None => {
                breakpoints.extend(Breakpoint::new(fastrand::u32(..), chart, spot, owner));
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
        self.send_searches();
        let has_any = !self.control.breakpoints.is_empty();
        if self.control.has_told_of_any.replace(has_any) != Some(has_any) {
            self.order(Order::WaitForBreakpoints(has_any));
        }
        let breakpoints = self.control.breakpoints.iter().filter(|_| !self.control.is_unattended);
        let breakpoints = breakpoints.filter_map(|it| Some((it, it.entity()?)));
        let armed = self.tables.iter().rev().flat_map(|table| {
            breakpoints.clone().flat_map(move |(it, entity)| {
                let (id, entity) = (it.id, entity.map(|entity| entity.0));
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
