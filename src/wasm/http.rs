//! Bindings for [`crate::http`].
