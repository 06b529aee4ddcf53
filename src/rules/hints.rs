//! Which caching hints a server puts on a result.
