//! A package index on disk, for the real uv.

use std::io::Write;
use std::process::{Command, Stdio};

use skillgate::skill::Digest;

use super::{Ran, World, write};

/// A world with a package index on disk.
pub struct PackageIndex {
    pub world: World,
}

impl PackageIndex {
    pub fn new() -> Self {
        Self { world: World::new() }
    }

    /// Publishes a file, and returns its line for a lock file.
    pub fn publish(&self, name: &str, file_name: &str, members: &[(&str, &str)]) -> String {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for (path, content) in members {
            zip.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        let bytes = zip.finish().unwrap().into_inner();
        let folder = self.world.root.join("index").join(name);
        write(folder.join(file_name), &bytes);
        write(
            folder.join("index.html"),
            format!("<a href=\"{file_name}#sha256={}\">{file_name}</a>", Digest::of(&bytes)),
        );
        format!("{name}==1.0 --hash=sha256:{}\n", Digest::of(&bytes))
    }

    pub fn wheel(&self, name: &str, metadata: &str, more: &[(&str, &str)]) -> String {
        let info = |file| format!("{name}-1.0.dist-info/{file}");
        let (module, about, wheel, record) = (format!("{name}.py"), info("METADATA"), info("WHEEL"), info("RECORD"));
        let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{metadata}");
        let members = [
            (&*module, "answer = 42"),
            (&about, &metadata),
            (&wheel, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
            (&record, ""),
        ];
        self.publish(name, &format!("{name}-1.0-py3-none-any.whl"), &[&members, more].concat())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(arguments);
        command.env("UV_DEFAULT_INDEX", self.world.root.join("index")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn approval(&self, name: &str) -> Command {
        self.command(&["approve", name, "--digest", &self.world.digest(name)])
    }

    pub fn approve(&self, name: &str) -> Ran {
        self.approval(name).output().unwrap().into()
    }
}
