//! Puts the real values in the place of their stand-ins, in a request's headers and address. Its body is never changed.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::echoes::Swap;
use super::reply::Failure;
use crate::skill::manifest::{Credential, VariableName};

/// All that can have a meaning in a path or a query. The colon has none, and some hosts want it as it is.
const ENCODED_IN_ADDRESS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// A longer one is sent on as it is. Each login is searched for in the answer, and that search must stay small.
const MAX_LOGIN_BYTES: usize = 1024;
const MAX_PLACES: usize = 16;

/// A credential's value, and what the script gets in its place.
pub struct Binding {
    pub credential: Credential,
    pub stand_in: String,
    /// Printable ASCII.
    pub value: String,
}

impl Binding {
    /// Only letters and digits, so that no client encodes it on the way.
    pub fn random_stand_in() -> String {
        format!("skillgate{}", uuid::Uuid::new_v4().simple())
    }

    pub(super) fn swap(&self) -> Swap {
        Swap { real: self.value.clone(), stand_in: self.stand_in.clone() }
    }
}

/// The changes to one request.
pub struct Substitution<'a> {
    bindings: &'a [Binding],
    places: usize,
    /// The credentials that the request now carries.
    pub used: BTreeSet<&'a VariableName>,
    /// The base64 of each Basic login, as it is sent and as the script wrote it.
    pub logins: Vec<Swap>,
}

impl<'a> Substitution<'a> {
    pub fn apply(bindings: &'a [Binding], request: &mut Parts) -> Result<Self, Failure> {
        let mut done = Self { bindings, places: 0, used: BTreeSet::new(), logins: Vec::new() };
        let path = request.uri.path_and_query().map_or("/", |path| path.as_str());
        let path = done.fill(path.as_bytes(), |value| utf8_percent_encode(value, ENCODED_IN_ADDRESS).to_string())?;
        request.uri = hyper::http::uri::PathAndQuery::try_from(path)?.into();
        for header in request.headers.values_mut() {
            let filled = match done.fill_login(header)? {
                Some(login) => login.into_bytes(),
                None => done.fill(header.as_bytes(), str::to_owned)?,
            };
            *header = HeaderValue::try_from(filled)?;
        }
        Ok(done)
    }

    /// Basic authentication hides the stand-in in base64. `None` if this header holds no such login.
    fn fill_login(&mut self, header: &HeaderValue) -> Result<Option<String>, Failure> {
        let Some((scheme, written)) = header.to_str().ok().and_then(|text| text.split_once(' ')) else {
            return Ok(None);
        };
        if !scheme.eq_ignore_ascii_case("basic") || written.len() > MAX_LOGIN_BYTES {
            return Ok(None);
        }
        let written = written.trim();
        let Ok(login) = BASE64_STANDARD_NO_PAD.decode(written.trim_end_matches('=')) else { return Ok(None) };
        let filled = self.fill(&login, str::to_owned)?;
        if filled == login {
            return Ok(None);
        }
        let sent = BASE64_STANDARD.encode(filled);
        self.logins.push(Swap { real: sent.clone(), stand_in: written.to_owned() });
        Ok(Some(format!("{scheme} {sent}")))
    }

    fn fill(&mut self, written: &[u8], encode: impl Fn(&str) -> String) -> Result<Vec<u8>, Failure> {
        let mut text = written.to_vec();
        for Binding { credential, stand_in, value } in self.bindings {
            while let Some(start) = memchr::memmem::find(&text, stand_in.as_bytes()) {
                self.places += 1;
                if self.places > MAX_PLACES {
                    return Err(format!("one request may hold a credential in {MAX_PLACES} places at most").into());
                }
                text.splice(start..start + stand_in.len(), encode(value).into_bytes());
                self.used.insert(&credential.env);
            }
        }
        Ok(text)
    }
}
