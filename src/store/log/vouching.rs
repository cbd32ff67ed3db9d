//! What can be said of one line without following the whole chain, which only `verify` does.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;

use super::chain::Link;
use super::entry::Doubt;
use super::lines::{self, Position};
use super::{paths, seal};
use crate::skill::Digest;
use crate::store::Home;

/// Not so in a home of format 1 to which nothing was appended yet.
pub fn has_chain(home: &Home) -> io::Result<bool> {
    if paths::head(home).exists() || paths::seal(home).exists() {
        return Ok(true);
    }
    let mut is_found = false;
    lines::forwards(home, Position::default(), |line| {
        is_found = Link::of(line).is_some();
        Ok(if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(is_found)
}

pub struct LineCheck<'a> {
    home: &'a Home,
    /// Read at the first line that has no hash of its own. `None` if the chain has not begun.
    sealed: OnceCell<Option<BTreeSet<Digest>>>,
}

impl<'a> LineCheck<'a> {
    pub fn new(home: &'a Home) -> Self {
        Self { home, sealed: OnceCell::new() }
    }

    pub fn doubt_about(&self, line: &[u8]) -> Option<Doubt> {
        if let Some(link) = Link::of(line) {
            return (!link.fits(line)).then_some(Doubt::Edited);
        }
        // A seal that cannot be read vouches for nothing.
        let read_seal = || seal::read(self.home).into_iter().flat_map(|seal| seal.lines).collect();
        let sealed = self.sealed.get_or_init(|| has_chain(self.home).unwrap_or(true).then(read_seal)).as_ref()?;
        (!sealed.contains(&Digest::of(line))).then_some(Doubt::Unchained)
    }
}
