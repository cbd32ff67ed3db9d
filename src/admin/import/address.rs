//! The address of a git repository, as a person pastes it.

use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Url;

const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];

/// A repository, and for the address of a page in it, the ref and folder that the page shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub url: String,
    pub reference: Option<String>,
    pub folder: Option<String>,
}

impl Address {
    /// A mistyped address counts too, so that git can say what is wrong with it.
    pub fn is_url(source: &str) -> bool {
        let has_scheme = source.split_once("://").is_some_and(|(scheme, _)| SCHEMES.contains(&scheme));
        // Git's short form for SSH, as in git@host:owner/name, is not a URL.
        let is_like_scp = source.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
        has_scheme || is_like_scp && !Path::new(source).exists()
    }

    /// The GitHub address that `owner/repo` is short for, unless there is such a path.
    pub fn of_shorthand(source: &str) -> Option<String> {
        let (owner, repository) = source.split_once('/')?;
        let is_name = |name: &str, marks: &str| {
            name.chars().all(|one| one.is_ascii_alphanumeric() || marks.contains(one))
                && name.chars().any(|one| one.is_ascii_alphanumeric())
        };
        // `downloads/pdf.zip` is a mistyped path, whose name GitHub need not hear.
        let is_file_name = [".zip", ".skill", "/skill.md"].iter().any(|ending| source.to_lowercase().ends_with(ending));
        let is_missing = Path::new(source).symlink_metadata().is_err_and(|error| {
            matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory)
        });
        let is_short = is_name(owner, "-_") && is_name(repository, "-_.") && !is_file_name && is_missing;
        is_short.then(|| format!("https://github.com/{source}"))
    }

    pub fn parse(source: &str) -> Self {
        let source = source.trim_end_matches('/');
        let whole_repository = || Self { url: source.to_owned(), reference: None, folder: None };
        web_url(source).and_then(Self::of_page).unwrap_or_else(whole_repository)
    }

    /// A page's path is `OWNER/NAME/tree/REF/FOLDER`, or has `blob` and ends in a file. GitLab puts `-` before either.
    fn of_page(mut url: Url) -> Option<Self> {
        let segments: Vec<&str> = url.path_segments()?.filter(|segment| !segment.is_empty()).collect();
        let at = (2..segments.len()).find(|&at| matches!(segments[at], "tree" | "blob"))?;
        let (reference, mut folder) = segments[at + 1..].split_first()?;
        if segments[at] == "blob" {
            folder = folder.split_last().map_or(folder, |(_file, parents)| parents);
        }
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (reference, folder) = (decode(reference), decode(&folder.join("/")));
        let repository = segments[..at].join("/");
        url.set_path(repository.trim_end_matches("/-"));
        url.set_query(None);
        url.set_fragment(None);
        Some(Self { url: url.into(), reference: Some(reference), folder: (!folder.is_empty()).then_some(folder) })
    }

    /// Without the password or token that a web address may hold.
    pub fn shown(&self) -> String {
        let Some(mut url) = web_url(&self.url) else {
            // In a web address that cannot be parsed, anything before an `@` may be a token.
            let after_login = self.url.rsplit_once('@').filter(|_| self.url.starts_with("http"));
            return after_login.map_or(self.url.as_str(), |(_, rest)| rest).to_owned();
        };
        // These fail only for a URL without a host, and a web address has one.
        let _ = url.set_username("");
        let _ = url.set_password(None);
        url.into()
    }
}

fn web_url(source: &str) -> Option<Url> {
    Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_of_a_page_names_its_ref_and_folder() {
        for page in
            ["tree/v2/skills/my%20pdf/", "blob/v2/skills/my%20pdf/SKILL.md#usage", "-/tree/v2/skills/my%20pdf?x=1"]
        {
            let (url, reference, folder) =
                ("https://host.test/o/r".into(), Some("v2".into()), Some("skills/my pdf".into()));
            assert_eq!(Address::parse(&format!("https://host.test/o/r/{page}")), Address { url, reference, folder });
        }
        assert_eq!(Address::parse("https://host.test/tree/blob").reference, None);
    }

    #[test]
    fn a_token_is_not_shown() {
        assert_eq!(Address::parse("https://me:to@ken@host.test/o/r@1").shown(), "https://host.test/o/r@1");
        assert_eq!(Address::parse("https://me:token@host.test:port/o/r").shown(), "host.test:port/o/r");
    }
}
