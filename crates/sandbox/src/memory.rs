//! Giving freed memory back to the system. It is here because this is the one crate that calls C directly.

/// glibc keeps what was freed below anything still in use, so a long-lived process would stay at its peak.
#[allow(unsafe_code)]
pub fn release_free_memory() {
    // SAFETY: `malloc_trim` takes no pointer, locks each arena itself, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
