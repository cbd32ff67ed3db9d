//! The tools with which a model finds skills, reads them, and finds files. None of them changes anything.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Session;
use super::listing::{ListedScript, ListedSkill};
use super::search::ranked;
use super::tools::{BuiltIn, JsonObject, ListFiles, ListSkills, ReadSkill, typed};
use super::view::ModelView;
use crate::error::{Kind, Result};
use crate::run::ListedFile;
use crate::skill::{INSTRUCTIONS_FILE, SkillName, SkillPath};
use crate::store::Snapshot;
use crate::text;

const SCRIPTS_PER_PAGE: usize = 20;
const FILES_PER_PAGE: usize = 100;
const BYTES_PER_PAGE: usize = 40_000;
const MAX_KINDS_LEFT_OUT: usize = 10;
const MAX_OTHER_FILES: usize = 60;

/// One page of `total` items, counted from 1.
struct Page {
    range: std::ops::Range<usize>,
    next: Option<usize>,
}

impl Page {
    fn of(number: Option<usize>, size: usize, total: usize) -> Self {
        let number = number.unwrap_or(1).max(1);
        let end = number.saturating_mul(size);
        Self { range: (end - size).min(total)..end.min(total), next: (end < total).then(|| number + 1) }
    }

    fn mark(&self, mut answer: Value) -> Value {
        if let Some(next) = self.next {
            answer["next_page"] = json!(next);
        }
        answer
    }
}

impl Session {
    pub async fn list_skills(self: &Arc<Self>, arguments: JsonObject) -> ModelView<Value> {
        self.look_up(BuiltIn::ListSkills, json!(arguments), |session| session.page_of_skills(typed(arguments)?)).await
    }

    pub async fn read_skill(self: &Arc<Self>, arguments: JsonObject) -> ModelView<String> {
        self.look_up(BuiltIn::ReadSkill, json!(arguments), |session| session.page_of_text(typed(arguments)?)).await
    }

    pub async fn list_files(self: &Arc<Self>, arguments: JsonObject) -> ModelView<Value> {
        self.look_up(BuiltIn::ListFiles, json!(arguments), |session| session.page_of_files(typed(arguments)?)).await
    }

    fn page_of_skills(&self, ListSkills { query, page }: ListSkills) -> Result<Value> {
        self.catalog.require_usable_config()?;
        let listing = self.listing()?;
        let hits = listing.skills.iter().flat_map(|skill| {
            let scripts = skill.scripts.iter().map(Some).chain(skill.scripts.is_empty().then_some(None));
            scripts.map(move |script| (skill, script))
        });
        let hits = ranked(hits.collect(), &query.unwrap_or_default());
        let page = Page::of(page, SCRIPTS_PER_PAGE, hits.len());
        let mut skills = indexmap::IndexMap::<_, (&ListedSkill, Vec<Value>)>::new();
        for (skill, script) in &hits[page.range.clone()] {
            skills
                .entry(skill.name.as_str())
                .or_insert((skill, Vec::new()))
                .1
                .extend(script.map(|script| self.describe(script)));
        }
        let skills = skills
            .values()
            .map(|(skill, scripts)| json!({"name": skill.name, "description": skill.description, "scripts": scripts}));
        Ok(page.mark(json!({"skills": skills.collect::<Value>(), "matches": hits.len()})))
    }

    fn describe(&self, script: &ListedScript) -> Value {
        let (key, value) = match &script.tool {
            Ok(_) if self.selection.is_compact => ("tool", BuiltIn::RunSkillScript.to_string()),
            Ok(tool) => ("tool", tool.name.clone()),
            Err(why) => ("not_offered", why.clone()),
        };
        json!({"name": script.id.script, "description": text::cut(&script.description, 300), key: value})
    }

    fn page_of_text(&self, ReadSkill { skill, path, page }: ReadSkill) -> Result<String> {
        let snapshot = self.served_skill(&skill)?;
        let whole = match path.filter(|path| !path.is_empty() && !path.eq_ignore_ascii_case(INSTRUCTIONS_FILE)) {
            None => self.overview(&snapshot)?,
            Some(path) => match self.schemas(&skill, Some(&path))? {
                schema if schema.is_empty() => text_file(&snapshot, &path)?,
                schema => schema,
            },
        };
        let Page { range, next } = Page::of(page, BYTES_PER_PAGE, whole.len());
        if range.is_empty() && !whole.is_empty() {
            return Err(Kind::BadInput.because("there is no such page").hint("Start at page 1."));
        }
        let more = next.map(|next| format!("\n\n[Continued: call read_skill with page {next}.]")).unwrap_or_default();
        Ok(format!("{}{more}", &whole[whole.floor_char_boundary(range.start)..whole.floor_char_boundary(range.end)]))
    }

