//! Bindings for [`crate::hints`].
