//! The lamp on an ESP32-C3: a button from GPIO9 to ground, which is the BOOT button of most boards,
//! and an LED on GPIO8.
//!
//! This program is linked in CI. It has not been run on a board.

#![no_std]
#![no_main]

use detent_core::TickClock;
use esp_backtrace as _;
use esp_hal::{
    gpio::{Event, Input, InputConfig, Level, Output, OutputConfig, Pull},
    rtc_cntl::sleep::{LowPower, RtcSleepConfig},
    time::{Duration, Instant},
};
use esp_println::println;
use lamp::{Lamp, Readout};

esp_bootloader_esp_idf::esp_app_desc!();

#[esp_hal::main]
fn main() -> ! {
    let peripherals = esp_hal::init(esp_hal::Config::default());
    let mut button = Input::new(peripherals.GPIO9, InputConfig::default().with_pull(Pull::Up));
    let mut led = Output::new(peripherals.GPIO8, Level::Low, OutputConfig::default());
    let mut power = LowPower::new(peripherals.LPWR);

    let mut clock = TickClock::<1_000_000>::new(micros(Instant::now()));
    let mut lamp = Lamp::start().expect("each machine has what its table needs");
    let mut logged = Readout::default();
    loop {
        let (now, down) = (Instant::now(), button.is_low());
        lamp.step(clock.dt_ms(micros(now)), down);

        let readout = lamp.readout();
        led.set_level(readout.lit.into());
        if readout != logged {
            logged = readout;
            println!("{:>7} ms  {readout}", now.duration_since_epoch().as_millis());
        }

        let sleep_micros = clock.sleep_ticks(lamp.due_in_ms());
        sleep(&mut power, now + Duration::from_micros(sleep_micros.into()), &mut button, down);
    }
}

/// The low 32 bits of the system timer.
fn micros(now: Instant) -> u32 {
    now.duration_since_epoch().as_micros() as u32
}

/// Returns at `deadline`, or as soon as the button is no longer as `down` says.
fn sleep(power: &mut LowPower, deadline: Instant, button: &mut Input, down: bool) {
    if cfg!(feature = "stay-awake") {
        while Instant::now() < deadline && button.is_low() == down {}
        return;
    }
    // A pin that listens wakes the chip. It listens for a level and not an edge, so that a move
    // since it was read ends the sleep at once. With interrupts off, no handler is needed.
    critical_section::with(|_| {
        button.listen(if down { Event::HighLevel } else { Event::LowLevel });
        power.set_wakeup_deadline(deadline);
        power.sleep_light(RtcSleepConfig::default());
        button.unlisten();
        button.clear_interrupt();
    });
}
