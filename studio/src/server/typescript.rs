//! Generates the page's types from those of the socket.

use std::{collections::BTreeMap, env, fs};

use ts_rs::{Config, TS, TypeVisitor};

use super::{requests::Request, socket::Reply};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/page/src/protocol.ts");
const HEAD: &str = "\
// What the page and the server say to each other, as JSON over a WebSocket.
// Generated from the server's types: `UPDATE_TYPES=1 cargo test typescript` writes it again.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };
";

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let name = T::ident(&self.config);
        let text = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        match self.by_name.insert(name.clone(), text.clone()) {
            Some(known) => assert_eq!(known, text, "two types are called {name}"),
            None => T::visit_dependencies(self),
        }
    }
}

#[test]
fn the_pages_types_are_those_of_the_server() {
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, by_name: BTreeMap::new() };
    declarations.visit::<Request>();
    declarations.visit::<Reply<'static>>();
    let text = HEAD.to_owned() + &declarations.by_name.into_values().collect::<String>();
    let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    let is_current = fs::read_to_string(FILE).unwrap().replace("\r\n", "\n") == text;
    assert!(is_current, "the types have changed: run `UPDATE_TYPES=1 cargo test typescript`");
}
