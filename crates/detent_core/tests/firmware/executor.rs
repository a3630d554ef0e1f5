//! An executor for tests, which polls only what has been woken.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

pub struct Executor(Arc<Flag>);

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Executor {
    pub fn new() -> Self {
        Self(Arc::new(Flag(true.into())))
    }

    /// Polls `future` once, if it has been woken.
    pub fn poll<T>(&self, future: Pin<&mut impl Future<Output = T>>) -> Option<Poll<T>> {
        let waker = Waker::from(self.0.clone());
        self.0
            .0
            .swap(false, Ordering::Relaxed)
            .then(|| future.poll(&mut Context::from_waker(&waker)))
    }

    /// Polls `future` until it ends or sleeps.
    pub fn settle<T>(&self, mut future: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
        for _ in 0..1000 {
            match self.poll(future.as_mut()) {
                None => return Poll::Pending,
                Some(Poll::Pending) => {}
                Some(ready) => return ready,
            }
        }
        panic!("the future never sleeps");
    }
}
