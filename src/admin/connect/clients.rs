//! What differs between the clients.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::store::names_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}
serde_plain::derive_display_from_serialize!(Client);

/// Where this user's programs keep their settings.
#[derive(Clone, Debug)]
pub struct UserFolders {
    pub home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub config: PathBuf,
    /// `%LOCALAPPDATA%\Packages`, on Windows.
    pub packages: Option<PathBuf>,
    pub codex: Option<PathBuf>,
    /// For the clients whose servers belong to a project.
    pub project: PathBuf,
}

impl Client {
    pub const ALL: [Self; 6] =
        [Self::ClaudeDesktop, Self::ClaudeCode, Self::Cursor, Self::Vscode, Self::Codex, Self::Gemini];

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    pub fn config_file(self, user: &UserFolders) -> PathBuf {
        match self {
            Self::ClaudeDesktop => store_build(user)
                .unwrap_or_else(|| user.config.clone())
                .join("Claude")
                .join("claude_desktop_config.json"),
            Self::ClaudeCode => user.project.join(".mcp.json"),
            Self::Cursor => user.project.join(".cursor").join("mcp.json"),
            Self::Vscode => user.project.join(".vscode").join("mcp.json"),
            Self::Codex => user.codex.clone().unwrap_or_else(|| user.home.join(".codex")).join("config.toml"),
            Self::Gemini => user.home.join(".gemini").join("settings.json"),
        }
    }

    /// The key under which the file lists servers.
    pub(super) fn section(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }

    /// Seconds, safely below the time after which the client gives a call up.
    pub fn detach_after(self) -> Option<u32> {
        match self {
            Self::ClaudeDesktop => Some(45),
            Self::Cursor | Self::Codex => Some(240),
            Self::Gemini => Some(540),
            Self::ClaudeCode | Self::Vscode => None,
        }
    }

    pub fn can_ask(self) -> bool {
        !matches!(self, Self::ClaudeDesktop | Self::Gemini)
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Quit Claude Desktop fully and restart it, now and after each new approval.",
            Self::ClaudeCode => "Restart Claude Code in this folder, and allow the project's server when it asks.",
            Self::Cursor => "Restart Cursor with this folder open, and turn the server on in its MCP settings.",
            Self::Vscode => "No restart is needed: open this folder in VS Code and trust the server when it asks.",
            Self::Codex => "Restart Codex, now and after each new approval.",
            Self::Gemini => "Restart Gemini CLI.",
        }
    }
}

/// The packaged Windows build reads its settings from inside its package's folder.
fn store_build(user: &UserFolders) -> Option<PathBuf> {
    let packages = user.packages.as_ref()?;
    let package = names_in(packages).ok()?.into_iter().find(|name| name.starts_with("Claude_"))?;
    Some(packages.join(package).join("LocalCache").join("Roaming"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packaged_claude_desktop_is_preferred_where_it_is_installed() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        let user = UserFolders {
            home: root.clone(),
            config: root.join("Roaming"),
            packages: Some(root.clone()),
            codex: None,
            project: root.clone(),
        };
        assert_eq!(Client::ClaudeDesktop.config_file(&user), root.join("Roaming/Claude/claude_desktop_config.json"));
        std::fs::create_dir(root.join("Claude_abc")).unwrap();
        assert!(
            Client::ClaudeDesktop.config_file(&user).starts_with(root.join("Claude_abc/LocalCache/Roaming/Claude"))
        );
    }
}
