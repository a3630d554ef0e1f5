//! Two flat machine types.

#![no_std]
#![no_main]

use sizes::{FIRST_TABLE, First, FlatCalls, SECOND_TABLE, Second, roots};

roots!(FIRST_TABLE, FlatCalls::<First, _>::ALL, SECOND_TABLE, FlatCalls::<Second, _>::ALL);
