//! Teams on many machines, with Temporal.
