//! Compiles schedules and enqueues them.
