#[cfg(feature = "alloc")]
use crate::named::Names;
use crate::{
    Error, ErrorKind, States,
    engine::NONE,
    limits::DEPTH,
    states::Key,
    table::{Node, Rule, Shape},
};

/// The states of a table or of a named machine: their names and how they nest.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// The table's structure. Named machines share one that has no rows.
    pub shape: &'static Shape,
    /// The states of a named machine.
    #[cfg(feature = "alloc")]
    pub names: Option<&'a Names>,
    #[cfg(not(feature = "alloc"))]
    names: core::marker::PhantomData<&'a ()>,
}

impl<'a> Layout<'a> {
    /// The layout of a table.
    #[inline]
    pub fn of(shape: &'static Shape) -> Self {
        Self { shape, names: Default::default() }
    }

    /// Whether this is a named machine.
    #[inline]
    pub fn is_named(self) -> bool {
        #[cfg(feature = "alloc")]
        return self.names.is_some();
        #[cfg(not(feature = "alloc"))]
        false
    }

    /// The name that saves refer to.
    pub fn table_name(self) -> &'a str {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return names.machine();
        }
        self.shape.name
    }

    /// A row's place in the tree. A row that the shape lacks stands alone at the top level.
    #[inline]
    pub fn node(self, row: u8) -> &'static Node {
        self.shape.nodes.get(usize::from(row)).unwrap_or(&Node::ALONE)
    }

    /// A row's name. `None` if there is no such row.
    #[inline]
    pub fn name(self, row: u8) -> Option<&'a str> {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return names.get(row).map(|name| name.text.as_str());
        }
        self.shape.nodes.get(usize::from(row)).map(|node| node.name)
    }

    /// Every state's name, in row order.
    pub fn all_names(self) -> impl Iterator<Item = &'a str> {
        (0..NONE).map_while(move |row| self.name(row))
    }

    /// The variant that a row stands for.
    #[inline]
    pub fn variant<M: States>(self, row: u8) -> Option<M> {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return M::from_id(names.get(row)?.id);
        }
        M::from_id(self.node(row).id)
    }

    /// The row of a name.
    pub fn row_named(self, name: &str) -> Option<u8> {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return names.row(name);
        }
        self.shape.nodes.iter().position(|node| node.name == name).map(|row| row as u8)
    }

    /// The row of a state.
    #[inline]
    pub fn row<M: States>(self, key: Key<'_, M>) -> Option<u8> {
        match key {
            Key::Variant(state) if !self.is_named() => self.shape.row_of(state.id()),
            _ => self.row_named(key.name()),
        }
    }

    /// The row of a state, or the error that says there is none.
    #[inline]
    pub fn resolve<M: States>(self, key: Key<'_, M>) -> Result<u8, Error> {
        self.row(key).ok_or_else(|| match key {
            Key::Variant(state) => Error::about(ErrorKind::UnknownState, state.name()),
            Key::Name(name) => self.unknown(name),
        })
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn unknown(self, name: &str) -> Error {
        Error::naming(ErrorKind::UnknownState, name, self.all_names())
    }

    #[cfg(not(feature = "alloc"))]
    fn unknown(self, _: &str) -> Error {
        ErrorKind::UnknownState.into()
    }

    /// An error about the state in `row`.
    pub(crate) fn error_about(self, kind: ErrorKind, row: u8) -> Error {
        #[cfg(feature = "alloc")]
        if self.is_named() {
            return Error::naming(kind, self.name(row).unwrap_or(""), []);
        }
        Error::about(kind, self.node(row).name)
    }

    /// `row`, its parent, and so on outwards. Nothing for [`NONE`].
    #[inline]
    pub fn outwards(self, mut row: u8) -> impl Iterator<Item = u8> {
        core::iter::from_fn(move || {
            let this = row;
            row = self.node(this).parent;
            (this != NONE).then_some(this)
        })
    }

    /// Whether `outer` is `inner` or one of its ancestors.
    #[inline]
    pub fn contains(self, outer: u8, inner: u8) -> bool {
        if self.shape.nested {
            self.outwards(inner).any(|row| row == outer)
        } else {
            outer == inner && inner != NONE
        }
    }

    /// The states below `outside` down to `leaf`, outermost first.
    #[inline]
    pub fn path(self, outside: u8, leaf: u8) -> impl Iterator<Item = u8> + Clone + use<> {
        const { assert!(DEPTH <= 8) };
        // A byte for each level, with the outermost lowest. Adding one makes 0 the end.
        let rows = self.outwards(leaf).take_while(|&row| row != outside);
        let mut packed = rows.fold(0_u64, |packed, row| packed << 8 | (u64::from(row) + 1));
        core::iter::from_fn(move || {
            let row = (packed as u8).checked_sub(1)?;
            packed >>= 8;
            Some(row)
        })
    }

    /// The rules that `row` declares, with their indices. [`NONE`] declares the any-state rules.
    #[inline]
    pub fn rules(self, row: u8) -> impl Iterator<Item = (u16, &'static Rule)> + use<> {
        let (start, end) =
            if row == NONE { (0, self.shape.any_rules) } else { self.node(row).rules };
        let rules = self.shape.rules.get(usize::from(start)..usize::from(end));
        (start..end).zip(rules.unwrap_or(&[]))
    }
}
