//! Compiles `sandbox/linux-syscalls.toml` into one seccomp filter, and installs it.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use seccompiler::{BpfProgram, TargetArch, sock_filter};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Failure, Order, Step};
use crate::sandbox::Reach;

const POLICY: &str = include_str!("../../../sandbox/linux-syscalls.toml");
/// The opcodes `BPF_RET | BPF_K` and `BPF_JMP | BPF_JA`.
const RETURN: u16 = 0x06;
const JUMP: u16 = 0x05;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    when: Option<Feature>,
    action: Action,
    #[serde(default)]
    calls: Vec<String>,
    #[serde(default)]
    x86_64: Vec<String>,
    #[serde(rename = "if")]
    condition: Option<Condition>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Feature {
    Namespaces,
    ScopedSignals,
    Hosts,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Allow,
    Pretend,
    Ask,
    #[serde(rename = "EPERM")]
    NotPermitted,
    #[serde(rename = "ENOTTY")]
    NotATerminal,
    #[serde(rename = "EOPNOTSUPP")]
    NotSupported,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Condition {
    arg: u8,
    mask: Option<u32>,
    #[serde(default)]
    is: Vec<u32>,
    not: Option<u32>,
}

fn errno(number: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | number.cast_unsigned()
}

impl Action {
    fn verdict(self) -> u32 {
        match self {
            Self::Allow => libc::SECCOMP_RET_ALLOW,
            Self::Pretend => errno(0),
            Self::Ask => libc::SECCOMP_RET_USER_NOTIF,
            Self::NotPermitted => errno(libc::EPERM),
            Self::NotATerminal => errno(libc::ENOTTY),
            Self::NotSupported => errno(libc::EOPNOTSUPP),
        }
    }
}

impl Rule {
    /// The rule's calls in seccompiler's JSON form.
    fn matches(&self, arch: TargetArch) -> Vec<Value> {
        let older = self.x86_64.iter().filter(|_| arch == TargetArch::x86_64);
        let calls = self.calls.iter().chain(older);
        let Some(Condition { arg, mask, is, not }) = &self.condition else {
            return calls.map(|call| json!({"syscall": call})).collect();
        };
        let equals = mask.map_or(json!("eq"), |mask| json!({"masked_eq": mask}));
        let tests = is.iter().map(|value| (equals.clone(), value)).chain(not.iter().map(|value| (json!("ne"), value)));
        let tests: Vec<_> =
            tests.map(|(op, value)| json!([{"index": arg, "type": "dword", "op": op, "val": value}])).collect();
        calls.flat_map(|call| tests.iter().map(move |test| json!({"syscall": call, "args": test}))).collect()
    }
}

/// A seccompiler filter has one verdict for a match and one for a miss. Each rule is compiled with
/// stand-ins for the two; a match then becomes the rule's verdict, and a miss a jump to the next rule.
fn compile(arch: TargetArch, features: &[Feature]) -> Result<BpfProgram, Failure> {
    const STEP: &str = "compiling the seccomp policy";
    let policy: Policy = toml::from_str(POLICY).step(STEP)?;
    let applies = |rule: &&Rule| rule.when.is_none_or(|feature| features.contains(&feature));
    let rules: Vec<_> = policy.rule.iter().filter(applies).map(|rule| (rule.action, rule.matches(arch))).collect();
    let filters = rules.iter().enumerate().filter(|(_, (_, calls))| !calls.is_empty()).map(|(index, (_, calls))| {
        (index.to_string(), json!({"match_action": "allow", "mismatch_action": "log", "filter": calls}))
    });
    let mut parts =
        seccompiler::compile_from_json(filters.collect::<Value>().to_string().as_bytes(), arch).step(STEP)?;
    let mut program = BpfProgram::new();
    for (index, (action, _)) in rules.iter().enumerate() {
        let part = parts.remove(&index.to_string()).unwrap_or_default();
        let remaining = (0..u32::try_from(part.len()).step(STEP)?).rev();
        program.extend(part.into_iter().zip(remaining).map(|(instruction, remaining)| match instruction {
            sock_filter { code: RETURN, k: libc::SECCOMP_RET_ALLOW, .. } => {
                sock_filter { k: action.verdict(), ..instruction }
            }
            sock_filter { code: RETURN, k: libc::SECCOMP_RET_LOG, .. } => {
                sock_filter { code: JUMP, k: remaining, ..instruction }
            }
            other => other,
        }));
    }
    program.push(sock_filter { code: RETURN, jt: 0, jf: 0, k: errno(libc::ENOSYS) });
    Ok(program)
}

/// Returns the listener on which the supervisor hears the calls that it decides, if there are any.
pub fn install(order: &Order) -> Result<Option<OwnedFd>, Failure> {
    const STEP: &str = "installing the seccomp filter";
    let has_hosts = matches!(order.job.reach, Reach::Hosts(_));
    let features = [
        order.tier.namespaces.then_some(Feature::Namespaces),
        order.tier.scopes_signals().then_some(Feature::ScopedSignals),
        has_hosts.then_some(Feature::Hosts),
    ];
    let features: Vec<_> = features.into_iter().flatten().collect();
    let program = compile(std::env::consts::ARCH.try_into().step(STEP)?, &features)?;
    if has_hosts || !order.tier.scopes_signals() {
        match load(&program, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) {
            // SAFETY: with this flag the call returns a new descriptor, which nothing else owns.
            Ok(listener) => return Ok(Some(unsafe { OwnedFd::from_raw_fd(listener) })),
            // A process can have one listener, and a container may have taken it. Unanswered calls fail.
            Err(error) if error.raw_os_error() == Some(libc::EBUSY) && !has_hosts => {}
            Err(error) => return Err(error).step("listening for the script's system calls"),
        }
    }
    load(&program, 0).map(|_| None).step(STEP)
}

fn load(program: &BpfProgram, flags: libc::c_ulong) -> io::Result<i32> {
    let length = program.len().try_into().map_err(io::Error::other)?;
    let header = libc::sock_fprog { len: length, filter: program.as_ptr().cast_mut().cast() };
    // SAFETY: `header` describes `program`, whose items have the kernel's layout and which the kernel only copies.
    match unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const header) } {
        -1 => Err(io::Error::last_os_error()),
        result => i32::try_from(result).map_err(io::Error::other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_policy_compiles_for_both_architectures_within_the_kernels_limit() {
        for arch in [TargetArch::x86_64, TargetArch::aarch64] {
            let program = compile(arch, &[Feature::Namespaces, Feature::ScopedSignals, Feature::Hosts]).unwrap();
            assert!((500..4096).contains(&program.len()));
            assert!(!program.iter().any(|step| step.code == RETURN && step.k == libc::SECCOMP_RET_LOG));
        }
    }
}
