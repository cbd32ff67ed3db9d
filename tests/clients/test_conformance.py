"""The scenarios of the official conformance suite that apply. docs/http.md says why the others do not."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from over_http import forwarding, serving

SUITE = Path(__file__).with_name("node") / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
# The suite does not start on Node 20. Where that is the machine's, tests/install-tools has added a later one.
NODE = shutil.which("node", path=Path(__file__).parents[2] / "target/tools/node/bin") or "node"

IN_BOTH_ERAS = [
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]
SCENARIOS = {
    "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", *IN_BOTH_ERAS],
    "2026-07-28": [
        "server-stateless",
        "http-header-validation",
        "caching",
        "sep-2164-resource-not-found",
        "input-required-result-unsupported-methods",
        *IN_BOTH_ERAS,
    ],
    "extension": ["sep-2640-skills-enumeration", "sep-2640-skills-manifest"],
}
NOT_PASSED = {
    "server-stateless": {
        # Each of these calls a tool of the suite's own server.
        "sep-2575-server-rejects-undeclared-capability": "FAILURE",
        "sep-2575-missing-capability-http-400": "FAILURE",
        "sep-2575-http-server-no-independent-requests-on-stream": "FAILURE",
        "sep-2575-server-no-log-without-loglevel": "FAILURE",
        "sep-2575-server-sends-tools-list-changed-on-subscription": "WARNING",
        # The prompts never change.
        "sep-2575-server-sends-prompts-list-changed-on-subscription": "SKIPPED",
    },
    # The error names the address in its message, and not in its data too.
    "sep-2164-resource-not-found": {"sep-2164-data-uri": "WARNING"},
}


@pytest.fixture(scope="module")
def url(module_skillgate):
    module_skillgate("add", "sample:csv-tools")
    module_skillgate.approve("csv-tools")
    with serving(module_skillgate) as server, forwarding(server, add_token=True) as url:
        yield url


@pytest.mark.parametrize(
    ("version", "scenario"), [(version, scenario) for version in SCENARIOS for scenario in SCENARIOS[version]]
)
def test_scenario(url, tmp_path, version, scenario):
    command = [NODE, SUITE, "server", "--url", url, "--scenario", scenario, "--output-dir", tmp_path]
    command += [] if version == "extension" else ["--spec-version", version]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)

    reports = list(tmp_path.glob("*/checks.json"))
    assert len(reports) == 1, done.stdout + done.stderr
    checks = [check for check in json.loads(reports[0].read_text(encoding="utf-8")) if check["status"] != "INFO"]
    not_passed = {check["id"]: check["status"] for check in checks if check["status"] != "SUCCESS"}
    assert not_passed == NOT_PASSED.get(scenario, {}), done.stdout
    assert len(checks) > len(not_passed)
