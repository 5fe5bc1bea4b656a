"""A real etcd and kube-apiserver. No controllers run, and no root is needed."""

import contextlib
import json
import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import trustme
import urllib3
import yaml

from lab import ROOT
from lab.api import Api, ApiError, Object
from lab.processes import eventually, free_ports, run, running
from lab.programs import program

# Only ever given to interfaces in a network namespace of our own (lab.node).
SERVICE_ADDRESS = "10.77.0.1"
NODE_ADDRESS = "10.88.0.1"

BASH_JOB_RULES = [
    {
        "apiGroups": ["operators.coreos.com"],
        "resources": ["installplans", "subscriptions"],
        "verbs": ["get", "list", "patch"],
    }
]

_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}, {"level": "None"}],
}


class Cluster:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder
        self.port = port
        self.url = f"https://127.0.0.1:{port}"
        self.ca_file = folder / "ca.crt"
        self.kubeconfig = folder / "kubeconfig"
        self.admin_token = secrets.token_hex(16)
        self.api = Api(self.url, self.ca_file, self.admin_token)
        self._api_server = contextlib.ExitStack()
        self._flags: Sequence[str] = ()

    def start_api_server(self, flags: Sequence[str]) -> None:
        self._flags, log = flags, self.folder / "apiserver.log"
        # A server dies with the thread that started it, and the one that asks for a restart may not last.
        parent = self._api_server.enter_context(ThreadPoolExecutor(1))
        process = parent.submit(
            self._api_server.enter_context, running([program("kube-apiserver"), *flags], log)
        ).result()

        def is_ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"kube-apiserver stopped:\n{log.read_text()[-2000:]}")
            with contextlib.suppress(ApiError, urllib3.exceptions.HTTPError):
                return bool(self.api.call("GET", "/readyz"))
            return False

        eventually(is_ready, "the API server", seconds=120)

    def stop_api_server(self) -> None:
        self._api_server.close()

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server(self._flags)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        cache = f"--cache-dir={self.folder}/kubectl"
        return run(program("kubectl"), f"--kubeconfig={self.kubeconfig}", cache, *arguments, stdin=stdin)

    def new_namespace(self, name: str, **labels: str) -> Api:
        self.api.create("Namespace", name, metadata={"labels": labels})
        return self.api.within(name)

    def token(self, namespace: str, account: str) -> str:
        api = self.api.within(namespace)
        return str(api.call("POST", api.path("ServiceAccount", account, "token"), {"spec": {}})["status"]["token"])

    def grant(
        self, namespace: str, account: str, rules: list[Object], *, cluster_wide: bool = False, within: str = ""
    ) -> None:
        """Give the rules to a ServiceAccount, which is made if need be, and wait until they are in force."""
        home = self.api.within(namespace)
        if account not in home.all("ServiceAccount"):
            home.create("ServiceAccount", account)
        if not rules:
            return
        api, kind = (self.api, "ClusterRole") if cluster_wide else (self.api.within(within or namespace), "Role")
        name = f"{account}-{secrets.token_hex(4)}"
        api.create(kind, name, rules=rules)
        subject = {"kind": "ServiceAccount", "name": account, "namespace": namespace}
        api.create(f"{kind}Binding", name, roleRef={"kind": kind, "name": name}, subjects=[subject])
        review = {
            "user": f"system:serviceaccount:{namespace}:{account}",
            "resourceAttributes": {
                "namespace": api.namespace,
                "group": rules[0]["apiGroups"][0],
                "resource": rules[0]["resources"][0],
                "verb": rules[0]["verbs"][0],
                "name": rules[0].get("resourceNames", [""])[0],
            },
        }
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: self.api.call("POST", reviews, {"spec": review})["status"]["allowed"], f"{kind} {name}")

    def pod_credentials(self, namespace: str, account: str) -> Path:
        """A folder like the one that the kubelet mounts into a pod."""
        folder = self.folder / "accounts" / namespace / account
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "token").write_text(self.token(namespace, account))
        (folder / "ca.crt").write_text(self.ca_file.read_text())
        (folder / "namespace").write_text(namespace)
        return folder

    def pod_environment(self, namespace: str, account: str) -> dict[str, str]:
        return {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.port),
            "WAVEGATE_SERVICE_ACCOUNT_DIR": str(self.pod_credentials(namespace, account)),
        }

    def requests_by(self, namespace: str, account: str) -> list[Object]:
        """From the API server's audit log, one entry a request."""
        user = f'"system:serviceaccount:{namespace}:{account}"'
        lines = (self.folder / "audit.log").read_text().splitlines(keepends=True)
        entries = (json.loads(line) for line in lines if user in line and line.endswith("\n"))
        return list({entry["auditID"]: entry for entry in entries}.values())


