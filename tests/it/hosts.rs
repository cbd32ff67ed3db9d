//! Scripts with hosts, against servers on loopback. HTTPS and real client libraries are in `tests/clients`.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::{Ran, World, write};

const CODE: &str = "import socket, urllib.error, urllib.parse, urllib.request
def get(url, **headers):
    try: return urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=20).status
    except urllib.error.HTTPError as refusal: return refusal.code
def raw(*requests):
    proxy = urllib.parse.urlsplit(os.environ['HTTPS_PROXY'])
    token = __import__('base64').b64encode(f'{proxy.username}:{proxy.password}'.encode()).decode()
    connection = socket.create_connection((proxy.hostname, proxy.port), 20)
    connection.sendall(''.join(f'{line} HTTP/1.1\\r\\nProxy-Authorization: Basic {token}\\r\\n\\r\\n' for line in requests).encode())
    lines = connection.makefile('rb')
    return [next(int(line[9:12]) for line in lines if line.startswith(b'HTTP/1.')) for _ in requests]
done(eval(parameters['code']))";

/// Answers 200 to anything, and keeps each request's head.
struct Server {
    address: SocketAddr,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), heads: Arc::default() };
        let heads = server.heads.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take(50) {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                heads.lock().unwrap().push(head.join("\n"));
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
            }
        });
        server
    }

    fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

fn world() -> World {
    World::with("network: allowlist:api.test\nparameters: { properties: { code: { type: string } } }", CODE)
}

/// Both names lead to the server, so a request that slipped through would arrive.
fn connected() -> (World, Server) {
    let (world, server) = (world(), Server::start());
    write(
        world.home.join("config.toml"),
        format!("[connect_to]\n\"API.test:80\" = \"{0}\"\n\"other.test:80\" = \"{0}\"", server.address),
    );
    (world, server)
}

fn evaluate(world: &World, code: &str) -> String {
    world.run(&["-p", &format!("code={code}")]).summary()
}

#[test]
fn an_approved_host_is_reached_and_each_decision_is_logged_for_people_only() {
    let (world, server) = connected();
    let ran = world
        .run(&["-p", "code=[get('http://api.test/a?b=c'), get('http://API.test./'), get('http://other' + '.test/')]"]);
    assert_eq!(ran.omits("other.test").summary(), "[200, 200, 403]");
    let heads = server.heads();
    assert!(
        heads.len() == 2 && heads[0].starts_with("GET /a?b=c HTTP/1.1\n") && heads[1].contains("Host: api.test\n"),
        "{heads:?}"
    );
    let id = world.last_run()["run"]["id"].as_str().unwrap().to_owned();
    world.cli(&["log", &id]).says("api.test:80 allowed").says("other.test:80 refused: not an approved host");
}

#[test]
fn a_request_cannot_name_one_host_and_mean_another() {
    let (world, server) = connected();
    assert_eq!(evaluate(&world, "get('http://api.test/', Host='other.test')"), "403");
    let tricks = "raw('GET http://api.test@other.test/', 'GET http://other.test@api.test/', 'GET /', 'CONNECT api.test:80', 'TRACE http://api.test/')";
    assert_eq!(evaluate(&world, tricks), "[403, 403, 403, 403, 403]");
    assert!(server.heads().is_empty());
    assert_eq!(evaluate(&world, "raw('GET http://api.test/', 'GET http://other.test/')"), "[200, 403]");
    assert_eq!(server.heads().len(), 1);
}

#[test]
fn the_proxy_is_the_only_way_out() {
    let (world, server) = connected();
    let port = server.address.port();
    for direct in [
        format!("urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open('http://127.0.0.1:{port}/')"),
        format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))"),
    ] {
        world.run(&["-p", &format!("code={direct}")]).fails("exit");
    }
    assert_eq!(evaluate(&world, &format!("get('http://127.0.0.1:{port}/')")), "403");
    assert!(server.heads().is_empty());
    assert_eq!(evaluate(&world, "get('http://api.test/')"), "200");
}

#[test]
fn an_upstream_proxy_carries_approved_requests_and_stays_unknown_to_the_script() {
    let (world, upstream) = (world(), Server::start());
    let code = "code=[get('http://api.test/x'), raw('CONNECT api.test:443'), get('http://other.test/'), 'secret' in str(os.environ)]";
    let url = format!("http://me:secret@{}", upstream.address);
    let ran =
        Ran::from(world.run_command(&["-p", code]).env("HTTPS_PROXY", &url).env("HTTP_PROXY", &url).output().unwrap());
    assert_eq!(ran.summary(), "[200, [200], 403, False]");
    let heads = upstream.heads();
    let first_lines: Vec<_> = heads.iter().map(|head| head.lines().next().unwrap()).collect();
    assert_eq!(first_lines, ["GET http://api.test/x HTTP/1.1", "CONNECT api.test:443 HTTP/1.1"]);
    assert!(heads.iter().all(|head| head.contains("Basic bWU6c2VjcmV0")));
}

#[test]
fn the_question_says_where_the_data_may_go() {
    let asked = world().serve(&[]).call("t__main", &json!({}));
    assert!(asked.to_string().contains("gets your ORIGINAL data and may send it to api.test"));
}
