//! bevy_enhanced_input's actions as events, with an input context for each state.

// ANCHOR: recipe
use bevy::prelude::*;
use bevy_detent::prelude::*;
use bevy_enhanced_input::prelude::*;

states! { pub enum Hero { Walking, Standing, Jumping, Driving } }
events! { pub enum Order { Jump, Interact } }
impl Fsm for Hero {
    type Data = Ecs;
    type Event = Order;
}
table! {
    static HERO: Table<Hero> {
        Walking {
            initial Standing;
            Standing { on Jump => Jumping; on Interact => Driving; }
            Jumping { hold latest Jump for 100 ms; after 500 ms => Standing; }
        }
        Driving { on Interact => Walking; }
    }
}

#[derive(Component, Clone)]
pub struct OnFoot;
#[derive(Component, Clone)]
pub struct InCar;

#[derive(InputAction)]
#[action_output(bool)]
pub struct Jump;
#[derive(InputAction)]
#[action_output(bool)]
pub struct Interact;
#[derive(InputAction)]
#[action_output(bool)]
pub struct Brake;

pub fn plugin(app: &mut App) {
    let heroes = FsmPlugin::<Hero>::default()
        .with_entity_input(|_: &Start<Jump>| Some(Order::Jump))
        .with_entity_input(|_: &Start<Interact>| Some(Order::Interact))
        .with_state_component(Hero::Walking, OnFoot)
        .with_state_component(Hero::Driving, InCar);
    app.add_plugins((heroes, context::<OnFoot>, context::<InCar>));
}

/// Makes `C` an input context that is active only while the entity has it.
fn context<C: Component>(app: &mut App) {
    app.add_input_context::<C>()
        .add_observer(|added: On<Add<C>>, mut commands: Commands| {
            commands.entity(added.entity).try_insert(ContextActivity::<C>::ACTIVE);
        })
        .add_observer(|removed: On<Remove<C>>, mut commands: Commands| {
            commands.entity(removed.entity).try_insert(ContextActivity::<C>::INACTIVE);
        });
}

pub fn hero() -> impl Scene {
    // Without `require_reset`, the press that gets into the car would get out of it too.
    bsn! {
        StateMachine::<Hero>::new(&HERO)
        Actions<OnFoot> [
            Action::<Jump>::new() Bindings [Binding(KeyCode::Space)]
            --
            Action::<Interact>::new() Bindings [Binding(KeyCode::KeyE)]
            ActionSettings { require_reset: true }
        ]
        Actions<InCar> [
            Action::<Brake>::new() Bindings [Binding(KeyCode::Space)]
            --
            Action::<Interact>::new() Bindings [Binding(KeyCode::KeyE)]
            ActionSettings { require_reset: true }
        ]
    }
}
// ANCHOR_END: recipe
