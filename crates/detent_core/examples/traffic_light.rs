//! A pedestrian crossing with no Bevy, no allocation and no frames: it sleeps until something is due.

use detent_core::prelude::*;

#[derive(Default)]
struct Crossing {
    now_ms: u32,
    button_lit: bool,
}

states! { enum Light { Green, Amber, Red } }

impl Fsm for Light {
    type Data = Plain<Crossing>;
    type Event = ();
}

table! {
    static LIGHT: Table<Light> {
        Green {
            enter show;
            after 10_000 ms when someone_waits => Amber;
        }
        Amber {
            enter show;
            after 3000 ms => Red;
        }
        Red {
            enter show;
            exit |crossing, _| crossing.button_lit = false;
            after 8000 ms => Green;
        }
    }
}

fn show(crossing: &mut Crossing, ctx: &mut Ctx<Light>) {
    println!("{:>6} ms  {}", crossing.now_ms, ctx.state_name());
}

fn someone_waits(crossing: &Crossing, _: &Ctx<Light>) -> bool {
    crossing.button_lit
}

fn main() -> Result<(), detent_core::Error> {
    let mut crossing = Crossing::default();
    let mut light = Machine::new(&LIGHT);
    light.start(&mut crossing)?;

    let mut presses = [4000, 45_000].into_iter().peekable();
    loop {
        // A device would sleep here, until its timer or its button wakes it.
        let timer = light.due_in_ms(&mut crossing).map(|ms| crossing.now_ms + ms);
        let Some(woken) = timer.into_iter().chain(presses.peek().copied()).min() else {
            return Ok(());
        };
        let slept = woken - crossing.now_ms;
        crossing.now_ms = woken;
        if presses.next_if_eq(&woken).is_some() {
            println!("{woken:>6} ms  someone presses the button");
            crossing.button_lit = true;
        }
        light.update(&mut crossing, slept);
    }
}
