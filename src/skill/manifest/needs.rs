//! What a script needs besides its code and its inputs: programs, packages and credentials.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::{Host, Network};
use crate::error::{Error, Kind, Result};
use crate::skill::checked_string;
use crate::text;

/// skillgate and the runtimes set variables with these names, or take orders from them.
const RESERVED_NAMES: &[&str] =
    &["PATH", "HOME", "TMPDIR", "TEMP", "TMP", "LANG", "TZ", "USER", "LOGNAME", "PWD", "BASH_ENV"];
const RESERVED_STARTS: &[&str] = &["CW_", "SKILLGATE_", "LC_", "LD_", "DYLD_", "PYTHON", "NODE_", "SSL_CERT_"];
const RESERVED_ENDS: &[&str] = &["_PROXY", "_CA_BUNDLE", "_CA_CERTS", "_CAINFO"];

/// A key or token that the proxy puts into the script's requests to one host.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Credential {
    /// The variable in which the script finds a stand-in for the value.
    pub env: VariableName,
    /// The one host that gets the real value. It must be in `network` too.
    #[schemars(with = "String")]
    pub host: Host,
}

impl fmt::Display for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, sent only to {}", self.env, self.host)
    }
}

/// The name of a variable that may stand for a credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct VariableName(String);
checked_string!(VariableName);

impl FromStr for VariableName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_name = name.len() <= 100
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            return Err(Kind::BadInput.because(format!("{} is not a variable's name", text::quoted(name))));
        }
        let upper = name.to_ascii_uppercase();
        if RESERVED_NAMES.contains(&upper.as_str())
            || RESERVED_STARTS.iter().any(|start| upper.starts_with(start))
            || RESERVED_ENDS.iter().any(|end| upper.ends_with(end))
        {
            return Err(Kind::BadInput.because(format!("the variable {name} has another use, and cannot hold a key")));
        }
        Ok(Self(name.to_owned()))
    }
}

pub(super) fn read_programs(fields: &mut Fields) -> Vec<String> {
    read_names(fields, "programs", "[soffice]", "._-+")
}

pub(super) fn read_packages(fields: &mut Fields) -> Vec<String> {
    read_names(fields, "packages", "[pandas]", "._-@/")
}

/// A list of names that hold letters, digits and the characters of `punctuation`.
fn read_names(fields: &mut Fields, key: &'static str, example: &str, punctuation: &str) -> Vec<String> {
    let names: Vec<String> = fields.optional(key, example).unwrap_or_default();
    let is_plain = |name: &str| {
        (1..=214).contains(&name.len())
            && !name.starts_with(['.', '-'])
            && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
    };
    for name in names.iter().filter(|name| !is_plain(name)) {
        let fix = format!("Give the name alone, with no path or version: `{key}: {example}`.");
        fields.problem(key, format!("{} is not a plain name", text::quoted(name)), &fix);
    }
    names
}

pub(super) fn read_credentials(fields: &mut Fields, network: &Network) -> Vec<Credential> {
    let example = "[{ env: CRM_TOKEN, host: api.example.com }]";
    let written: Vec<serde_yaml::Value> = fields.optional("credentials", example).unwrap_or_default();
    let mut credentials: Vec<Credential> = Vec::new();
    for (index, entry) in written.into_iter().enumerate() {
        let key = format!("credentials[{index}]");
        let Some(credential) = fields.child(&key, entry, read_credential) else { continue };
        if !network.hosts().contains(&credential.host) {
            let fix = format!("Allow it: `network: allowlist:{}`.", credential.host);
            fields.problem(&key, format!("the script may not reach {}", credential.host), &fix);
        }
        if credentials.iter().any(|earlier| earlier.env == credential.env) {
            fields.problem(&key, format!("{} is named twice", credential.env), "A credential goes to one host.");
        }
        credentials.push(credential);
    }
    credentials
}

fn read_credential(fields: &mut Fields) -> Option<Credential> {
    let env = fields.required("env", "CRM_TOKEN");
    let host = fields.required("host", "api.example.com");
    Some(Credential { env: env?, host: host? })
}
