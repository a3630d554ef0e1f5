//! Data that has a lifetime, for drivers.

use core::marker::PhantomData;

use super::{Access, Fsm, Plain};

/// Callbacks work on data that borrows, such as a `Board<'d>`. `O` says which, as an [`Owner`].
///
/// With `dyn` references in that data, one table serves a driver for every type of pin.
///
/// ```
/// use detent_core::{Borrowed, Owner, prelude::*};
///
/// struct Board<'d> { console: &'d mut dyn std::fmt::Write }
///
/// states! { enum Greeter { Hello } }
/// impl Fsm for Greeter {
///     type Data = Borrowed<Self>;
///     type Event = ();
/// }
/// impl Owner for Greeter {
///     type Data<'d> = Board<'d>;
/// }
/// table! {
///     static GREETER: Table<Greeter> {
///         Hello { enter |board, _| _ = board.console.write_str("hello"); }
///     }
/// }
///
/// let mut text = String::new();
/// Machine::new(&GREETER).start(&mut Board { console: &mut text })?;
/// assert_eq!(text, "hello");
/// # Ok::<(), detent_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Borrowed<O: ?Sized>(PhantomData<fn(&O)>);

/// Names the data of a [`Borrowed`] machine type, for every lifetime. Implement it on the enum of
/// states, or on a type that several machine types share.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say which data is borrowed",
    note = "add `impl Owner for {Self} {{ type Data<'d> = Board<'d>; }}`"
)]
pub trait Owner: 'static {
    /// What callbacks get as `me`.
    type Data<'d>;
}

impl<O: Owner + ?Sized> Access for Borrowed<O> {
    type Me<'w, 's> = O::Data<'w>;
    type Env<'a, 'w: 'a, 's: 'a> = ();

    const HAS_KERNELS: bool = false;
    type Selection<'b, 'w: 'b, 's: 'b, M: Fsm> = ();

    type Alone = ();

    #[inline(always)]
    fn standalone_env<'a, 'w: 'a, 's: 'a>() -> Option<((), Self::Env<'a, 'w, 's>)> {
        Some(((), ()))
    }
}

/// [`Plain`] or [`Borrowed`]: data that the caller passes to each call of a
/// [`Machine`](crate::Machine).
///
/// It is not meant to be implemented elsewhere.
#[diagnostic::on_unimplemented(
    message = "a `Machine` cannot run on `{Self}`",
    note = "it needs `Plain<T>` or `Borrowed<O>` as `Data`; in Bevy, use `StateMachine`"
)]
pub trait LocalData: Access {}

impl<T: 'static> LocalData for Plain<T> {}

impl<O: Owner + ?Sized> LocalData for Borrowed<O> {}
