//! The user that a child runs as.

use std::ffi::OsStr;
use std::io;

use nix::unistd::{self, Gid, Uid, User};

/// An entry of the system's user database, with its groups.
pub(super) struct Account {
    user: User,
    groups: Vec<nix::libc::gid_t>,
}

impl Account {
    /// The user with this name or number.
    pub fn find(name: &str) -> Result<Self, String> {
        let unreadable = |error| format!("cannot look up the user `{name}`: {error}");
        let user = match (User::from_name(name).map_err(unreadable)?, name.parse()) {
            (None, Ok(number)) => User::from_uid(Uid::from_raw(number)).map_err(unreadable)?,
            (user, _) => user,
        };
        let user = user.ok_or_else(|| format!("there is no user `{name}` on this machine"))?;
        let groups = groups(&user).map_err(unreadable)?.into_iter().map(Gid::as_raw).collect();
        Ok(Self { user, groups })
    }

    pub fn uid(&self) -> u32 {
        self.user.uid.as_raw()
    }

    pub fn is_another(&self) -> bool {
        self.user.uid != Uid::effective()
    }

    pub fn check_privilege(&self) -> Result<(), String> {
        match Uid::effective().is_root() {
            true => Ok(()),
            false => Err(format!("only a scheduler that runs as root can run a process as `{}`", self.user.name)),
        }
    }

    pub fn variables(&self) -> [(&str, &OsStr); 3] {
        let name = self.user.name.as_ref();
        [("HOME", self.user.dir.as_ref()), ("USER", name), ("LOGNAME", name)]
    }

    /// Makes this process the user's. It allocates nothing, so it may run between `fork` and `exec`.
    #[expect(unsafe_code, reason = "nix has no `setgroups` on macOS")]
    pub fn assume(&self) -> io::Result<()> {
        // SAFETY: the pointer and the length are those of a live vector, which the call only reads.
        nix::errno::Errno::result(unsafe { nix::libc::setgroups(self.groups.len() as _, self.groups.as_ptr()) })?;
        unistd::setgid(self.user.gid)?;
        Ok(unistd::setuid(self.user.uid)?)
    }
}

#[cfg(not(target_vendor = "apple"))]
fn groups(user: &User) -> nix::Result<Vec<Gid>> {
    let name = std::ffi::CString::new(user.name.as_str()).map_err(|_| nix::errno::Errno::EINVAL)?;
    unistd::getgrouplist(&name, user.gid)
}

/// macOS keeps further groups in its directory service, not in the process.
#[cfg(target_vendor = "apple")]
fn groups(user: &User) -> nix::Result<Vec<Gid>> {
    Ok(vec![user.gid])
}
