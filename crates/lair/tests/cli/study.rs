//! The study agents and their tools.
