//! What a run may reach over the network, and the variables that go with it.
//!
//! Invariant: a credential's value goes from the home to the proxy's rules. The script's variable gets a stand-in.

use super::run_folder::{self, RunFolder};
use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::runtime::Variables;
use crate::sandbox::{Binding, Credentials, Reach, Rules, Sandbox};
use crate::store::{Config, Home};
use crate::text;

const CERTIFICATE_VARIABLES: [&str; 6] = [
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "HTTPLIB2_CA_CERTS",
];

/// Whether this machine can give the script its hosts, and this home its credentials.
pub fn check_ready(home: &Home, approved: &ApprovedScript) -> Result<()> {
    match Sandbox::hosts_refusal().filter(|_| !approved.script().network.is_denied()) {
        Some(why) => Err(Kind::NotReady.because(why).hint("Run skillgate under WSL2 for this script.")),
        None => bindings(home, approved).map(drop),
    }
}

pub fn stage(
    home: &Home,
    approved: &ApprovedScript,
    folder: &RunFolder,
    config: &Config,
) -> Result<(Reach, Variables)> {
    let (script, mut variables) = (approved.script(), Variables::new());
    if script.network.is_denied() {
        return Ok((Reach::Nothing, variables));
    }
    let mut rules =
        Rules { hosts: script.network.hosts().clone(), connect_to: config.connect_to(), ..Rules::default() };
    let own_roots = config.ca_file.as_ref().map(fs_err::read).transpose();
    let mut trusted = own_roots.map_err(|error| Error::from(error).about("ca_file in config.toml"))?;

    let bindings = bindings(home, approved)?;
    for credential in &script.credentials {
        // A trial has no bindings. Its stand-in stands for nothing, and reaches the host as it is.
        let binding = bindings.iter().find(|binding| binding.credential == *credential);
        let stand_in = binding.map_or_else(Binding::random_stand_in, |binding| binding.stand_in.clone());
        variables.push((credential.env.to_string(), stand_in));
    }
    if !bindings.is_empty() {
        let (credentials, bundle) = Credentials::new(bindings, &trusted.unwrap_or_default()).map_err(|failure| {
            Kind::Refused.because(format!("the proxy cannot set up TLS: {failure}")).hint("Fix that, then try again.")
        })?;
        rules.credentials = credentials;
        trusted = Some(bundle.into_bytes());
    }
    if let Some(certificates) = trusted {
        folder.write_for_script(run_folder::CERTIFICATES, &certificates)?;
        let path = folder.work().join(run_folder::CERTIFICATES);
        variables.extend(CERTIFICATE_VARIABLES.map(|name| (name.to_owned(), path.to_string_lossy().into_owned())));
    }
    Ok((Reach::Hosts(rules), variables))
}

/// Each of the script's credentials with a new stand-in, or the commands that would give those that are missing.
fn bindings(home: &Home, approved: &ApprovedScript) -> Result<Vec<Binding>> {
    let wanted = &approved.script().credentials;
    // Any folder can take an installed skill's name, and nobody has approved the one of a trial.
    if wanted.is_empty() || approved.is_trial() {
        return Ok(Vec::new());
    }
    let id = approved.id();
    let saved = home.saved_credentials(&id.skill)?;
    let (mut bindings, mut missing, mut commands) = (Vec::new(), Vec::new(), Vec::new());
    for credential in wanted {
        let (env, host) = (&credential.env, &credential.host);
        if let Some(value) = saved.get(env).and_then(|given| given.value_for(host)) {
            let stand_in = Binding::random_stand_in();
            bindings.push(Binding { credential: credential.clone(), stand_in, value: value.to_owned() });
        } else {
            let aside = if saved.contains_key(env) { " (the saved one was given for another host)" } else { "" };
            missing.push(format!("{env} for {host}{aside}"));
            commands.push(format!("`skillgate credential {} {env}`", id.skill));
        }
    }
    if missing.is_empty() {
        return Ok(bindings);
    }
    Err(Kind::NotReady
        .because(format!("{id} lacks a credential: {}", text::list(missing)))
        .hint(format!(
            "A person must run {} in a terminal. The value must never be typed into a chat.",
            commands.join(" and ")
        ))
        .on_a_page("Give it on the skill's Settings page."))
}
