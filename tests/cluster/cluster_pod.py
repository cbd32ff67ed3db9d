"""Stands in for a node: runs a pod's own commands, with a temporary folder for each of its volumes.

They run as an ordinary user without user namespaces. Nothing else of a container is imitated.
"""

import base64
import contextlib
import os
import re
import shutil
import subprocess
import sys

import httpx2
from cluster_api import ROOT, running, wait_until
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

IS_ROOT = os.geteuid() == 0
SERVICE_HOST = "skillgate.skillgate:8080"


class Node:
    """Holds what pods have in common: the program, and the claimed volume."""

    def __init__(self, root, kubectl):
        self.root, self.kubectl = root, kubectl
        self.spec = kubectl.get("deployment", "skillgate")["spec"]["template"]["spec"]
        (root / "bin").mkdir()
        shutil.copy(os.environ["SKILLGATE_BIN"], root / "bin/skillgate")

    def hand_over(self, folder):
        """Gives a folder to the pods' user."""
        if IS_ROOT:
            subprocess.run(["chown", "-R", str(self.spec["securityContext"]["runAsUser"]), folder], check=True)

    def unprivileged(self, command):
        user, group = (self.spec["securityContext"][key] for key in ["runAsUser", "runAsGroup"])
        as_user = ["/usr/bin/setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"] if IS_ROOT else []
        return [sys.executable, ROOT / "tests/clients/without_namespaces.py", *as_user, "/usr/bin/env", *command]


class Pod:
    def __init__(self, node, root, claim):
        self.node, self.root = node, root
        [self.init], [self.server] = node.spec["initContainers"], node.spec["containers"]
        self.volumes = {
            volume["name"]: claim if "persistentVolumeClaim" in volume else root / volume["name"]
            for volume in node.spec["volumes"]
        }
        for volume in node.spec["volumes"]:
            self.mount(volume)
        node.hand_over(root)
        node.hand_over(claim)
        self.files = claim / "files"

    def mount(self, volume):
        folder, files = self.volumes[volume["name"]], {}
        folder.mkdir(parents=True, exist_ok=True)
        if source := volume.get("configMap"):
            stored = self.node.kubectl.get("configmap", source["name"])["data"]
            files = {name: self.mapped(text, self.init).encode() for name, text in stored.items()}
        elif source := volume.get("secret"):
            stored = self.node.kubectl.get("secret", source["secretName"])["data"]
            files = {name: base64.b64decode(text) for name, text in stored.items()}
        for name, content in files.items():
            (folder / name).write_bytes(content)
            (folder / name).chmod(source["defaultMode"])

    def mapped(self, text, container):
        """Puts the temporary folders in the place of this container's mounts, and loopback in that of its address."""
        folders = {mount["mountPath"]: str(self.volumes[mount["name"]]) for mount in container["volumeMounts"]}
        mount_path = rf"""(?<![^\s"=])({"|".join(folders)})\b"""
        text = re.sub(mount_path, lambda found: folders[found[0]], text)
        return re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", text)

    def command_of(self, container):
        variables = [f"{variable['name']}={variable['value']}" for variable in container["env"]]
        words = ["TMPDIR=/tmp", *variables, *container["command"], *container.get("args", [])]
        return self.node.unprivileged([self.mapped(word, container) for word in words])

    def process_options(self):
        return {"cwd": "/", "env": {"PATH": f"{self.node.root}/bin:/usr/bin:/bin"}}

    def attempt_init(self):
        command = self.command_of(self.init)
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **self.process_options())

    def run_init(self):
        done = self.attempt_init()
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextlib.contextmanager
    def serving(self):
        log = self.root / "server.log"
        with running(self.command_of(self.server), log, **self.process_options()) as self.process:

            def address():
                return re.search(r"(http://127\.0\.0\.1:\d+)/mcp", log.read_text())

            wait_until(address, self.process, log)
            self.address = address()[1]
            yield self

    def get(self, path, headers):
        return httpx2.get(self.address + path, headers=headers, trust_env=False)

    def headers(self, host=SERVICE_HOST):
        return {"Authorization": f"Bearer {(self.volumes['secret'] / 'token').read_text()}", "Host": host}

    def post(self, message, headers):
        headers = {**self.headers(), "Accept": "application/json, text/event-stream", **headers}
        return httpx2.post(f"{self.address}/mcp", json={"jsonrpc": "2.0", **message}, headers=headers, trust_env=False)

    @contextlib.asynccontextmanager
    async def client(self, mode="auto", host=SERVICE_HOST):
        """The official SDK, sending what it would send to the Service."""
        async with (
            httpx2.AsyncClient(headers=self.headers(host), trust_env=False, timeout=300) as http,
            Client(streamable_http_client(f"{self.address}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client
