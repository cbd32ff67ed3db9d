import contextlib
import secrets
import shutil
import tempfile
from pathlib import Path

import pytest
from cluster_api import ROOT, api_server
from cluster_pod import Node, Pod
from cluster_skills import team_repository


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own folders, an ordinary user can enter it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return team_repository(tmp_path_factory.mktemp("team"))


@pytest.fixture(scope="session")
def kubectl(tmp_path_factory, open_folder, repository):
    """A cluster that was set up by the steps of docs/kubernetes.md."""
    folder = tmp_path_factory.mktemp("cluster")
    deploy = shutil.copytree(ROOT / "deploy", folder / "deploy")
    with open(deploy / "allowed_signers", "a") as signers:
        signers.write(repository.allowed_signers)
    with api_server(folder) as kubectl:
        kubectl("apply", "--validate=strict", "--kustomize", deploy)
        values = [f"token={secrets.token_hex(32)}", f"repository=file://{open_folder}/skills.git"]
        kubectl("create", "secret", "generic", "skillgate", *(f"--from-literal={value}" for value in values))
        # In a whole cluster, a controller makes this.
        kubectl("create", "serviceaccount", "default")
        yield kubectl


@pytest.fixture(scope="session")
def node(open_folder, kubectl):
    return Node(open_folder, kubectl)


@pytest.fixture(scope="session")
def push(node, repository):
    """Brings the repository that the Secret names up to date."""

    def push():
        remote = node.root / "skills.git"
        shutil.rmtree(remote, ignore_errors=True)
        repository.git("clone", "--bare", "--no-hardlinks", ".", remote)
        node.hand_over(remote)

    push()
    return push


@pytest.fixture(scope="module")
def new_pod(node, push, request):
    """Makes pods that share one volume, and have not started yet."""
    folder = node.root / request.module.__name__
    return lambda name: Pod(node, folder / name, claim=folder / "claim")


@pytest.fixture(scope="module")
def replicas(new_pod):
    pods = [new_pod("first"), new_pod("second")]
    with contextlib.ExitStack() as stack:
        for pod in pods:
            pod.run_init()
            stack.enter_context(pod.serving())
        yield pods
