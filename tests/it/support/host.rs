//! Makes this machine look like a weaker one, from outside the program, which has no switch for that.
//!
//! `TEST_NAMESPACES=no` refuses user namespaces, as Ubuntu 24.04 and Docker do. `TEST_LANDLOCK=N` reports
//! that Landlock version, through the library that `TEST_PRELOAD` names; see `old_landlock.c`.

use std::process::Command;

#[cfg(not(target_os = "linux"))]
pub fn imitate(_: &mut Command) {}

#[cfg(target_os = "linux")]
pub fn imitate(command: &mut Command) {
    if !has_namespaces() {
        refuse(command, &["unshare"]);
    }
    if std::env::var_os("TEST_LANDLOCK").is_some() {
        command.env("LD_PRELOAD", std::env::var_os("TEST_PRELOAD").unwrap());
    }
}

#[cfg(target_os = "linux")]
pub fn has_namespaces() -> bool {
    !std::env::var("TEST_NAMESPACES").is_ok_and(|value| value == "no")
}

/// These system calls fail with EPERM in the program and all that it starts.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the filter must be installed between fork and exec")]
pub fn refuse(command: &mut Command, calls: &[&str]) {
    use std::os::unix::process::CommandExt;

    use serde_json::json;
    let calls: Vec<_> = calls.iter().map(|call| json!({"syscall": call})).collect();
    let policy = json!({"it": {"match_action": {"errno": 1}, "mismatch_action": "allow", "filter": calls}});
    let arch = std::env::consts::ARCH.try_into().unwrap();
    let filter = seccompiler::compile_from_json(policy.to_string().as_bytes(), arch).unwrap().remove("it").unwrap();
    // SAFETY: applying a filter makes two system calls and allocates nothing.
    unsafe {
        command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| std::io::ErrorKind::Other.into()))
    };
}
