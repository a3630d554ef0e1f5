//! Loading onto the next version of a chart.

use detent_core::{Save, SaveWithEvents};

use super::loaded;
use crate::support::*;

fn after(table: &'static Table<State>, ms: u32) -> Save {
    let (mut machine, mut log) = started(table);
    machine.update(&mut log, ms);
    machine.save()
}

#[test]
fn a_rule_that_has_fired_is_known_by_what_it_does_and_then_by_its_time() {
    table! {
        static OLD: Table<State> { name "pump"; A { after 500 ms do first; } }
        static ALARM: Table<State> { name "pump"; A { after 5000 ms do second; after 500 ms do first; } }
        static AGAIN: Table<State> { name "pump"; A { after 5000 ms do first; after 500 ms do first; } }
        static LATER: Table<State> { name "pump"; A { after 700 ms do first; } }
    }
    for (table, calls) in [(&ALARM, "second A"), (&AGAIN, "first A"), (&LATER, "")] {
        let (mut machine, mut log) = (loaded(table, &after(&OLD, 600)).unwrap(), Log::default());
        machine.update(&mut log, 1);
        assert_eq!(log.take(), "");
        machine.update(&mut log, 5000);
        assert_eq!(log.take(), calls);
    }
}

table! {
    static DAY: Table<State> { name "day"; A { initial A1; after 24_000 ms => C; A1 { hold Go; } } C {} }
}

#[test]
fn was_carries_clocks_and_events_over_and_without_it_the_load_is_refused() {
    table! {
        static SILENT: Table<State> { name "day"; B { initial A1; after 24_000 ms => C; A1 { hold Go; } } C {} }
        static RENAMED: Table<State> { name "day"; B { was "Y", "A"; initial A1; after 24_000 ms => C; A1 { hold Go; } } C {} }
        static MOVED: Table<State> { name "day"; A {} B { initial A1; A1 { hold Go; } } }
        static EVENT: Table<State> { name "day"; event Back was "Retreat"; A { initial A1; A1 { hold Back; } } }
    }
    let (mut machine, mut log) = started(&DAY);
    machine.send(&mut log, Input::Go);
    machine.update(&mut log, 23_000);
    let mut save = machine.save();
    assert_eq!(loaded(&SILENT, &save).unwrap_err().name(), Some("A"));
    assert_eq!(kind(loaded(&MOVED, &save)), ErrorKind::MovedState);
    assert_eq!(loaded(&RENAMED, &save).unwrap().due_in_ms(&mut log), Some(1000));

    save.events_mut()[0].event = "Retreat".into();
    assert_eq!(kind(loaded(&DAY, &save)), ErrorKind::UnknownEvent);
    assert_eq!(loaded(&EVENT, &save).unwrap().held_events().collect::<Vec<_>>(), ["Back"]);
}

#[test]
fn what_is_put_around_or_inside_an_active_state_is_entered_in_the_next_call() {
    table! {
        static OLD: Table<State> { name "nest"; A {} }
        static NEW: Table<State> {
            name "nest";
            B { enter enter; exit exit; initial A; A { enter enter; exit exit; initial X; X { enter enter; exit exit; } } }
        }
    }
    let first = loaded(&NEW, &after(&OLD, 40)).unwrap();
    for mut machine in [loaded(&NEW, &first.save()).unwrap(), first] {
        let mut log = Log::default();
        assert_eq!((&*clocks(&machine), machine.due_in_ms(&mut log)), ("B 40 > A 40", Some(0)));
        machine.stop(&mut log);
        assert_eq!(log.take(), "enter B, enter X, exit X, exit A, exit B");
    }
}

#[test]
fn a_machine_that_lands_on_done_takes_its_rule_once() {
    table! {
        static OLD: Table<State> { name "end"; A { initial X; done do first; X {} } }
        static NEW: Table<State> { name "end"; A { initial X; done do first; X { final; } } }
    }
    let (mut machine, mut log) = (loaded(&NEW, &after(&OLD, 1)).unwrap(), Log::default());
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
    for calls in ["first A", ""] {
        machine.update(&mut log, 1);
        assert_eq!(log.take(), calls);
        machine = loaded(&NEW, &machine.save()).unwrap();
    }
}