    fn overview(&self, snapshot: &Snapshot) -> Result<String> {
        let instructions = snapshot.files().get_in_any_case(INSTRUCTIONS_FILE).unwrap_or_default();
        let mut parts = vec![encoding_rs::UTF_8.decode(instructions).0.trim_end().to_owned()];
        let others = snapshot
            .files()
            .iter()
            .map(|(path, _)| path)
            .filter(|path| !path.is_hidden() && !path.as_str().eq_ignore_ascii_case(INSTRUCTIONS_FILE));
        let others = text::list(
            others
                .enumerate()
                .take(MAX_OTHER_FILES + 1)
                .map(|(at, path)| if at < MAX_OTHER_FILES { path.as_str() } else { "and more" }),
        );
        parts.extend((!others.is_empty()).then(|| format!("Other files, for `path`: {others}")));
        parts.extend(Some(self.schemas(snapshot.name(), None)?).filter(|scripts| !scripts.is_empty()));
        Ok(parts.join("\n\n---\n"))
    }

    /// How to call the skill's scripts, or the one named. Instructions written for a shell do not say.
    fn schemas(&self, skill: &SkillName, only: Option<&str>) -> Result<String> {
        let listing = self.listing()?;
        let scripts = listing.skills.iter().filter(|listed| listed.name == *skill).flat_map(|listed| &listed.scripts);
        let lines = scripts.filter(|script| only.is_none_or(|name| script.id.script.as_str() == name)).map(|script| {
            match &script.tool {
                Ok(tool) if self.selection.is_compact => {
                    format!(
                        "Script {} (call it with run_skill_script): {}{}\nArguments: {}",
                        script.id.script,
                        script.description,
                        script.about_settings,
                        json!(tool.input_schema)
                    )
                }
                Ok(tool) => format!("Script {} is the tool {}.{}", script.id.script, tool.name, script.about_settings),
                Err(why) => format!("Script {} is not offered. {why}", script.id.script),
            }
        });
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }

    fn page_of_files(&self, ListFiles { path, page }: ListFiles) -> Result<Value> {
        self.catalog.require_usable_config()?;
        let rules = self.file_rules()?;
        let listed = self.runner.list(&path.unwrap_or_default())?;
        let (mut files, mut left_out) = (Vec::new(), BTreeMap::new());
        for file in &listed.files {
            let mut fitting = rules.iter().filter(|rule| rule.accepts(&file.name)).peekable();
            let why = if fitting.peek().is_some() { "too large for every script" } else { "no script takes this type" };
            if fitting.any(|rule| file.size <= rule.max_mb << 20) {
                files.push(file);
                continue;
            }
            // What looks like an extension may be the end of a masked name.
            let kind = Some(kind_of(&file.name)).filter(|kind| left_out.contains_key(&(kind.clone(), why)));
            *left_out.entry((kind.unwrap_or_else(|| kind_of(&listed.shown(&file.name))), why)).or_insert(0) += 1;
        }
        let page = Page::of(page, FILES_PER_PAGE, files.len().max(listed.folders.len() + listed.roots.len()));
        let (skip, take) = (page.range.start, page.range.len());
        let own_folders = listed.folders.iter().skip(skip).take(take).map(|own| listed.shown(own) + "/");
        let roots = listed.roots.iter().skip(skip.saturating_sub(listed.folders.len())).cloned();
        let folders: Value = own_folders.chain(roots).take(take).collect();
        let described = |ListedFile { name, size, modified }: &ListedFile| json!({"name": listed.shown(name), "size": size, "modified": modified});
        let files: Value = files.into_iter().skip(skip).take(take).map(described).collect();
        let mut answer = json!({"folders": folders, "files": files});
        if !left_out.is_empty() {
            answer["left_out"] = json!(left_out_in_words(left_out));
        }
        Ok(page.mark(answer))
    }
}

/// A file's extension. Anything longer is part of a name that the model was not given.
fn kind_of(name: &str) -> String {
    let is_short = |end: &&str| (1..=5).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let extension = name.rsplit_once('.').map(|(_, end)| end).filter(is_short);
    extension.map_or_else(|| "other".to_owned(), |end| format!(".{}", end.to_ascii_lowercase()))
}

/// Such as "12 .pdf files (no script takes this type)", the most frequent first.
fn left_out_in_words(counts: BTreeMap<(String, &str), usize>) -> Vec<String> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let rest: usize = counts.iter().skip(MAX_KINDS_LEFT_OUT).map(|(_, count)| count).sum();
    let line = |((kind, why), count): &((String, &str), usize)| {
        format!("{} ({why})", text::count(*count, &format!("{kind} file")))
    };
    counts
        .iter()
        .take(MAX_KINDS_LEFT_OUT)
        .map(line)
        .chain((rest > 0).then(|| format!("{rest} more of other types")))
        .collect()
}

fn text_file(snapshot: &Snapshot, written: &str) -> Result<String> {
    let path: SkillPath = written.parse()?;
    let refuse = |why: &str| {
        Kind::BadInput
            .because(format!("{} {why}", text::quoted(written)))
            .hint("read_skill without `path` names the skill's files.")
    };
    let bytes = snapshot
        .files()
        .get_in_any_case(&path.as_str().to_lowercase())
        .filter(|_| !path.is_hidden())
        .ok_or_else(|| refuse("is not a file of this skill"))?;
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') { Err(refuse("is not a text file")) } else { Ok(text.into_owned()) }
}
