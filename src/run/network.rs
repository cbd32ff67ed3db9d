//! What a run may reach over the network, and the variables that go with it.

use super::run_folder::{self, RunFolder};
use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::runtime::Variables;
use crate::sandbox::{Reach, Rules, Sandbox};
use crate::store::{Config, Home};

const CERTIFICATE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// Whether this machine can give the script its hosts.
pub fn check_ready(_home: &Home, approved: &ApprovedScript) -> Result<()> {
    match Sandbox::hosts_refusal().filter(|_| !approved.script().network.is_denied()) {
        Some(why) => Err(Kind::NotReady.because(why).hint("Run skillgate under WSL2 for this script.")),
        None => Ok(()),
    }
}

pub fn stage(
    _home: &Home,
    approved: &ApprovedScript,
    folder: &RunFolder,
    config: &Config,
) -> Result<(Reach, Variables)> {
    let (network, mut variables) = (&approved.script().network, Variables::new());
    if network.is_denied() {
        return Ok((Reach::Nothing, variables));
    }
    if let Some(certificates) = &config.ca_file {
        let copy = folder.work().join(run_folder::CERTIFICATES);
        fs_err::copy(certificates, &copy).map_err(|error| Error::from(error).about("ca_file in config.toml"))?;
        variables.extend(CERTIFICATE_VARIABLES.map(|name| (name.to_owned(), copy.to_string_lossy().into_owned())));
    }
    Ok((Reach::Hosts(Rules { hosts: network.hosts().clone(), connect_to: config.connect_to() }), variables))
}