#[test]
fn a_migration_can_split_a_state_forget_one_and_move_the_table() {
    table! { static NEW: Table<State> { name "night"; A { initial Y; X {} Y {} } } }
    let mut save = after(&DAY, 700);
    save.set_table_name("night");
    let mut forgetful = save.clone();
    save.set_time_in_ms("A1", save.time_in_ms("A1").unwrap() - 300);
    save.rename_state("A1", "X");
    assert_eq!(clocks(&loaded(&NEW, &save).unwrap()), "A 700 > X 400");

    forgetful.forget_state("A1");
    let mut machine = loaded(&NEW, &forgetful).unwrap();
    machine.update(&mut Log::default(), 0);
    assert_eq!(clocks(&machine), "A 700 > Y 0");
}

states! { enum Shop { Busy, Ready } }
events! {
    #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
    enum Order { Go, Item(u8), Named { what: String } }
}
impl Fsm for Shop {
    type Data = Plain<Vec<Order>>;
    type Event = Order;
}
table! {
    static SHOP: Table<Shop> {
        event Item was "Thing";
        Busy { hold Item, Named; on Go => Ready; }
        Ready { on Item | Named do |got, ctx| got.extend(ctx.event().cloned()); }
    }
}

fn served(save: &Save) -> Result<Vec<Order>, Error> {
    let (mut shop, mut got) = (Machine::new(&SHOP).with_memory().with_queue::<8>(), Vec::new());
    shop.load(save)?;
    shop.send(&mut got, Order::Go);
    Ok(got)
}

#[test]
fn the_data_of_events_is_saved_and_follows_a_rename() {
    let orders = vec![Order::Item(7), Order::Named { what: "a \"b\"\n".into() }];
    let mut shop = Machine::new(&SHOP).with_memory().with_queue::<8>();
    shop.start(&mut Vec::new()).unwrap();
    orders.iter().for_each(|order| _ = shop.send(&mut Vec::new(), order.clone()));
    let json = serde_json::to_string(&shop.save()).unwrap();
    let read = |json: &str| served(&serde_json::from_str(json).unwrap());
    assert_eq!(read(&json), Ok(orders.clone()));
    assert_eq!(read(&json.replace("Item", "Thing")), Ok(orders));
    assert_eq!(kind(read(&json.replace("Item(7)", "Item(7, 8)"))), ErrorKind::UnreadableData);
}

#[test]
fn what_version_2_stored_beside_a_save_is_read() {
    let old: SaveWithEvents<Order> =
        serde_json::from_str(&super::text("save-with-events-v2.json")).unwrap();
    assert_eq!(served(&old.into()), Ok(vec![Order::Item(7)]));
}

#[test]
fn a_named_state_saves_its_fields_or_fails_the_save() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Gun<const IS_SAVED: bool> {
        shots_left: u8,
    }
    impl NamedState<State> for Gun<true> {
        fn update(&mut self, _: &mut Log, _: &mut Ctx<State>) {
            self.shots_left -= 4;
        }
        fn fields() -> Fields<Self> {
            Fields::saved()
        }
    }
    impl NamedState<State> for Gun<false> {
        fn update(&mut self, _: &mut Log, _: &mut Ctx<State>) {}
    }
    let [mut gun, mut fresh, mut silent] = [(); 3].map(|()| NamedMachine::<State>::new("gun"));
    gun.add_as_current("Fire", Gun::<true> { shots_left: 5 }).unwrap();
    fresh.add("Fire", Gun::<true> { shots_left: 5 }).unwrap();
    gun.update(&mut Log::default(), 1);
    fresh.load(&ron::from_str(&ron::to_string(&gun.save()).unwrap()).unwrap()).unwrap();
    assert_eq!(fresh.state::<Gun<true>>("Fire").unwrap().shots_left, 1);

    silent.add("Fire", Gun::<false> { shots_left: 5 }).unwrap();
    assert!(ron::to_string(&silent.save()).unwrap_err().to_string().contains("Fields::transient"));
    assert_eq!(kind(silent.load(&silent.save())), ErrorKind::UnsavedFields);
}
