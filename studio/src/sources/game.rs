//! A game that has connected.

use std::time::Duration;

use detent_trace::studio::{Order, Writer};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::mpsc,
    time,
};

use crate::{
    hub::Hub,
    model::{Kind, Session},
};

/// A game that hears nothing for some seconds goes on without Studio.
const PING: Duration = Duration::from_millis(500);

/// Serves a game until it leaves. Its session begins with its first frame.
pub async fn serve(hub: Hub, mut socket: TcpStream) {
    let (orders, mut waiting) = mpsc::unbounded_channel();
    let (mut writer, mut pings) = (Writer::default(), time::interval(PING));
    let (mut bytes, mut id, mut is_named) = (vec![0; 1 << 16], None, false);
    _ = socket.set_nodelay(true);
    // It may be the next run of a game that has them.
    writer.order(&Order::WaitForBreakpoints(hub.lock().has_breakpoints()));
    loop {
        tokio::select! {
            read = socket.read(&mut bytes) => {
                let Ok(len @ 1..) = read else { break };
                if id.is_none() && bytes[..len].iter().any(|&byte| byte != 0) {
                    let Ok(new) = hub.lock().open(Kind::Game, String::new()) else { break };
                    hub.change(new, |session| session.control.orders = Some(orders.clone()));
                    id = Some(new);
                }
                let Some(id) = id else { continue };
                let read = hub.change(id, |it| (it.read(&bytes[..len]), !it.name.is_empty()));
                let Some((goes_on, has_name)) = read else { break };
                if !goes_on {
                    // If the link were closed, the game would come again with the same trouble.
                    hub.change(id, |session| {
                        session.order(Order::Breakpoints(Vec::new()));
                        session.order(Order::WaitForBreakpoints(false));
                        session.order(Order::Resume);
                        session.control.orders = None;
                    });
                }
                if has_name && !std::mem::replace(&mut is_named, true) {
                    hub.lock().succeed(id);
                }
                hub.change(id, Session::answer);
            }
            Some(order) = waiting.recv() => writer.order(&order),
            _ = pings.tick() => {
                writer.order(&Order::Ping);
                let is_unattended = hub.lock().is_unattended();
                id.and_then(|id| hub.change(id, |session| session.set_unattended(is_unattended)));
            }
        }
        if socket.write_all(&writer.take()).await.is_err() {
            break;
        }
    }
    id.and_then(|id| hub.change(id, |session| session.close()));
}
