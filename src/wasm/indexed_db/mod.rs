//! A store on IndexedDB.
