//! The connection manager with statig, for a main loop.

#![no_std]
#![no_main]

sizes::manager_program!(peers::WithStatig<'static>);
