//! One run's AppContainer, and the entries that give it access to a few paths.
//!
//! Invariant: its identity is new and random, so an entry that a crash leaves behind opens nothing to a later run.

use std::io;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ACCESS_MODE, EXPLICIT_ACCESS_W, GRANT_ACCESS, GetNamedSecurityInfoW, REVOKE_ACCESS, SE_FILE_OBJECT,
    SetEntriesInAclW, SetNamedSecurityInfoW, TRUSTEE_IS_SID, TRUSTEE_W,
};
use windows_sys::Win32::Security::Isolation::{CreateAppContainerProfile, DeleteAppContainerProfile};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, FreeSid, NO_INHERITANCE, PSID, SUB_CONTAINERS_AND_OBJECTS_INHERIT,
};
use windows_sys::Win32::Storage::FileSystem::{DELETE, FILE_GENERIC_EXECUTE, FILE_GENERIC_READ, FILE_GENERIC_WRITE};

use super::wide;
use crate::sandbox::app_container::Access;

const READ: u32 = FILE_GENERIC_READ | FILE_GENERIC_EXECUTE;
const WRITE: u32 = READ | FILE_GENERIC_WRITE | DELETE;

pub struct Container {
    name: String,
    sid: PSID,
    granted: Vec<PathBuf>,
}

impl Container {
    pub fn create(grants: &[(&Path, Access)]) -> io::Result<Self> {
        let name = format!("skillgate.{}", uuid::Uuid::new_v4().simple());
        let (text, mut sid) = (wide(&name), null_mut());
        let turn = take_turn()?;
        // SAFETY: the three names end in a NUL, there are no capabilities, and `sid` is freed in `drop`.
        let result =
            unsafe { CreateAppContainerProfile(text.as_ptr(), text.as_ptr(), text.as_ptr(), null(), 0, &raw mut sid) };
        if result < 0 {
            return Err(io::Error::other(format!(
                "creating the AppContainer: {}",
                io::Error::from_raw_os_error(result)
            )));
        }
        Self { name, sid, granted: Vec::new() }.grant(grants, turn)
    }

    fn grant(mut self, grants: &[(&Path, Access)], turn: std::fs::File) -> io::Result<Self> {
        let granted = grants.iter().try_for_each(|&(path, access)| {
            match self.change(path, GRANT_ACCESS, if access == Access::Write { WRITE } else { READ }) {
                Ok(()) => self.granted.push(path.to_owned()),
                // Only an administrator may change Program Files, which every container can read anyway.
                Err(error) if access == Access::Read && error.kind() == io::ErrorKind::PermissionDenied => {}
                Err(error) => return Err(io::Error::other(format!("sharing {}: {error}", path.display()))),
            }
            Ok(())
        });
        // Dropping the container takes a turn of its own.
        drop(turn);
        granted.map(|()| self)
    }

    pub fn sid(&self) -> PSID {
        self.sid
    }

    /// Windows makes it with the container, and deletes it with it.
    pub fn own_folder(&self) -> Option<PathBuf> {
        Some(PathBuf::from(std::env::var_os("LOCALAPPDATA")?).join("Packages").join(&self.name))
    }

    /// Adds or removes this container's entry in the access list of `path`. Windows passes it down the tree.
    fn change(&self, path: &Path, mode: ACCESS_MODE, rights: u32) -> io::Result<()> {
        let entry = EXPLICIT_ACCESS_W {
            grfAccessPermissions: rights,
            grfAccessMode: mode,
            grfInheritance: if path.is_dir() { SUB_CONTAINERS_AND_OBJECTS_INHERIT } else { NO_INHERITANCE },
            Trustee: TRUSTEE_W { TrusteeForm: TRUSTEE_IS_SID, ptstrName: self.sid.cast(), ..TRUSTEE_W::default() },
        };
        let (path, list) = (wide(path), DACL_SECURITY_INFORMATION);
        let (mut old, mut new, mut descriptor) = (null_mut(), null_mut(), null_mut());
        // SAFETY: `path` ends in a NUL. `old` points into `descriptor`, which is freed with `new` after their last use.
        let code = unsafe {
            let mut code = GetNamedSecurityInfoW(
                path.as_ptr(),
                SE_FILE_OBJECT,
                list,
                null_mut(),
                null_mut(),
                &raw mut old,
                null_mut(),
                &raw mut descriptor,
            );
            // With no list everyone has access, and a list of one entry would lock the user out.
            if code == 0 && !old.is_null() {
                code = SetEntriesInAclW(1, &raw const entry, old, &raw mut new);
                if code == 0 {
                    code =
                        SetNamedSecurityInfoW(path.as_ptr(), SE_FILE_OBJECT, list, null_mut(), null_mut(), new, null());
                }
            }
            LocalFree(new.cast());
            LocalFree(descriptor);
            code
        };
        if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
    }
}

/// Two runs that read, change and write the same list at once would lose an entry. Held until the file is closed.
fn take_turn() -> io::Result<std::fs::File> {
    let folder =
        PathBuf::from(std::env::var_os("LOCALAPPDATA").ok_or_else(|| io::Error::other("LOCALAPPDATA is not set"))?);
    let file =
        std::fs::File::options().write(true).create(true).truncate(false).open(folder.join("skillgate-access.lock"))?;
    file.lock().map(|()| file)
}

impl Drop for Container {
    fn drop(&mut self) {
        let _turn = take_turn();
        for path in &self.granted {
            let _ = self.change(path, REVOKE_ACCESS, 0);
        }
        // SAFETY: the name ends in a NUL, and `sid` came from creating the profile and is not used again.
        unsafe {
            DeleteAppContainerProfile(wide(&self.name).as_ptr());
            FreeSid(self.sid);
        }
    }
}
