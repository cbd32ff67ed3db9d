//! Credentials, from the command that saves one to the host that gets it. Real client libraries, and the many ways of
//! echoing a key, are in `tests/clients/test_credentials.py`.

mod host;
mod saving;
mod sending;

use std::io::Write;
use std::process::Stdio;

use host::Host;

use crate::support::{Ran, World, write};

const SECRET: &str = "quokka7-wombat9";

/// `get` says whether the host's echo holds the stand-in.
const CODE: &str = "import urllib.error, urllib.request
key = os.environ['API_KEY']
def get(url):
    try: echo = urllib.request.urlopen(urllib.request.Request(url, headers={'X-Key': key}), timeout=20).read().decode()
    except urllib.error.URLError: return 'failed'
    print(echo, file=sys.stderr)
    return f'X-Key: {key}' in echo
done(eval(parameters['code']))";

fn keys(bound_host: &str) -> String {
    format!(
        "network: allowlist:api.test,other.test\ncredentials: [{{ env: API_KEY, host: {bound_host} }}]\n\
         parameters: {{ properties: {{ code: {{ type: string }} }} }}\nreveal: all"
    )
}

fn world() -> World {
    World::with(&keys("api.test"), CODE)
}

/// Every name leads to the host, so a request that slipped through would arrive.
fn connect(world: &World, host: &Host, trusted: &str) {
    let ca_file = world.root.join("ca.pem");
    write(&ca_file, trusted);
    let routes = ["api.test:443", "api.test:80", "other.test:443"].map(|name| format!("'{name}' = '{}'", host.address));
    let config = format!("ca_file = '{}'\n[connect_to]\n{}", ca_file.display(), routes.join("\n"));
    write(world.home.join("config.toml"), config);
}

/// A world whose script has its key, and the host that gets it.
fn ready() -> (World, Host) {
    let (world, host) = (world(), Host::start(&["api.test", "other.test"]));
    connect(&world, &host, &host.authority);
    give(&world, SECRET).ok();
    (world, host)
}

fn give(world: &World, piped: impl AsRef<[u8]>) -> Ran {
    let mut command = world.command(&["credential", "t", "API_KEY"]);
    let mut giving = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    giving.stdin.take().unwrap().write_all(piped.as_ref()).unwrap();
    giving.into()
}

fn evaluate(world: &World, code: &str) -> Ran {
    world.run(&["-p", &format!("code={code}")])
}

/// For each request that the host got, whether it held the real value.
fn got_the_value(host: &Host) -> Vec<bool> {
    host.heads().iter().map(|head| head.contains(SECRET)).collect()
}
