//! The components that states list.

use std::sync::Arc;

use detent_core::prelude::*;

use crate::guard::registry;

#[test]
fn a_state_gives_the_value_of_a_type_that_it_lists() {
    let registry = registry()
        .add_component("Fade", Arc::new(()), |ms: &u32| Arc::new(*ms))
        .add_component("Clip", Arc::new(()), |name: &String| Arc::new(name.clone()));
    let text = r#"(states: [
        (name: "A", components: ["Clip('run')", "Fade(50)"]),
        (name: "B", components: "Fade(200)", initial: "C", states: [(name: "C")]),
    ])"#;
    let machine = Machine::new(registry.load("a.fsm.ron", text.as_bytes()).unwrap().leak());
    let values: Vec<_> = machine
        .states()
        .map(|it| (it.component::<String>().map(|name| &**name), it.component::<u32>().copied()))
        .collect();
    assert_eq!(values, [(Some("run"), Some(50)), (None, Some(200)), (None, None)]);
}
