//! Which language a script is written in, and what can be told about it from its bytes alone.
//!
//! Invariant: no other module decides anything by a script's extension. How each language runs is in `runtime`.

use super::SkillPath;

const COMPILED: [&str; 8] = [".pyc", ".pyd", ".so", ".dylib", ".dll", ".exe", ".node", ".wasm"];
const TYPESCRIPT: [&str; 3] = [".ts", ".mts", ".cts"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Shell,
    /// JavaScript and TypeScript.
    Node,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Python, Self::Shell, Self::Node];

    pub fn of(path: &SkillPath) -> Option<Self> {
        Self::ALL.into_iter().find(|language| language.extensions().iter().any(|one| path.has_extension(one)))
    }

    /// Like [`Self::of`], but a file without an extension can name Python or a shell in its first line.
    pub fn of_script(path: &SkillPath, source: &[u8]) -> Option<Self> {
        if path.as_str().rsplit('/').next().is_some_and(|name| name.contains('.')) {
            return Self::of(path);
        }
        let first_line = String::from_utf8_lossy(source.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?);
        let mut programs = first_line.split_whitespace().filter_map(|word| word.rsplit('/').next());
        let program = programs.find(|word| *word != "env" && !word.starts_with('-'))?;
        match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "uv" => Some(Self::Python),
            "bash" | "sh" | "dash" => Some(Self::Shell),
            _ => None,
        }
    }

    /// The usual one.
    pub fn extension(self) -> &'static str {
        self.extensions()[0]
    }

    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Python => &[".py"],
            Self::Shell => &[".sh"],
            Self::Node => &[".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"],
        }
    }

    /// Why the interpreter would compute something else than the author meant, without failing.
    pub fn misreading(self, source: &[u8]) -> Option<&'static str> {
        match self {
            Self::Shell if source.windows(2).any(|pair| pair == b"\r\n") => {
                Some("it has Windows line endings (CRLF), and bash takes each CR for part of a word")
            }
            Self::Shell if source.starts_with("\u{feff}".as_bytes()) => {
                Some("it starts with a byte order mark, which bash takes for part of its first word")
            }
            Self::Shell | Self::Python | Self::Node => None,
        }
    }

    /// How the interpreter could read this source differently from a reviewer, as words that follow the file's name.
    pub fn review_notice(self, source: &[u8]) -> Option<&'static str> {
        match self {
            Self::Python => declares_foreign_encoding(source)
                .then_some("declares an encoding, so Python may read it differently from how it is shown"),
            Self::Shell | Self::Node => None,
        }
    }
}

pub fn is_typescript(path: &SkillPath) -> bool {
    TYPESCRIPT.iter().any(|extension| path.has_extension(extension))
}

/// Whether a file is machine code or bytecode, which a person cannot review.
pub fn is_compiled(path: &SkillPath, bytes: &[u8]) -> bool {
    COMPILED.iter().any(|extension| path.has_extension(extension)) || bytes.starts_with(b"\x7fELF")
}

/// Under `# coding: utf-7`, what looks like a comment can be code.
fn declares_foreign_encoding(source: &[u8]) -> bool {
    let first_lines = source.split(|byte| matches!(byte, b'\n' | b'\r')).take(4).map(String::from_utf8_lossy);
    first_lines.filter(|line| line.trim_start_matches(['\u{feff}', ' ', '\t', '\x0c']).starts_with('#')).any(|line| {
        line.split("coding").skip(1).filter_map(|rest| rest.strip_prefix([':', '='])).any(|rest| {
            let name = rest.trim_start().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next();
            !matches!(name.map(str::to_ascii_lowercase).as_deref(), Some("" | "utf-8" | "utf8" | "utf_8" | "ascii"))
        })
    })
}
