//! Times skirmish with Studio attached, beside the same with no `StudioPlugin`.
//!
//! A thread stands in for Studio: it pings, and decodes all that the game sends. A game sends the
//! same whichever view is open, and that is all that the crowd view needs.

#[expect(dead_code, reason = "the other workloads are for main.rs")]
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    thread,
    time::Duration,
};

use bevy_detent::StudioPlugin;
use bevy_time::Time;
use detent_trace::studio::{Census, Note, Order, Piece, Splitter, Writer};
use workloads::{WARM_UP_FRAMES, assert_agree, race, skirmish};

const ENTITIES: usize = 100_000;

fn ping(mut socket: TcpStream) -> io::Result<()> {
    let mut writer = Writer::default();
    loop {
        writer.order(&Order::Ping);
        socket.write_all(&writer.take())?;
        thread::sleep(Duration::from_millis(500));
    }
}

/// Reads until the game ends, and gives its censuses.
fn listen(mut socket: TcpStream) -> Vec<Census> {
    let (mut splitter, mut bytes, mut censuses) =
        (Splitter::default(), vec![0; 1 << 16], Vec::new());
    while let Ok(len @ 1..) = socket.read(&mut bytes) {
        splitter.read(&bytes[..len], &mut |piece| {
            if let Piece::Frame(frame) = piece
                && let Some(Note::Census(census)) = frame.note()
            {
                censuses.push(census);
            }
        });
    }
    censuses
}

fn main() -> io::Result<()> {
    workloads::use_two_threads();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut contenders = [(); 2].map(|()| skirmish::detent(ENTITIES, false));
    contenders[1].app.add_plugins(StudioPlugin::default().with_port(listener.local_addr()?.port()));
    let (socket, _) = listener.accept()?;
    let pinged = socket.try_clone()?;
    thread::spawn(|| ping(pinged));
    let studio = thread::spawn(|| listen(socket));

    let game_ms =
        |it: &workloads::Contender| it.app.world().resource::<Time>().elapsed().as_millis();
    contenders.iter_mut().for_each(|contender| contender.run(WARM_UP_FRAMES));
    let start_ms = game_ms(&contenders[1]);
    // Every 32nd frame has a census, so each round has two.
    let times = race(&mut contenders, 21, 64);
    let end_ms = game_ms(&contenders[1]);
    assert_agree(&mut contenders);
    drop(contenders);

    let censuses = studio.join().expect("the stand-in does not panic");
    let timed = censuses
        .iter()
        .filter(|it| u128::from(it.time_ms) > start_ms && it.machines as usize == ENTITIES);
    assert!(
        timed.count() as u128 >= (end_ms - start_ms) / 512,
        "Studio was not attached throughout"
    );

    println!("\nstudio, skirmish, {ENTITIES} entities");
    println!("  {:<26}{:>16}", "", "ns/entity/frame");
    println!(
        "  {:<26}{:>16.2}\n  {:<26}{:>16.2}",
        "Detent", times[0], "Detent, Studio attached", times[1]
    );
    println!("\nratio studio_attached {:.3}", times[1] / times[0]);
    Ok(())
}
