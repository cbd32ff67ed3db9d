//! Makes the answer of a credential's host safe for the script to read.
//!
//! Invariant: each byte that the script gets has been searched for the value. What cannot be searched is withheld.

use std::error::Error;
use std::io;
use std::sync::Arc;

use async_compression::tokio::bufread::{GzipDecoder, ZlibDecoder};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt, future};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{
    CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, HeaderMap, HeaderName, HeaderValue, TRAILER, TRANSFER_ENCODING,
};
use hyper::http::response::Parts;
use hyper::{Response, StatusCode, Version};
use tokio_util::io::{ReaderStream, StreamReader};

use super::echoes::{Echoes, Filter};
use super::reply::{Failure, Reply, whole_body};

/// Up to this size a body is read whole, so that the script still gets a Content-Length.
const MAX_WHOLE_BYTES: u64 = 1 << 20;
const PIECE_BYTES: usize = 64 << 10;

type Pieces = BoxStream<'static, io::Result<Bytes>>;

pub async fn clean(answer: Response<Incoming>, echoes: Arc<Echoes>) -> Result<Reply, Failure> {
    let (mut head, body) = answer.into_parts();
    let body = if body.is_end_stream() {
        whole_body(Bytes::new())
    } else {
        require_whole(&head)?;
        let is_small = body.size_hint().exact().is_some_and(|bytes| bytes <= MAX_WHOLE_BYTES);
        if is_small && !head.headers.contains_key(CONTENT_ENCODING) {
            let clean = echoes.replace(&body.collect().await?.to_bytes());
            head.headers.insert(CONTENT_LENGTH, clean.len().into());
            whole_body(clean.into())
        } else {
            let pieces = decompressed(&head.headers, pieces_of(&head.headers, body))?;
            for no_longer_true in [CONTENT_LENGTH, CONTENT_ENCODING, TRANSFER_ENCODING, TRAILER] {
                head.headers.remove(no_longer_true);
            }
            StreamBody::new(filtered(pieces, Filter::new(echoes.clone())).map_ok(Frame::data)).boxed_unsync()
        }
    };
    clean_head(&mut head, &echoes)?;
    Ok(Response::from_parts(head, body))
}

fn clean_head(head: &mut Parts, echoes: &Echoes) -> Result<(), Failure> {
    // HTTP/1.0 has no chunks, and without them the script could not tell a whole body from one that was cut short.
    head.version = Version::HTTP_11;
    if head.extensions.get::<ReasonPhrase>().is_some_and(|reason| echoes.is_in(reason.as_bytes())) {
        head.extensions.remove::<ReasonPhrase>();
    }
    let echoing_names: Vec<_> = head.headers.keys().filter(|name| echoes.is_in(name.as_ref())).cloned().collect();
    for name in echoing_names {
        head.headers.remove(name);
    }
    for header in head.headers.values_mut() {
        *header = HeaderValue::try_from(echoes.replace(header.as_bytes()))?;
    }
    Ok(())
}

/// A script could fetch an echo a few bytes at a time, and no search would find it. Ranges of other units, with which
/// some hosts number the rows of a list, do no harm.
fn require_whole(head: &Parts) -> Result<(), Failure> {
    let is_part = match words_in(&head.headers, &CONTENT_RANGE).first() {
        Some(range) => range.strip_prefix("bytes").is_some_and(|range| is_all(range.trim()) != Some(true)),
        None => head.status == StatusCode::PARTIAL_CONTENT,
    };
    if is_part && head.status.is_success() {
        return Err("a range of bytes could hold part of a credential, so ask without the Range header".into());
    }
    Ok(())
}

/// Whether a range is like `0-99/100`.
fn is_all(range: &str) -> Option<bool> {
    let (last, length) = range.strip_prefix("0-")?.split_once('/')?;
    Some(last.parse::<u64>().ok()?.checked_add(1)? == length.parse::<u64>().ok()?)
}

/// The items of a header that is a list, in lower case.
fn words_in(headers: &HeaderMap, name: &HeaderName) -> Vec<String> {
    let lines = headers.get_all(name).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    lines.map(|word| String::from_utf8_lossy(word).trim().to_ascii_lowercase()).collect()
}

/// The body without its trailers.
fn pieces_of(headers: &HeaderMap, body: Incoming) -> Pieces {
    // Many hosts end such a body by hanging up without TLS's goodbye, and clients accept that.
    let ends_with_connection = !headers.contains_key(CONTENT_LENGTH) && !headers.contains_key(TRANSFER_ENCODING);
    let is_end = move |error: &hyper::Error| {
        let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        ends_with_connection && cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
    };
    let pieces = body.into_data_stream().take_while(move |piece| future::ready(!piece.as_ref().is_err_and(is_end)));
    pieces.map_err(io::Error::other).boxed()
}

/// The host was asked not to compress, but some do so all the same.
fn decompressed(headers: &HeaderMap, pieces: Pieces) -> Result<Pieces, Failure> {
    let mut encodings = [words_in(headers, &CONTENT_ENCODING), words_in(headers, &TRANSFER_ENCODING)].concat();
    encodings.retain(|encoding| !["", "identity", "chunked"].contains(&encoding.as_str()));
    match encodings.join(",").as_str() {
        "" => Ok(pieces),
        "gzip" | "x-gzip" => {
            let mut decoder = GzipDecoder::new(StreamReader::new(pieces));
            decoder.multiple_members(true);
            Ok(ReaderStream::with_capacity(decoder, PIECE_BYTES).boxed())
        }
        "deflate" => Ok(ReaderStream::with_capacity(ZlibDecoder::new(StreamReader::new(pieces)), PIECE_BYTES).boxed()),
        _ => {
            Err("the answer is compressed with neither gzip nor deflate, and cannot be searched for a credential"
                .into())
        }
    }
}

/// If the body breaks off, what the filter holds back is dropped, since it may be the start of a value.
fn filtered(pieces: Pieces, filter: Filter) -> impl Stream<Item = io::Result<Bytes>> {
    stream::try_unfold(Some((pieces, filter)), |state| async move {
        let Some((mut pieces, mut filter)) = state else { return Ok(None) };
        Ok(Some(match pieces.try_next().await? {
            Some(piece) => (filter.push(&piece).into(), Some((pieces, filter))),
            None => (filter.finish().into(), None),
        }))
    })
}
