//! The chip and Bevy, given the same script.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use bevy_app::App;
use bevy_detent::PlainData;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use lamp::{
    Switch,
    script::{self, Trace},
};

fn trace_in_bevy() -> String {
    let mut app = App::new();
    app.add_plugins((TimePlugin, twin::plugin));
    let lamp = app.world_mut().spawn(twin::lamp()).id();

    let (mut trace, mut text) = (Trace::default(), String::new());
    for (dt_ms, down) in script::frames() {
        let dt = Duration::from_millis(dt_ms.into());
        app.insert_resource(TimeUpdateStrategy::ManualDuration(dt));
        app.world_mut().get_mut::<PlainData<Switch>>(lamp).unwrap().0.down = down;
        app.update();
        let (readout, recordings) = twin::inspect(app.world().entity(lamp)).unwrap();
        trace.frame(&mut text, dt_ms, readout, recordings).unwrap();
    }
    text
}

fn trace_in_qemu() -> String {
    let run = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--locked", "--release", "--bin", "trace"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../qemu"))
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "the firmware did not run: see CONTRIBUTING.md for what it needs"
    );
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn the_chip_and_bevy_give_the_same_trace_and_recordings() {
    let (chip, bevy) = (trace_in_qemu(), trace_in_bevy());
    for (line, (chip, bevy)) in (1..).zip(chip.lines().zip(bevy.lines())) {
        assert_eq!(chip, bevy, "line {line} differs: the chip's is on the left");
    }
    assert_eq!(chip.lines().count(), bevy.lines().count());
    for recorded in ["timeout 500 ms", "event Double", "guard !is_down", "no rule for event"] {
        assert!(chip.contains(recorded), "no recorder shows `{recorded}`");
    }
    println!("twin_identical_lines {}", chip.lines().count());
}
