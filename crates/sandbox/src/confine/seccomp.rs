//! What neither mounts nor Landlock hold: kinds of socket, the kernel's keyrings, and root's powers.

use std::collections::BTreeMap;
use std::io;

use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::Restrictions;

/// io_uring opens sockets without the system call that is filtered here. The rest reach stored keys.
const REFUSED: [libc::c_long; 4] =
    [libc::SYS_io_uring_setup, libc::SYS_add_key, libc::SYS_keyctl, libc::SYS_request_key];

/// On x86-64, every call has a second number with this bit set.
const X32: i64 = 0x4000_0000;

pub(crate) fn apply(restrictions: &Restrictions) -> io::Result<()> {
    // Nothing can be regained by starting a program, since a filter comes with `no_new_privs`.
    let needed =
        if restrictions.overrides_modes { CapabilitySet::DAC_OVERRIDE } else { CapabilitySet::empty() };
    let kept = rustix::thread::capabilities(None)?.permitted & needed;
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    rustix::thread::set_capabilities(None, sets)?;
    seccompiler::apply_filter(&program(restrictions).map_err(io::Error::other)?).map_err(io::Error::other)
}

fn program(restrictions: &Restrictions) -> Result<BpfProgram, BackendError> {
    let argument = |index, operator, value: libc::c_int| argument(index, operator, value.unsigned_abs());
    // Programs list network interfaces through netlink, and some fail to start without it.
    let mut families = vec![libc::AF_NETLINK];
    if restrictions.internet_sockets {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    let mut refused: BTreeMap<i64, Vec<SeccompRule>> =
        REFUSED.into_iter().map(|call| (call, Vec::new())).collect();
    if restrictions.unix_sockets {
        families.push(libc::AF_UNIX);
    } else {
        // A connected pair reaches nothing else, unless it carries datagrams, which can be given an address.
        let kind = |kind| SeccompRule::new(vec![argument(1, SeccompCmpOp::MaskedEq(0xf), kind)?]);
        refused.insert(libc::SYS_socketpair, vec![kind(libc::SOCK_DGRAM)?, kind(libc::SOCK_RAW)?]);
    }
    let is_other = families.into_iter().map(|family| argument(0, SeccompCmpOp::Ne, family));
    refused.insert(libc::SYS_socket, vec![SeccompRule::new(is_other.collect::<Result<_, _>>()?)?]);
    compile(refused, SeccompAction::Errno(libc::EPERM.unsigned_abs()))
}

pub(crate) fn argument(
    index: u8,
    operator: SeccompCmpOp,
    value: u32,
) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, operator, value.into())
}

/// A filter that meets these calls with `action`, and allows all others.
pub(crate) fn compile(
    mut calls: BTreeMap<i64, Vec<SeccompRule>>,
    action: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    if cfg!(target_arch = "x86_64") {
        calls.extend(calls.clone().into_iter().map(|(call, rules)| (call | X32, rules)));
    }
    SeccompFilter::new(calls, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?.try_into()
}
