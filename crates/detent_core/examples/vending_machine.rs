//! A vending machine with no Bevy, whose states are objects. Each product is a state, added at run time.

use detent_core::prelude::*;

/// What every state works on.
#[derive(Default)]
struct Till {
    credit: u32,
}

states! { enum Vending {} }

impl Fsm for Vending {
    type Data = Plain<Till>;
    type Event = ();
}

struct Product {
    price: u32,
    stock: u32,
}

impl NamedState<Vending> for Product {
    fn enter(&mut self, till: &mut Till, ctx: &mut Ctx<Vending>) {
        if self.stock == 0 {
            println!("    sold out");
            ctx.request("Waiting");
        } else if till.credit < self.price {
            println!("    insert {} more", self.price - till.credit);
            ctx.request("Waiting");
        }
    }

    fn update(&mut self, till: &mut Till, ctx: &mut Ctx<Vending>) {
        if ctx.time_in_state_ms() >= 1500 {
            till.credit -= self.price;
            self.stock -= 1;
            println!("    here is your {}; {} credit left", ctx.state_name(), till.credit);
            ctx.request("Waiting");
        }
    }
}

fn main() -> Result<(), detent_core::Error> {
    let mut machine = NamedMachine::<Vending>::new("vending");
    machine.add_fn("Waiting", |_, _| {})?;
    for (name, price, stock) in [("tea", 80, 1), ("coffee", 120, 5)] {
        machine.add(name, Product { price, stock })?;
    }

    let mut till = Till::default();
    machine.start_in(&mut till, "Waiting")?;
    for (coins, order) in [(100, "coffee"), (0, "tea"), (100, "tea"), (0, "cofee"), (0, "coffee")] {
        till.credit += coins;
        println!("With {} credit, ask for {order}:", till.credit);
        if let Err(error) = machine.request(&mut till, order) {
            println!("    {error}");
        }
        while !machine.is_in("Waiting") {
            machine.update(&mut till, 100);
        }
    }
    Ok(())
}
