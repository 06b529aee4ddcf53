//! Bindings for [`crate::rules::http`].
