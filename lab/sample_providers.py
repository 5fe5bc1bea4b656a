"""Small made-up providers with one object of each kind that matters, for tests that install many times."""

from pathlib import Path

import yaml

from lab.api import Object
from lab.management import local_repository
from lab.stand_in.crds import accepting_anything

_RBAC = "rbac.authorization.k8s.io"


def write(folder: Path) -> Path:
    """Gives the path of their clusterctl.yaml."""
    releases = folder / "releases"
    core = _crd("Cluster", "cluster.x-k8s.io/v1beta1", "clusters")
    release(releases, "cluster-api", "v1.0.0", [*components("core"), core])
    release(releases, "bootstrap-kubeadm", "v1.0.0", components("boot")[:2])
    release(releases, "control-plane-kubeadm", "v1.0.0", components("plane")[:2])
    secret = _object("v1", "Secret", "cloud", "cloud-system", stringData={"key": "${CLOUD_KEY}"})
    release(releases, "infrastructure-cloud", "v1.0.0", [*components("cloud")[:2], secret])
    release(releases, "cert-manager", "v1.0.0", _cert_manager())
    return local_repository(folder / "repository", releases)


def release(folder: Path, label: str, version: str, objects: list[Object], contract: str = "v1beta1") -> None:
    home = folder / label / version
    home.mkdir(parents=True, exist_ok=True)
    (home / "components.yaml").write_text(yaml.safe_dump_all(objects))
    major, minor = map(int, version.removeprefix("v").split(".")[:2])
    series = [{"major": major, "minor": minor, "contract": contract}]
    (home / "metadata.yaml").write_text(yaml.safe_dump({"releaseSeries": series}))


def components(name: str) -> list[Object]:
    namespace = f"{name}-system"
    subject = {"kind": "ServiceAccount", "name": name, "namespace": namespace}
    return [
        _object("v1", "Namespace", namespace),
        _deployment(name, namespace, "manager", ["--level=${LEVEL:=1}"]),
        _object(
            f"{_RBAC}/v1",
            "ClusterRoleBinding",
            name,
            roleRef={"kind": "ClusterRole", "name": "view"},
            subjects=[subject],
        ),
        _object("cert-manager.io/v1", "Issuer", name, namespace, spec={"selfSigned": {}}),
    ]


def _cert_manager() -> list[Object]:
    webhook = {
        "name": "webhook.cert-manager.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "webhook", "namespace": "cert-manager"}},
        "rules": [
            {"apiGroups": ["cert-manager.io"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["*"]}
        ],
    }
    return [
        _object("v1", "Namespace", "cert-manager"),
        _deployment("cert-manager", "cert-manager", "controller", ["--acme-http01-solver-image=example.com/solver:1"]),
        _object("v1", "Service", "webhook", "cert-manager", spec={"ports": [{"port": 443}]}),
        _crd("Issuer", "cert-manager.io/v1", "issuers"),
        _crd("Certificate", "cert-manager.io/v1", "certificates"),
        _object(
            "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "cert-manager", webhooks=[webhook]
        ),
    ]


def _crd(kind: str, api_version: str, plural: str) -> Object:
    return {"apiVersion": "apiextensions.k8s.io/v1", **accepting_anything(kind, api_version, plural)}


def _deployment(name: str, namespace: str, container: str, arguments: list[str]) -> Object:
    labels = {"app.kubernetes.io/name": name}
    containers = [{"name": container, "image": f"example.com/{name}:1", "args": arguments}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    made = _object(
        "apps/v1", "Deployment", name, namespace, spec={"selector": {"matchLabels": labels}, "template": template}
    )
    made["metadata"]["labels"] = labels
    return made


def _object(api_version: str, kind: str, name: str, namespace: str = "", **fields: object) -> Object:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
