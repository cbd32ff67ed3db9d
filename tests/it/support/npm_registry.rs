//! An npm registry on loopback, for the real npm.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::{command, write};

/// Serves fixed answers by path, and keeps the first line of each request.
pub struct FileServer {
    pub address: String,
    answers: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl FileServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let server = Self { address, answers: Arc::default(), requests: Arc::default() };
        let (answers, requests) = (server.answers.clone(), server.requests.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                requests.lock().unwrap().push(head[0].clone());
                let body = answers.lock().unwrap().get(&path.replace("%2f", "/").replace("%2F", "/")).cloned();
                let (status, body) = body.map_or(("404 Not Found", b"{}".to_vec()), |body| ("200 OK", body));
                let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        server
    }

    pub fn serve(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.answers.lock().unwrap().insert(path.to_owned(), body.into());
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// Publishes the package that `about` is the package.json of, and returns its integrity hash. Its main file
    /// exports its name and version.
    pub fn publish(&self, mut about: Value, files: &[(&str, &str)]) -> String {
        let [name, version] = ["name", "version"].map(|key| about[key].as_str().unwrap().to_owned());
        let folder = tempfile::tempdir().unwrap();
        write(folder.path().join("package/package.json"), about.to_string());
        write(folder.path().join("package/index.js"), format!("module.exports = '{name} {version}'"));
        for (path, content) in files {
            write(folder.path().join("package").join(path), content);
        }
        let archive = command("tar").args(["czf", "-", "package"]).current_dir(&folder).output().unwrap().stdout;
        let integrity =
            format!("sha512-{}", base64::engine::general_purpose::STANDARD.encode(Sha512::digest(&archive)));
        let path = format!("/{name}/-/{version}.tgz");
        about["dist"] = json!({"tarball": format!("http://{}{path}", self.address), "integrity": integrity});
        self.serve(&path, archive);

        let earlier = self.answers.lock().unwrap().get(&format!("/{name}")).cloned();
        let mut listing = earlier.map_or(json!({"name": name}), |bytes| serde_json::from_slice(&bytes).unwrap());
        listing["versions"][&version] = about;
        listing["dist-tags"] = json!({"latest": version});
        self.serve(&format!("/{name}"), listing.to_string());
        integrity
    }
}
