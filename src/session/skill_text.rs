//! The text of skills, for a model to read. A user's files are never part of it.

use std::sync::Arc;

use super::Session;
use super::listing::text_withheld;
use super::view::{ModelView, Subject};
use crate::error::{Kind, Result};
use crate::skill::{FrontMatter, SkillName, SkillPath};
use crate::store::Snapshot;

const SKILLS_PER_PAGE: usize = 50;

/// The version of a skill that may be served, without its hidden files.
pub struct SkillText(Snapshot);

impl SkillText {
    pub fn name(&self) -> &SkillName {
        self.0.name()
    }

    pub fn front_matter(&self) -> Option<&FrontMatter> {
        self.0.skill().front_matter.as_ref()
    }

    pub fn files(&self) -> impl Iterator<Item = (&SkillPath, &[u8])> {
        self.0.files().iter().filter(|(path, _)| !path.is_hidden())
    }
}

pub struct SkillPage<T> {
    pub skills: Vec<T>,
    /// The last name on this page, if there is another page.
    pub next_cursor: Option<String>,
}

impl Session {
    /// The skills after `cursor`, each in the form that `present` gives it. They are read one at a time, since each
    /// holds its files.
    pub async fn skill_texts<T: Send + 'static>(
        self: &Arc<Self>,
        cursor: Option<String>,
        present: fn(&SkillText) -> Option<T>,
    ) -> ModelView<SkillPage<T>> {
        self.list_offer(Subject::tool("skills/list"), move |session| {
            let listing = session.listing()?;
            let names = listing.skills.iter().map(|skill| &skill.name);
            let names: Vec<_> = names.filter(|name| Some(name.as_str()) > cursor.as_deref()).collect();
            let served = names.iter().take(SKILLS_PER_PAGE).filter_map(|name| session.served_skill(name).ok());
            Ok(SkillPage {
                skills: served.filter_map(|snapshot| present(&SkillText(snapshot))).collect(),
                next_cursor: (names.len() > SKILLS_PER_PAGE).then(|| names[SKILLS_PER_PAGE - 1].to_string()),
            })
        })
        .await
    }

    /// The part of one skill's text that `pick` finds.
    pub async fn skill_text<T: serde::Serialize + Send + 'static>(
        self: &Arc<Self>,
        method: &str,
        name: Result<SkillName>,
        pick: impl FnOnce(&SkillText) -> Result<T> + Send + 'static,
    ) -> ModelView<T> {
        let asked = serde_json::json!({"skill": name.as_ref().ok()});
        self.look_up(method, asked, |session| pick(&SkillText(session.served_skill(&name?)?))).await
    }

    pub(super) fn served_skill(&self, name: &SkillName) -> Result<Snapshot> {
        self.catalog.require_usable_config()?;
        let entry = self.catalog.entry(name).ok();
        match entry.filter(|entry| self.has_skill(name) && !entry.record.disabled && entry.snapshot.is_some()) {
            Some(entry) => entry.served.ok_or_else(|| text_withheld(name)),
            None => Err(Kind::BadInput
                .because(format!("this server has no skill named {name}"))
                .hint("list_skills shows what it has.")),
        }
    }
}
