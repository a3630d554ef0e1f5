//! `TypePath` for types that are generic over a machine type, which does not have it.

/// Implements `TypePath` for `$name<M>`, as `bevy_detent::Name<path::to::M>`.
macro_rules! impl_type_path {
    ($name:ident) => {
        impl<M: detent_core::Fsm> bevy_reflect::TypePath for $name<M> {
            fn type_path() -> &'static str {
                static CELL: bevy_reflect::utility::GenericTypePathCell =
                    bevy_reflect::utility::GenericTypePathCell::new();
                CELL.get_or_insert::<Self, _>(|| {
                    format!("bevy_detent::{}<{}>", stringify!($name), M::TYPE_PATH)
                })
            }

            fn short_type_path() -> &'static str {
                static CELL: bevy_reflect::utility::GenericTypePathCell =
                    bevy_reflect::utility::GenericTypePathCell::new();
                CELL.get_or_insert::<Self, _>(|| format!("{}<{}>", stringify!($name), M::TYPE_NAME))
            }

            fn type_ident() -> Option<&'static str> {
                Some(stringify!($name))
            }

            fn crate_name() -> Option<&'static str> {
                Some("bevy_detent")
            }

            fn module_path() -> Option<&'static str> {
                Some("bevy_detent")
            }
        }
    };
}

pub(crate) use impl_type_path;
