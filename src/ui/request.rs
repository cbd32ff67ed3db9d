//! Turns HTTP into plain calls: a handler takes a [`Request`] and gives a [`Reply`], off the serving thread.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::{Multipart, Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, LOCATION};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use maud::{Markup, html};
use serde::de::DeserializeOwned;

use super::Console;
use super::layout::{self, NOT_AVAILABLE, Tone};
use crate::error::{Kind, Result};
use crate::run::{QUIET, Uploads};
use crate::skill::{ScriptId, SkillName, SkillPath};

pub const MAX_UPLOAD_BYTES: usize = 1 << 30;
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_PARTS: usize = 6000;

type Pairs = Vec<(String, String)>;
type Handler = fn(&Arc<Console>, &Request) -> Result<Reply>;

#[derive(Default)]
pub struct Request {
    /// From the path, then from the query or the form.
    values: Pairs,
    /// Each by its field, with its place among the uploads and the name that it came with.
    files: Vec<(String, String, SkillPath)>,
    pub uploads: Option<Uploads>,
    /// What the act has to say. It goes out with the reply, and so reaches only the tab that acted.
    told: RefCell<Vec<Markup>>,
}

pub enum Reply {
    Page {
        title: String,
        body: Markup,
    },
    Fragment(Markup),
    /// An act is done, and the browser goes on to this address below the console's own.
    Go(String),
    /// An act is not done. The page stays as it is, with all that was entered, and this appears in the form.
    Stay(Markup),
    /// A file for the browser to save. It is sent as it is read.
    Download {
        name: String,
        content: Box<dyn Read + Send>,
    },
}

impl Reply {
    pub fn page(title: impl Into<String>, body: Markup) -> Self {
        Self::Page { title: title.into(), body }
    }

    pub fn to_skill(name: &SkillName) -> Self {
        Self::Go(format!("skills/{name}"))
    }
}

impl Request {
    pub fn tell(&self, tone: Tone, message: impl AsRef<str>) {
        self.told.borrow_mut().push(layout::notice(tone, message.as_ref()));
    }

    /// The request's values as a typed form. Values that it has no field for are passed over.
    pub fn form<T: DeserializeOwned>(&self) -> Result<T> {
        let unfit = |why: String| Kind::BadInput.because(why).hint("Open the page again, and repeat that.");
        let encoded = serde_html_form::to_string(&self.values).map_err(|error| unfit(error.to_string()))?;
        serde_html_form::from_str(&encoded).map_err(|error| unfit(error.to_string()))
    }

