//! A package index on disk, for the real uv.

use std::io::Write;
use std::process::{Command, Stdio};

use skillgate::skill::Digest;

use super::{Ran, World, files_in, write};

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
        let link = |file: String| {
            let digest = Digest::of(&std::fs::read(folder.join(&file)).unwrap());
            format!("<a href=\"{file}#sha256={digest}\">{file}</a>\n")
        };
        let published = files_in(&folder).into_iter().filter(|file| file != "index.html");
        write(folder.join("index.html"), published.map(link).collect::<String>());
        let version = file_name.trim_end_matches(".zip").split('-').nth(1).unwrap();
        format!("{name}=={version} --hash=sha256:{}\n", Digest::of(&bytes))
    }

    pub fn wheel(&self, name: &str, metadata: &str, more: &[(&str, &str)]) -> String {
        self.wheel_of_version(name, "1.0", metadata, more)
    }

    pub fn wheel_of_version(&self, name: &str, version: &str, metadata: &str, more: &[(&str, &str)]) -> String {
        let info = |file| format!("{name}-{version}.dist-info/{file}");
        let (module, about, wheel, record) = (format!("{name}.py"), info("METADATA"), info("WHEEL"), info("RECORD"));
        let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}");
        let members = [
            (&*module, "answer = 42"),
            (&about, &metadata),
            (&wheel, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
            (&record, ""),
        ];
        self.publish(name, &format!("{name}-{version}-py3-none-any.whl"), &[&members, more].concat())
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(arguments);
        command.env("UV_DEFAULT_INDEX", self.world.root.join("index")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    pub fn approval(&self, name: &str) -> Command {
        self.command(&["approve", name, "--digest", &self.world.digest(name)])
    }

    pub fn approve(&self, name: &str) -> Ran {
        self.approval(name).output().unwrap().into()
    }
}
