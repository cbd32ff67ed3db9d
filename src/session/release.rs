//! The tool `ask_to_read`: the one way in which a file's content reaches a model.
//!
//! Invariant: a person is asked each time, whatever was approved, and the release is in the log before it is made.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio_util::sync::CancellationToken;

use super::Session;
use super::call::ConfirmationChannel;
use super::caller::Caller;
use super::tools::{AskToRead, BuiltIn, JsonObject, typed};
use super::view::{ModelView, Subject};
use crate::error::{Kind, Result};
use crate::run::{Content, Release};
use crate::store::log::{self, Action, Entry, RunId};

impl Session {
    pub async fn ask_to_read(
        self: &Arc<Self>,
        arguments: JsonObject,
        channel: impl ConfirmationChannel,
        cancel: CancellationToken,
    ) -> ModelView<Content> {
        match self.release(arguments, channel, &cancel).await {
            Ok(content) => ModelView::of_logged(Ok(content)),
            Err(error) => self.refuse(Subject::tool(BuiltIn::AskToRead), error),
        }
    }

    async fn release(
        self: &Arc<Self>,
        arguments: JsonObject,
        channel: impl ConfirmationChannel,
        cancel: &CancellationToken,
    ) -> Result<Content> {
        let _place = self.take_place_in_line()?;
        let activity = self.show_activity(&RunId::random(), &BuiltIn::AskToRead, None);
        let prepare = |session: &Self| {
            session.require_reading_allowed()?;
            let AskToRead { path, reason } = typed(arguments)?;
            session.runner.prepare_release(&path, &reason)
        };
        let Release { file, content, question } = self.limited(&self.looking_up, prepare).await?;
        if !self.is_confirmed(question, &channel, &activity, cancel).await? {
            return Err(Kind::NotConfirmed
                .because("the user did not release the file")
                .hint("Go on without it, and ask again only if the user says so."));
        }
        self.blocking(move |session| {
            // Minutes may have passed in the question.
            session.require_reading_allowed()?;
            let tool = Some(BuiltIn::AskToRead.to_string());
            let entry = Entry { tool, released: Some(file), ..session.log_entry(Action::Release) };
            let told = match &content {
                Content::Text(text) => text.clone(),
                Content::Picture { media_type, bytes } => {
                    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
                }
            };
            log::append_with_answer(&session.home, entry, told)?;
            Ok(content)
        })
        .await
    }

    pub(super) fn require_reading_allowed(&self) -> Result<()> {
        let hint = "Go on without the file's content.";
        if !matches!(self.caller, Caller::Assistant { .. }) {
            return Err(Kind::Refused.because("nobody is there to release a file").hint(hint));
        }
        if !self.home.policy()?.allows_reading {
            return Err(Kind::Refused
                .because("`allow_reading = false` in the configuration lets no file be released")
                .hint(hint));
        }
        Ok(())
    }
}
