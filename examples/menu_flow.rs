//! Menu screens as named states, with a screen that a mod adds while the game runs.

mod common;

use bevy_app::App;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

#[derive(Clone, Copy, Debug)]
enum Key {
    Down,
    Enter,
    Escape,
}

/// The key of this frame.
#[derive(Resource, Default)]
struct Pressed(Option<Key>);

states! { enum Menu {} }

impl Fsm for Menu {
    type Data = Ecs<(), Res<'static, Pressed>>;
    type Event = ();
}

/// One type serves every screen. Each entry is the name of the screen that it opens.
#[derive(Clone)]
struct Screen {
    entries: Vec<&'static str>,
    cursor: usize,
}

impl Screen {
    fn new(entries: &[&'static str]) -> Self {
        Self { entries: entries.to_vec(), cursor: 0 }
    }

    fn draw(&self, title: &str) {
        print!("    {title}:");
        for (at, entry) in self.entries.iter().enumerate() {
            print!(" [{}] {entry}", if at == self.cursor { 'x' } else { ' ' });
        }
        println!();
    }
}

impl NamedState<Menu> for Screen {
    fn enter(&mut self, _: &mut Me<Menu>, ctx: &mut Ctx<Menu>) {
        self.draw(ctx.state_name());
    }

    fn update(&mut self, _: &mut Me<Menu>, ctx: &mut Ctx<Menu>) {
        match (ctx.param.0, self.entries.get(self.cursor)) {
            (Some(Key::Down), Some(_)) => {
                self.cursor = (self.cursor + 1) % self.entries.len();
                self.draw(ctx.state_name());
            }
            (Some(Key::Enter), Some(&entry)) => {
                ctx.push(entry);
            }
            (Some(Key::Escape), _) if ctx.stack_depth() > 0 => {
                ctx.pop();
            }
            _ => {}
        }
    }
}

fn press(app: &mut App, keys: &[Key]) {
    for &key in keys {
        println!("{key:?}");
        app.insert_resource(Pressed(Some(key))).update();
    }
}

fn main() -> Result {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Menu>::default()).init_resource::<Pressed>();

    let menu = StateMachine::<Menu>::named("menu")
        .with("Title", Screen::new(&["Play", "Options"]))
        .with("Play", Screen::new(&[]))
        .with("Options", Screen::new(&["Sound", "Video"]))
        .with("Sound", Screen::new(&[]))
        .with("Video", Screen::new(&[]));
    let menu = app.world_mut().spawn(menu).id();
    app.update();

    // Each screen keeps its cursor, so going back lands on the entry that was chosen.
    press(&mut app, &[Key::Down, Key::Enter, Key::Down, Key::Enter, Key::Escape, Key::Escape]);

    println!("A mod adds a screen.");
    let mut machine = app.world_mut().get_mut::<StateMachine<Menu>>(menu).ok_or("no menu")?;
    machine.add("Cheats", Screen::new(&[]))?;
    machine.state_mut::<Screen>("Title").ok_or("no title screen")?.entries.push("Cheats");
    press(&mut app, &[Key::Down, Key::Enter]);
    Ok(())
}
