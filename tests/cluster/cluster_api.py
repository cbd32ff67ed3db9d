"""A real kube-apiserver and etcd on loopback. There is no node, so they judge objects and run none."""

import contextlib
import json
import secrets
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "target/tools/kubernetes/bin"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def running(command, log, **options):
    with open(log, "wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(is_ready, process, log):
    deadline = time.monotonic() + 120
    while not is_ready():
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


class Kubectl:
    """Knows only the test's own server, whatever the user's kubeconfig says."""

    def __init__(self, folder, port, token):
        self.folder = folder
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "skillgate"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(config))

    def attempt(self, *arguments, stdin=None):
        command = [PROGRAMS / "kubectl", f"--kubeconfig={self.folder}/kubeconfig", "--warnings-as-errors", *arguments]
        environment = {"HOME": str(self.folder)}
        return subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True, timeout=120)

    def __call__(self, *arguments):
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, kind, name):
        return json.loads(self("get", kind, name, "--output=json"))


@contextlib.contextmanager
def api_server(folder):
    assert PROGRAMS.exists(), "Run tests/install-kubernetes first."
    store_port, peer_port, port = free_ports(3)
    store, peer = f"http://127.0.0.1:{store_port}", f"http://127.0.0.1:{peer_port}"
    token, key = secrets.token_hex(16), folder / "accounts.key"
    (folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
    subprocess.run(["ssh-keygen", "-q", "-t", "ecdsa", "-m", "PEM", "-N", "", "-f", key], check=True)
    etcd = [
        PROGRAMS / "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    server = [
        PROGRAMS / "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        # Otherwise it would refuse to advertise a loopback address.
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=test",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=192.0.2.0/24",
        # As most clusters do, so that it is Pod Security that refuses a privileged pod.
        "--allow-privileged",
    ]
    kubectl, log = Kubectl(folder, port, token), folder / "apiserver.log"
    with running(etcd, folder / "etcd.log", env={}), running(server, log, env={}) as process:
        wait_until(lambda: kubectl.attempt("get", "--raw=/readyz").returncode == 0, process, log)
        yield kubectl