def shipped_rules(path: str = "kustomize/base/rbac.yaml", kind: str = "Role") -> list[Object]:
    documents = yaml.safe_load_all((ROOT / path).read_text())
    rules: list[Object] = next(document["rules"] for document in documents if document["kind"] == kind)
    return rules


def set_up_rules() -> list[Object]:
    return shipped_rules("kustomize/cluster/kubernetes/role.yaml", "ClusterRole")


@contextlib.contextmanager
def control_plane(
    folder: Path, *, address: str = "127.0.0.1", port: int = 0, flags: Sequence[str] = ()
) -> Iterator[Cluster]:
    folder.mkdir(parents=True, exist_ok=True)
    client_port, peer_port, api_port = free_ports(3)
    cluster = Cluster(folder, port or api_port)
    _write_credentials(cluster)
    (folder / "audit.json").write_text(json.dumps(_AUDIT_POLICY))
    etcd_url = f"http://127.0.0.1:{client_port}"
    etcd = [
        "--data-dir=etcd",
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls=http://127.0.0.1:{peer_port}",
    ]
    api_server = [
        f"--etcd-servers={etcd_url}",
        f"--bind-address={address}",
        f"--secure-port={cluster.port}",
        # It refuses to advertise loopback. With no reconciler, nothing ever uses this address.
        f"--advertise-address={NODE_ADDRESS}",
        "--endpoint-reconciler-type=none",
        f"--service-cluster-ip-range={SERVICE_ADDRESS}/24",
        "--authorization-mode=RBAC",
        "--tls-cert-file=server.pem",
        "--tls-private-key-file=server.pem",
        "--client-ca-file=ca.crt",
        "--token-auth-file=tokens.csv",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--kubelet-preferred-address-types=InternalIP",
        "--audit-policy-file=audit.json",
        "--audit-log-path=audit.log",
        *flags,
    ]
    with running([program("etcd"), *etcd], folder / "etcd.log"):
        try:
            cluster.start_api_server(api_server)
            yield cluster
        finally:
            cluster.stop_api_server()


def _write_credentials(cluster: Cluster) -> None:
    authority = trustme.CA()
    authority.cert_pem.write_to_path(cluster.ca_file)
    authority.private_key_pem.write_to_path(cluster.folder / "ca.key")
    server = authority.issue_cert("127.0.0.1", "::1", SERVICE_ADDRESS, "kubernetes.default.svc")
    server.private_key_and_cert_chain_pem.write_to_path(cluster.folder / "server.pem")
    trustme.CA().private_key_pem.write_to_path(cluster.folder / "accounts.key")
    (cluster.folder / "tokens.csv").write_text(f"{cluster.admin_token},admin,1,system:masters\n")
    cluster.kubeconfig.write_text(yaml.safe_dump(kubeconfig_for(cluster, {"token": cluster.admin_token})))


def kubeconfig_for(cluster: Cluster, user: Object, **context: str) -> Object:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [
            {"name": "lab", "cluster": {"server": cluster.url, "certificate-authority": str(cluster.ca_file)}}
        ],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab", **context}}],
        "current-context": "lab",
    }
