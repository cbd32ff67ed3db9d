//! Gives the rule in `mask` what it needs to know of one run: whose words pass, and what the inputs hold.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::prepared::PreparedRun;
use crate::mask::{Context, Masked, Masker, Placeholders, Revealing, Search, Vocabulary, is_too_small_to_hide};
use crate::skill::manifest::Reveal;
use crate::skill::{Digest, authors_text};
use crate::store::Snapshot;

const MAX_VOCABULARIES: usize = 8;

/// The words of the skills that ran last. Reading them again would cost more than all the rest of masking.
#[derive(Default)]
pub struct Vocabularies(Mutex<VecDeque<(Digest, Arc<Vocabulary>)>>);

impl Vocabularies {
    pub fn of(&self, skill: &Snapshot) -> Arc<Vocabulary> {
        let mut kept = self.0.lock();
        let known = kept.iter().position(|(digest, _)| digest == skill.digest()).and_then(|index| kept.remove(index));
        let read = || Arc::new(Vocabulary::of(authors_text(&skill.skill().manifest, skill.files())));
        let words = known.map_or_else(read, |(_, words)| words);
        kept.push_front((skill.digest().clone(), words.clone()));
        kept.truncate(MAX_VOCABULARIES);
        words
    }
}

/// What a skill has kept, and what a host answers to the user's key, is as private as their files.
fn has_unsearched_data(run: &PreparedRun) -> bool {
    run.approved.script().state || !run.approved.script().credentials.is_empty()
}

pub struct Masking {
    /// `None` for a run that has nothing to hide.
    masker: Option<Masker>,
    placeholders: Arc<Placeholders>,
    /// The values that went in as placeholders or settings. They are masked even where the manifest reveals.
    secrets: BTreeSet<String>,
    revealed_metrics: Vec<String>,
    /// Each part of a name that was masked so far. Folders repeat in many names.
    parts: HashMap<String, Masked>,
    /// While this is set, the texts are masked only to learn which numbers to search for.
    is_rehearsal: bool,
}

impl Masking {
    /// `our_words` are those that skillgate itself puts into names.
    pub(super) fn of(
        run: &PreparedRun,
        vocabularies: &Vocabularies,
        placeholders: Arc<Placeholders>,
        our_words: String,
    ) -> Self {
        let (revealing, revealed_metrics) = match run.approved.script().reveals() {
            Reveal::All => (Revealing::All, Vec::new()),
            Reveal::Metrics(names) => (Revealing::Named, names),
        };
        let (settings, mut secrets) = (run.arguments.settings(), run.secrets.clone());
        let is_private = !secrets.is_empty()
            || !settings.is_empty()
            || revealing == Revealing::Named && (run.inputs.has_users_files() || has_unsearched_data(run));
        let masker = is_private.then(|| {
            let drafts = run.inputs.named.iter().filter_map(|input| Some(input.draft.as_ref()?.written.as_str()));
            let written = run.arguments.words().chain(drafts.map(str::to_owned));
            let model = Vocabulary::of(written.map(|text| Placeholders::blank(&text)).chain([our_words]));
            let author = vocabularies.of(run.approved.snapshot());
            secrets.extend(settings.texts().filter(|value| !is_too_small_to_hide(value, &author)));
            Masker::new(author, model, &secrets, revealing, run.inputs.bytes())
        });
        Self { masker, placeholders, secrets, revealed_metrics, parts: HashMap::new(), is_rehearsal: false }
    }

    /// Lets the metrics that the manifest reveals pass in the whole result.
    pub fn reveal(&mut self, metrics: &Map<String, Value>) {
        let Some(masker) = &mut self.masker else { return };
        for metric in self.revealed_metrics.iter().filter_map(|name| metrics.get(name)) {
            masker.reveal_metric(metric);
        }
    }

    /// Lets a name that the model is told anyway pass wherever the script mentions it, numbers and all.
    pub fn reveal_name_if_unmasked(&mut self, name: &str) {
        if name.split('/').all(|part| self.part_of_name(part).hidden.is_empty())
            && let Some(masker) = &mut self.masker
        {
            masker.reveal(name);
            masker.reveal(name.rsplit(['/', ':']).next().filter(|own| own.contains('.')).unwrap_or(name));
        }
    }

    /// Does `work`, which masks some texts. The inputs are read once for all of them, and only if they hold a number or a
    /// date that could be one of the inputs' values.
    pub(super) fn together<T>(&mut self, run: &PreparedRun, work: impl Fn(&mut Self) -> T) -> T {
        if self.masker.is_some() {
            self.is_rehearsal = true;
            work(self);
            self.is_rehearsal = false;
        }
        if let Some(masker) = &mut self.masker
            && let questions = masker.take_questions()
            && !questions.is_empty()
        {
            let secrets: String = self.secrets.iter().flat_map(|secret| [secret, "\t"]).collect();
            let search = Search::new(questions, run.inputs.bytes());
            masker.learn(run.inputs.search(&run.folder.inputs(), &secrets, search, has_unsearched_data(run)));
            self.parts.clear();
        }
        work(self)
    }

    /// Cut at `limit` characters. The cut comes last, since half a value could pass where the whole does not.
    pub fn text(&mut self, text: &str, context: Context, limit: usize) -> String {
        let masked = self.mask(text, context);
        if self.is_rehearsal { String::new() } else { self.placeholders.show(&masked, limit) }
    }

    pub fn metrics(&mut self, metrics: &Map<String, Value>) -> Map<String, Value> {
        let Self { masker: Some(masker), placeholders, is_rehearsal, revealed_metrics, .. } = self else {
            return metrics.clone();
        };
        let mut show =
            |masked: &Masked| if *is_rehearsal { String::new() } else { placeholders.show(masked, usize::MAX) };
        masker.mask_metrics(metrics, revealed_metrics, &mut show)
    }

    /// One part of a path.
    pub(super) fn part_of_name(&mut self, part: &str) -> Masked {
        if let Some(known) = self.parts.get(part) {
            return known.clone();
        }
        let masked = self.mask(part, Context::Name);
        self.parts.insert(part.to_owned(), masked.clone());
        masked
    }

    /// A delivered file's name, part by part.
    pub fn name(&mut self, name: &str) -> String {
        let mut show = |part| {
            let masked = self.part_of_name(part);
            if self.is_rehearsal { String::new() } else { self.placeholders.show(&masked, usize::MAX) }
        };
        name.split('/').map(&mut show).collect::<Vec<_>>().join("/")
    }

    fn mask(&mut self, text: &str, context: Context) -> Masked {
        match &mut self.masker {
            Some(masker) => masker.mask(text, context),
            None => Masked { text: text.to_owned(), hidden: Vec::new() },
        }
    }
}
