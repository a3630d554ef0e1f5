//! The connection manager as a table, for a main loop.

#![no_std]
#![no_main]

sizes::manager_program!(peers::WithDetent<'static>);
