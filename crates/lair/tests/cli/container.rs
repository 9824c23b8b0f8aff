//! The container back end.
