"""What a real API server makes of deploy/. The fixture has applied it, with strict validation and no warning."""

import json

import pytest
from cluster_api import ROOT


@pytest.fixture
def template(kubectl):
    return kubectl.get("deployment", "skillgate")["spec"]["template"]


def try_pod(kubectl, template):
    """Pod Security refuses pods, and not the Deployment that would make them."""
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "replica"}, "spec": template["spec"]}
    return kubectl.attempt("create", "--dry-run=server", "--validate=strict", "--filename=-", stdin=json.dumps(pod))


def test_the_pod_is_admitted_as_restricted_and_a_privileged_one_is_not(kubectl, template):
    admitted = try_pod(kubectl, template)
    assert admitted.returncode == 0, admitted.stderr

    template["spec"]["containers"][0]["securityContext"].update(privileged=True, allowPrivilegeEscalation=True)
    refused = try_pod(kubectl, template)
    assert refused.returncode == 1
    assert 'forbidden: violates PodSecurity "restricted:latest": privileged' in refused.stderr


def test_a_misspelt_field_is_refused(kubectl):
    def try_deployment(text):
        return kubectl.attempt("apply", "--dry-run=server", "--validate=strict", "--filename=-", stdin=text)

    written = (ROOT / "deploy/deployment.yaml").read_text()
    assert try_deployment(written).returncode == 0
    refused = try_deployment(written.replace("readinessProbe", "readynessProbe"))
    assert refused.returncode == 1
    assert 'unknown field "spec.template.spec.containers[0].readynessProbe"' in refused.stderr


def test_the_ingress_leads_through_the_service_to_the_servers_port(kubectl, template):
    """The API server does not check that the names in one object exist in another."""
    kubectl("apply", "--validate=strict", "--filename", ROOT / "deploy/ingress.yaml")
    ingress = kubectl.get("ingress", "skillgate")["spec"]
    [rule] = ingress["rules"]
    assert ingress["tls"][0]["hosts"] == [rule["host"]]

    backend = rule["http"]["paths"][0]["backend"]["service"]
    service = kubectl.get("service", backend["name"])["spec"]
    [service_port], [server] = service["ports"], template["spec"]["containers"]
    [port] = server["ports"]
    assert backend["port"]["name"] == service_port["name"]
    assert service["selector"] == template["metadata"]["labels"]
    assert service_port["targetPort"] == port["name"]
    assert f"--http=0.0.0.0:{port['containerPort']}" in server["args"]

    policy = kubectl.get("networkpolicy", "skillgate")["spec"]
    assert policy["podSelector"]["matchLabels"] == template["metadata"]["labels"]
    assert policy["ingress"][0]["ports"][0]["port"] == port["name"]


def test_the_claimed_volume_can_be_shared(kubectl, template):
    [claim] = filter(None, (volume.get("persistentVolumeClaim") for volume in template["spec"]["volumes"]))
    assert kubectl.get("persistentvolumeclaim", claim["claimName"])["spec"]["accessModes"] == ["ReadWriteMany"]
