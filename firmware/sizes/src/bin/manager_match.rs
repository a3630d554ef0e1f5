//! The connection manager with a `match`, for a main loop.

#![no_std]
#![no_main]

sizes::manager_program!(peers::WithMatch<'static>);
