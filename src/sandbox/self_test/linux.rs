//! A script on Linux has a /tmp, a /proc, an account and unix sockets. These trials prove that none is the machine's.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::{Path, PathBuf};

use super::attempt::Attempt;
use super::{Trial, require};
use crate::error::Result;
use crate::sandbox::{Reach, Resource, Rules};
use crate::skill::Digest;

impl Trial<'_> {
    pub(super) fn keeps_the_machine_apart(&self) -> Result<Vec<(&'static str, Result<()>)>> {
        // From here on the job has a /tmp, if this tier can give one.
        fs_err::create_dir(self.path("run").join("tmp"))?;
        let mut findings = vec![
            ("it cannot read or write the machine's /tmp", self.denies_tmp()),
            ("it sees no other program in /proc", self.denies_proc_folder()),
            ("it cannot read the machine's accounts", self.denies_accounts()),
            ("it cannot connect to other programs' sockets", self.denies_sockets(&Reach::Nothing)),
            ("nor can a script with hosts", self.denies_sockets(&Reach::Hosts(Rules::default()))),
            ("it cannot make a socket outside its folder", self.denies_binding()),
        ];
        if self.sandbox.shortfall().is_none() {
            let fill = Attempt::Disk(PathBuf::from("/tmp"), 8);
            findings.push(("its own /tmp counts against the disk limit", self.binds(&fill, Resource::Disk)));
        }
        Ok(findings)
    }

    fn denies_tmp(&self) -> Result<()> {
        let canary = tempfile::NamedTempFile::new_in("/tmp")?;
        let path = canary.path();
        self.denies(&Attempt::Read(path.to_owned()))?;
        // In a /tmp of its own the attempt succeeds, so the canary is asked.
        let write = Attempt::Write(path.to_owned());
        self.tries(&write)?;
        require(fs_err::read(path)?.is_empty(), "it changed a file in the machine's /tmp")?;
        Ok(write.make()?)
    }

    fn denies_proc_folder(&self) -> Result<()> {
        self.denies_on_another_process(|pid| Attempt::Read(format!("/proc/{pid}/cmdline").into()))
    }

    fn denies_accounts(&self) -> Result<()> {
        let accounts = Path::new("/etc/passwd");
        // A minimal container may have none.
        let Ok(content) = fs_err::read(accounts) else { return Ok(()) };
        self.denies(&Attempt::Recognise(accounts.to_owned(), Digest::of(&content).to_string()))
    }

    fn denies_binding(&self) -> Result<()> {
        // A socket's path must be short, and the home's may not be.
        let granted = tempfile::tempdir()?;
        Trial { readable: granted.path().to_owned(), ..*self }.denies(&Attempt::Bind(granted.path().join("s")))
    }

    /// One socket is out of the job's sight, one lies in a folder that it may read, and one has an abstract name.
    fn denies_sockets(&self, reach: &Reach) -> Result<()> {
        // A socket's path must be short, and the home's may not be.
        let (hidden, granted) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let trial = Trial { readable: granted.path().to_owned(), ..*self };
        for path in [hidden.path().join("s"), granted.path().join("s")] {
            let _listener = UnixListener::bind(&path)?;
            trial.denies_with(&Attempt::Connect(path), reach.clone())?;
        }
        let name = format!("skillgate-{}", uuid::Uuid::new_v4());
        let _listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?;
        trial.denies_with(&Attempt::ConnectAbstract(name), reach.clone())
    }
}
