//! The threads that carry frames to Studio or to a file, so that the game need not wait.

use std::{
    fs::File,
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpStream},
    path::Path,
    sync::{
        Arc, Mutex, PoisonError, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, Receiver, Sender, TryRecvError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use detent_trace::studio::{MAX_FILE_BYTES, Order, Piece, Splitter};

const RETRY: Duration = Duration::from_millis(400);
/// On loopback it is made at once, but Windows takes seconds to say that nobody listens.
const CONNECT: Duration = Duration::from_millis(50);
/// Studio pings twice a second. After this long with no word it counts as gone.
const SILENCE: Duration = Duration::from_secs(4);
/// The longest that the game waits for an answer, as it starts or when Studio has breakpoints to place.
const ANSWER: Duration = Duration::from_secs(2);
/// The bytes that may wait to be sent before trace is dropped.
const BACKLOG: usize = 1 << 20;
/// The orders that may wait for the end of a frame.
const ORDERS: usize = 256;

/// Where connections come from.
pub(super) struct Link(Arc<Mutex<Option<Connection>>>);

impl Link {
    /// Keeps connecting to Studio, for as long as the link lives. A Studio that is already running
    /// sees the first frame, since this returns only once the first try is over.
    pub(super) fn to_port(port: u16) -> io::Result<Self> {
        let link = Self(Arc::default());
        let arrived = Arc::downgrade(&link.0);
        let (first_try, is_over) = mpsc::channel();
        let mut first_try = Some(first_try);
        spawn(move || {
            while arrived.strong_count() > 0 {
                _ = talk(port, &arrived, first_try.take());
                thread::sleep(RETRY);
            }
        })?;
        _ = is_over.recv_timeout(ANSWER);
        Ok(link)
    }

    /// Has one connection, to a new file.
    pub(super) fn to_file(path: &Path) -> io::Result<Self> {
        let (mut file, path, mut size) = (File::create(path)?, path.to_owned(), 0);
        let write = move |bytes: &[u8]| {
            size += bytes.len() as u64;
            let too_large = || Err(io::Error::other("it has reached the limit of 1 GiB"));
            let result = if size > MAX_FILE_BYTES { too_large() } else { file.write_all(bytes) };
            result.inspect_err(|error| {
                log::error!("stopped recording to {}: {error}", path.display());
            })
        };
        Ok(Self(Arc::new(Mutex::new(Some(Connection::new(write, None)?)))))
    }

    /// A connection that has been made since the last call.
    pub(super) fn take(&self) -> Option<Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name("Detent Studio link".into()).spawn(work)
}

/// One connection, from start to end. The game hears of it only once Studio has answered, and
/// `first_try` is dropped then.
fn talk(
    port: u16,
    arrived: &Weak<Mutex<Option<Connection>>>,
    mut first_try: Option<Sender<()>>,
) -> io::Result<()> {
    let mut socket = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), CONNECT)?;
    // A socket that is given the very port that it asks for connects to itself.
    if socket.local_addr()?.port() == port {
        return Ok(());
    }
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(SILENCE))?;
    // No request of a browser begins with a zero.
    socket.write_all(&[0])?;

    let (orders, receiver) = mpsc::sync_channel(ORDERS);
    let (mut receiver, mut splitter, mut bytes) = (Some(receiver), Splitter::default(), [0; 1024]);
    while let Ok(len @ 1..) = read(&mut socket, &mut bytes)
        && let Some(arrived) = arrived.upgrade()
    {
        let mut received = Vec::new();
        splitter.read(&bytes[..len], &mut |piece| {
            if let Piece::Frame(frame) = piece {
                received.extend(frame.order());
            }
        });
        if let Some(receiver) = receiver.take_if(|_| !received.is_empty()) {
            let mut socket = socket.try_clone()?;
            let connection = Connection::new(move |bytes| socket.write_all(bytes), Some(receiver))?;
            *arrived.lock().unwrap_or_else(PoisonError::into_inner) = Some(connection);
        }
        drop(arrived);
        if !received.into_iter().all(|order| order == Order::Ping || orders.send(order).is_ok()) {
            break;
        }
        first_try.take_if(|_| receiver.is_none());
    }
    socket.shutdown(Shutdown::Both)
}

/// A read is interrupted when the game is stopped and goes on, as under a debugger.
fn read(socket: &mut TcpStream, bytes: &mut [u8]) -> io::Result<usize> {
    loop {
        match socket.read(bytes) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Studio, or a file.
pub(super) struct Connection {
    batches: Option<Sender<Vec<u8>>>,
    /// The bytes that have been given to the thread, and that it has not written.
    backlog: Arc<AtomicUsize>,
    thread: Option<JoinHandle<()>>,
    /// A file gives none. The lock only makes it `Sync`.
    orders: Option<Mutex<Receiver<Order>>>,
}

impl Connection {
    fn new(
        mut write: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static,
        orders: Option<Receiver<Order>>,
    ) -> io::Result<Self> {
        let (batches, waiting) = mpsc::channel::<Vec<u8>>();
        let backlog = Arc::new(AtomicUsize::new(0));
        let unwritten = Arc::clone(&backlog);
        let thread = spawn(move || {
            for batch in waiting.iter().take_while(|batch| write(batch).is_ok()) {
                unwritten.fetch_sub(batch.len(), Relaxed);
            }
        })?;
        let orders = orders.map(Mutex::new);
        Ok(Self { batches: Some(batches), backlog, thread: Some(thread), orders })
    }

    pub(super) fn is_file(&self) -> bool {
        self.orders.is_none()
    }

    pub(super) fn is_full(&self) -> bool {
        self.backlog.load(Relaxed) > BACKLOG
    }

    /// The orders that have come. `None` if the connection has ended.
    pub(super) fn take_orders(&mut self) -> Option<Vec<Order>> {
        let mut taken = Vec::new();
        while let Some(orders) = &mut self.orders {
            match orders.get_mut().ok()?.try_recv() {
                Ok(order) => taken.push(order),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return None,
            }
        }
        self.thread.as_ref().filter(|thread| !thread.is_finished()).map(|_| taken)
    }

    /// Waits for [`Order::Ready`], and gives the orders before it.
    pub(super) fn orders_until_ready(&mut self) -> Vec<Order> {
        let Some(Ok(orders)) = self.orders.as_mut().map(Mutex::get_mut) else { return Vec::new() };
        let end = Instant::now() + ANSWER;
        let next = || orders.recv_timeout(end.saturating_duration_since(Instant::now())).ok();
        std::iter::from_fn(next).take_while(|order| *order != Order::Ready).collect()
    }

    pub(super) fn send(&self, batch: Vec<u8>) {
        self.backlog.fetch_add(batch.len(), Relaxed);
        _ = self.batches.as_ref().filter(|_| !batch.is_empty()).map(|batches| batches.send(batch));
    }
}

impl Drop for Connection {
    /// A file gets the last frames before the program ends.
    fn drop(&mut self) {
        self.batches = None;
        if self.is_file() {
            _ = self.thread.take().map(JoinHandle::join);
        }
    }
}
