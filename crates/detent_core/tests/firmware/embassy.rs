//! Embassy's time and channels, on its mock driver.

use std::{pin::pin, sync::Mutex, task::Poll, thread};

use detent_core::{prelude::*, run::work};
use embassy_sync::{blocking_mutex::raw::CriticalSectionRawMutex, channel::Channel};
use embassy_time::{Duration, Instant, MockDriver, Timer};

use crate::{bench::take_clock, executor::Executor};

states! { enum Door { Shut, Opening, Open, Locked } }
events! { enum Input { Press, Opened } }

impl Fsm for Door {
    type Data = Plain<()>;
    type Event = Input;
}

static EVENTS: Channel<CriticalSectionRawMutex, Input, 4> = Channel::new();
static ENTERED: Mutex<Vec<(Door, u64)>> = Mutex::new(Vec::new());

fn note(_: &mut (), ctx: &mut Ctx<Door>) {
    // This would wait for ever if the callback ran in a critical section.
    thread::spawn(|| critical_section::with(|_| {})).join().unwrap();
    ENTERED.lock().unwrap().push((ctx.state().unwrap(), Instant::now().as_millis()));
}

table! {
    static DOOR: Table<Door> {
        Shut { on Press => Opening; }
        Opening { enter note; on Opened => Open; }
        Open { enter note; after 300 ms => Locked; }
        Locked { enter note; final; }
    }
}

#[test]
fn an_interrupt_only_posts_and_the_task_runs_the_callbacks_on_embassys_time() {
    let _clock = take_clock();
    let (machine, mut data, executor) = (Machine::new(&DOOR), (), Executor::new());
    let motor = work(&[Door::Opening], async |_, _| {
        Timer::after_millis(40).await;
        Input::Opened
    });
    let mut run = pin!(machine.run_embassy(&mut data, &EVENTS, motor));
    assert!(executor.settle(run.as_mut()).is_pending());

    critical_section::with(|_| EVENTS.try_send(Input::Press)).unwrap();
    assert_eq!(*ENTERED.lock().unwrap(), []);
    let ends = (0..1000).find_map(|_| match executor.settle(run.as_mut()) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => {
            MockDriver::get().advance(Duration::from_millis(1));
            None
        }
    });
    assert_eq!(ends, Some(Ok(())));
    assert_eq!(
        *ENTERED.lock().unwrap(),
        [(Door::Opening, 0), (Door::Open, 40), (Door::Locked, 340)]
    );
}

#[test]
#[cfg(feature = "trace")]
fn a_pipe_takes_whole_frames_across_the_end_of_its_ring() {
    use detent_core::TraceSink;

    let pipe = embassy_sync::pipe::Pipe::<CriticalSectionRawMutex, 8>::new();
    let (mut sink, mut read) = (&pipe, [0; 8]);
    TraceSink::write(&mut sink, b"abcdef");
    pipe.try_read(&mut read[..5]).unwrap();
    assert_eq!(sink.room(), 7);
    TraceSink::write(&mut sink, b"ghijk");
    let first = pipe.try_read(&mut read).unwrap();
    let second = pipe.try_read(&mut read[first..]).unwrap();
    assert_eq!(&read[..first + second], b"fghijk");
}