    /// For a field that a manifest names, and so no type can. Empty if it is missing.
    pub fn text(&self, name: &str) -> &str {
        self.values.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// The skill that the address names.
    pub fn skill(&self) -> Result<SkillName> {
        self.text("skill").parse()
    }

    /// The script that the address names.
    pub fn script(&self) -> Result<ScriptId> {
        Ok(ScriptId { skill: self.skill()?, script: self.text("script").parse()? })
    }

    /// The files of one field, by their places among the uploads.
    pub fn files<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> {
        self.files.iter().filter(move |(key, ..)| key == field).map(|(_, place, _)| place.as_str())
    }

    /// The place of the folder that was chosen in one field.
    pub fn folder(&self, field: &str) -> Option<&str> {
        let (_, place, name) = self.files.iter().find(|(key, ..)| key == field)?;
        place.strip_suffix(name.as_str().split_once('/')?.1)
    }

    pub fn path_of(&self, place: &str) -> PathBuf {
        self.uploads.iter().map(|uploads| uploads.path().join(place)).collect()
    }

    async fn receive(console: &Console, values: Pairs, mut form: Multipart) -> Result<Self> {
        let too_large =
            |why: String| Kind::BadInput.because(why).hint("A form takes 1 GB and 6,000 files, and a text 4 MB.");
        let broken = |error: axum::extract::multipart::MultipartError| too_large(error.body_text());
        let mut request = Self { values, uploads: Some(Uploads::new(&console.home)?), ..Self::default() };
        while let Some(mut part) = form.next_field().await.map_err(broken)? {
            let (field, mut text) = (part.name().unwrap_or_default().to_owned(), Vec::new());
            let mut file = match part.file_name() {
                // A picker in which nothing was chosen.
                Some("") => continue,
                Some(name) => Some(request.make_room(&field, &name.parse()?)?),
                None => None,
            };
            while let Some(chunk) = part.chunk().await.map_err(broken)? {
                match &mut file {
                    Some(file) => file.write_all(&chunk)?,
                    None if text.len() < MAX_TEXT_BYTES => text.extend(chunk),
                    None => return Err(too_large("a text is too long".into())),
                }
            }
            if let Some(file) = &file {
                // It is whole, so the run need not wait to see whether it is still being saved.
                file.file().set_modified(SystemTime::now() - QUIET)?;
            } else {
                // Browsers send every line break as CRLF.
                request.values.push((field, String::from_utf8_lossy(&text).replace("\r\n", "\n")));
            }
            if request.values.len() + request.files.len() > MAX_PARTS {
                return Err(too_large("there are too many files".into()));
            }
        }
        Ok(request)
    }

    /// A name that is taken goes into a numbered folder.
    fn make_room(&mut self, field: &str, name: &SkillPath) -> Result<fs_err::File> {
        let is_mixed = |top: &str| {
            self.files.iter().any(|(other, place, _)| other != field && place.split('/').next() == Some(top))
        };
        let mut places = [name.to_string()].into_iter().chain((2..MAX_PARTS).map(|number| format!("{number}/{name}")));
        let is_free = |place: &String| !self.path_of(place).exists() && !place.split('/').next().is_some_and(is_mixed);
        let place = places.find(is_free).unwrap_or_default();
        let path = self.path_of(&place);
        path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        self.files.push((field.to_owned(), place, name.clone()));
        Ok(fs_err::File::create_new(path)?)
    }
}

pub fn page(handler: Handler) -> MethodRouter<Arc<Console>> {
    get(async move |State(console), Path(path): Path<Pairs>, Query(query): Query<Pairs>| {
        answer(console, handler, Ok(Request { values: [path, query].concat(), ..Request::default() }), false).await
    })
}

pub fn act(handler: Handler) -> MethodRouter<Arc<Console>> {
    post(async move |State(console): State<Arc<Console>>, Path(path): Path<Pairs>, form: Multipart| {
        let request = Request::receive(&console, path, form).await;
        answer(console, handler, request, true).await
    })
}

async fn answer(console: Arc<Console>, handler: Handler, request: Result<Request>, is_act: bool) -> Response {
    let work = move || {
        let (status, reply) =
            match request.as_ref().map_err(Clone::clone).and_then(|request| handler(&console, request)) {
                Ok(reply) => (StatusCode::OK, reply),
                Err(error) if is_act => (StatusCode::OK, Reply::Stay(layout::failure(&error))),
                Err(error) => (StatusCode::NOT_FOUND, Reply::page(NOT_AVAILABLE, layout::not_available(&error))),
            };
        let told = html! { @for notice in request.map(|request| request.told.take()).unwrap_or_default() { (notice) } };
        match reply {
            Reply::Page { title, body } => (status, Html(layout::page(&console, &title, &body).0)).into_response(),
            Reply::Fragment(markup) => Html(markup.0).into_response(),
            // `forms.js` takes the messages along to the next page.
            Reply::Go(place) if is_act => ([(LOCATION, console.path_of(&place))], Html(told.0)).into_response(),
            Reply::Go(place) => Redirect::to(&console.path_of(&place)).into_response(),
            Reply::Stay(why) => (StatusCode::UNPROCESSABLE_ENTITY, Html(html! { (told) (why) }.0)).into_response(),
            Reply::Download { name, content } => attachment(&name, content),
        }
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

fn attachment(name: &str, mut content: Box<dyn Read + Send>) -> Response {
    // Percent-encoded, no name can end the header or add to it.
    let name = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    let disposition = format!("attachment; filename*=UTF-8''{name}");
    let blocks = std::iter::from_fn(move || {
        let mut block = Vec::new();
        let read = content.by_ref().take(64 << 10).read_to_end(&mut block);
        read.map(|length| (length > 0).then_some(block)).transpose()
    });
    let body = axum::body::Body::from_stream(futures_util::stream::iter(blocks));
    ([(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, &disposition)], body).into_response()
}
