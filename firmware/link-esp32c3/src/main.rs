//! The connection manager on an ESP32-C3, with Embassy.
//!
//! A press of the BOOT button (GPIO9) is a request, and GPIO8 is high while the link is up. The
//! modem is on GPIO4 (TX) and GPIO5 (RX), and the live trace goes out by the chip's USB port, on
//! which a reader can ask for a description.
//!
//! This program is linked in CI. It has not been run on a board.

#![no_std]
#![no_main]

mod modem;

use detent_core::{
    TRACE_REQUEST,
    run::{EmbassyClock, SharedMachine},
};
use embassy_executor::Spawner;
use embassy_futures::join::join;
use embassy_sync::{blocking_mutex::raw::CriticalSectionRawMutex, channel::Channel, pipe::Pipe};
use embedded_io_async::{Read, Write};
use esp_backtrace as _;
use esp_hal::{
    Async,
    gpio::{self, InputConfig, Level, Output, OutputConfig, Pull},
    rng::Rng,
    time::Instant,
    timer::timg::TimerGroup,
    uart::{self, Uart},
    usb::usb_serial_jtag::{UsbSerialJtag, UsbSerialJtagTx},
};
use link::{Input, Session};

use modem::Modem;

esp_bootloader_esp_idf::esp_app_desc!();

static REQUESTS: Channel<CriticalSectionRawMutex, Input, 4> = Channel::new();
static TRACE: Pipe<CriticalSectionRawMutex, 1024> = Pipe::new();

#[esp_rtos::main]
async fn main(spawner: Spawner) {
    let peripherals = esp_hal::init(esp_hal::Config::default());
    esp_rtos::start(TimerGroup::new(peripherals.TIMG0).timer0, peripherals.FROM_CPU_INTR0);

    let (mut from_reader, to_reader) =
        UsbSerialJtag::new(peripherals.USB_DEVICE).into_async().split();
    spawner.spawn(send_trace(to_reader).expect("it is spawned once"));

    let button = gpio::Input::new(peripherals.GPIO9, InputConfig::default().with_pull(Pull::Up));
    spawner.spawn(request_on_press(button).expect("it is spawned once"));

    let uart = Uart::new(peripherals.UART1, uart::Config::default()).expect("the default is valid");
    let mut modem = Modem(uart.with_tx(peripherals.GPIO4).with_rx(peripherals.GPIO5).into_async());
    let mut led = Output::new(peripherals.GPIO8, Level::Low, OutputConfig::default());

    let machine = link::link_machine(Rng::new().random().into()).with_trace_on_request(0, &TRACE);
    let link = SharedMachine::new(machine, Session::new(&mut led), EmbassyClock);
    let answer_reader = async {
        let mut bytes = [0; 64];
        loop {
            let Ok(len) = from_reader.read(&mut bytes).await;
            if bytes[..len].contains(&TRACE_REQUEST) {
                link.describe().expect("no callback is running");
            }
        }
    };
    let run = async {
        let end = link.run(&REQUESTS, link::radio_work(&mut modem)).await;
        end.expect("the table neither fails nor waits for an event to make room");
    };
    join(run, answer_reader).await;
}

/// Makes a request of the time of each press. It waits while the link has no room, so none is lost.
#[embassy_executor::task]
async fn request_on_press(mut button: gpio::Input<'static>) {
    loop {
        button.wait_for_falling_edge().await;
        let ms = Instant::now().duration_since_epoch().as_millis() as u32;
        REQUESTS.send(Input::Request(ms.to_be_bytes())).await;
    }
}

/// While no host reads the port, the pipe fills, and the trace counts what it drops.
#[embassy_executor::task]
async fn send_trace(mut usb: UsbSerialJtagTx<'static, Async>) {
    let mut bytes = [0; 64];
    loop {
        let len = TRACE.read(&mut bytes).await;
        _ = usb.write_all(&bytes[..len]).await;
    }
}
