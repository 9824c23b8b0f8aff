//! lair's study records, and the tools that keep them.
//!
//! Everything goes through a [`Student`], which is bound to one owner and can reach nobody else's records.

mod error;
mod field;
mod kind;
mod mode;
mod preferences;
mod records;
mod student;
mod time;
mod tools;

pub use error::Error;
pub use kind::Kind;
pub use mode::{Dispatch, Draft, InView, Mode};
pub use preferences::Preferences;
pub use records::{Filter, Page, Record, Values};
pub use student::Student;
pub use tools::describe;
