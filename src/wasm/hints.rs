//! Bindings for [`crate::rules::hints`].
