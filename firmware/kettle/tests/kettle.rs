//! The table that the build script wrote.

use detent_core::prelude::*;
use kettle::{Input, KETTLE, Kettle, Water};

#[test]
fn it_heats_until_the_water_boils_or_five_minutes_have_passed() {
    for (celsius, dt_ms, state) in
        [(99, 299_999, Kettle::Heating), (100, 1, Kettle::Off), (99, 300_000, Kettle::Dry)]
    {
        let (mut machine, mut water) = (Machine::new(&KETTLE), Water::default());
        machine.start(&mut water).unwrap();
        machine.send(&mut water, Input::Press);
        water.celsius = celsius;
        machine.update(&mut water, dt_ms);
        assert_eq!((machine.current(), water.is_heated), (Some(state), state == Kettle::Heating));
    }
}

#[test]
fn the_claims_of_its_file_are_proved() {
    let chart = detent_chart::check("kettle.fsm.ron", include_bytes!("../kettle.fsm.ron")).unwrap();
    let findings = chart.claims().check();
    assert_eq!((findings.to_string(), findings.proved()), (String::new(), 2));
}
