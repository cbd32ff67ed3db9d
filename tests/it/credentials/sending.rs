//! Where the value goes during a run, and where it does not.

use std::fs;

use super::{Host, SECRET, connect, evaluate, give, got_the_value, keys, ready, world};
use crate::support::{Ran, WAITER, World, files_in, read, write};

#[test]
fn only_https_to_the_bound_host_carries_the_value() {
    let (world, host) = ready();
    let code = "[get(url + key) for url in ['https://API.test/', 'http://api.test/', 'https://other.test/']]";
    assert_eq!(evaluate(&world, code).summary(), "[True, True, True]");
    assert_eq!(got_the_value(&host), [true, false, false]);
    assert!(host.heads()[0].starts_with(&format!("GET /{SECRET} HTTP/1.1\n")));
    let id = world.last_run()["run"]["id"].as_str().unwrap().to_owned();
    world.cli(&["log", &id]).says("api.test:443 was sent API_KEY (1x)").says("X-Key: skillgate").omits(SECRET);
}

#[test]
fn each_run_has_a_stand_in_of_its_own_and_an_earlier_one_stands_for_nothing() {
    let (world, host) = ready();
    let earlier = evaluate(&world, "key").summary();
    assert_eq!(
        evaluate(&world, &format!("get('https://api.test/{earlier}'), key == '{earlier}'")).summary(),
        "(True, False)"
    );
    assert!(host.heads()[0].starts_with(&format!("GET /{earlier} ")));
}

#[test]
fn a_host_that_cannot_prove_its_name_gets_nothing() {
    let (world, genuine) = ready();
    let (unknown_authority, other_name) = (Host::start(&["api.test"]), Host::start(&["other.test"]));
    for (impostor, trusted) in [(&unknown_authority, &genuine.authority), (&other_name, &other_name.authority)] {
        connect(&world, impostor, trusted);
        assert_eq!(evaluate(&world, "get('https://api.test/')").summary(), "failed");
        assert!(impostor.heads().is_empty());
        assert!(world.last_run()["hosts"].to_string().contains("invalid peer certificate"));
    }
    connect(&world, &genuine, &genuine.authority);
    assert_eq!(evaluate(&world, "get('https://api.test/')").summary(), "True");
}

#[test]
fn the_systems_roots_and_an_upstream_proxy_serve_both_hosts_and_that_proxy_sees_no_value() {
    let (world, host) = (world(), Host::start(&["api.test", "other.test"]));
    give(&world, SECRET).ok();
    let system_roots = world.root.join("roots.pem");
    write(&system_roots, &host.authority);
    let mut run = world.run_command(&["-p", "code=get('https://api.test/'), get('https://other.test/')"]);
    run.env("HTTPS_PROXY", format!("http://me:secret@{}", host.address));
    run.env("SSL_CERT_FILE", system_roots).env_remove("SSL_CERT_DIR");
    assert_eq!(Ran::from(run.output().unwrap()).summary(), "(True, True)");
    assert_eq!(got_the_value(&host), [false, true, false, false]);
    let heads = host.heads();
    assert!(heads[0].starts_with("CONNECT api.test:443 ") && heads[0].contains("Basic bWU6c2VjcmV0"));
    assert!(!heads[1].contains("bWU6c2VjcmV0"));
}

#[test]
fn a_running_script_has_neither_the_value_nor_a_private_key_within_reach() {
    let code = format!(
        "open('variables', 'w').write(json.dumps(dict(os.environ)))\n\
         try: open(os.path.join(out, '../../../../credentials/t.json'))\n\
         except OSError: open('denied', 'w').close()\n{WAITER}"
    );
    let world = World::with(&keys("api.test"), &code);
    give(&world, SECRET).ok();
    let run = world.start_run();
    let variables = &world.markers("variables")[0];
    assert!(read(variables).contains("\"API_KEY\": \"skillgate"));
    assert!(variables.with_file_name("out").join("../../../../credentials/t.json").exists());
    assert_eq!((world.markers("denied").len(), world.markers("certificates.pem").len()), (1, 1));
    for file in files_in(world.home.join("runs")) {
        let content = String::from_utf8_lossy(&fs::read(world.home.join("runs").join(&file)).unwrap()).into_owned();
        assert!(!content.contains(SECRET) && !content.contains("PRIVATE KEY"), "{file}");
    }
    world.release();
    Ran::from(run).ok();
}

#[test]
fn the_file_of_credentials_cannot_be_named_as_an_input() {
    let (world, _host) = ready();
    world.install("copy", "inputs: { extensions: [.json] }", "done(len(inputs))");
    write(world.root.join("notes.json"), "{}");
    let run = |input| world.cli(&["run", "copy/main", "--workdir", ".", "-i", input]);
    run("notes.json").ok();
    assert_eq!(run("home/credentials/t.json").omits(SECRET).code, Some(1));
}
