"""A one-node cluster that runs real pods: controllers, scheduler, containerd and a kubelet. Needs root.

It lives in namespaces of its own, so its addresses, mounts and processes all vanish with it.
"""

import contextlib
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lab import images
from lab.cluster import NODE_ADDRESS, SERVICE_ADDRESS, Cluster, control_plane
from lab.processes import eventually, own_network, run, running
from lab.programs import program

_CNI_PLUGINS = Path("/usr/lib/cni")
# The kubelet insists on these values. It is shown plain files, so that the machine keeps its own.
_KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def why_unavailable() -> str:
    reason = images.why_unavailable("containerd", "ctr", "ip", "iptables", "busybox", "unshare")
    return reason or ("" if _CNI_PLUGINS.exists() else "needs the CNI plugins")


def load_image(cluster: Cluster, image: str, *other_names: str) -> None:
    archive = cluster.folder / "image.tar"
    archive.unlink(missing_ok=True)
    images.podman("save", "--quiet", f"--output={archive}", image)
    ctr = ("ctr", f"--address={cluster.folder}/containerd.sock", "--namespace=k8s.io", "images")
    run(*ctr, "import", archive)
    for name in other_names:
        run(*ctr, "tag", "--force", image, name)


@contextlib.contextmanager
def cluster_with_node(folder: Path) -> Iterator[Cluster]:
    """Until it ends, the calling thread and all that it starts are in the cluster's network, and have no other."""
    kubelet = program("kubelet")
    pause = images.build_pause()
    with _pod_network(), control_plane(folder, address="0.0.0.0", port=443) as cluster, contextlib.ExitStack() as stack:
        shared = [f"--kubeconfig={cluster.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        accounts = ["--service-account-private-key-file=accounts.key", "--root-ca-file=ca.crt"]
        stack.enter_context(
            running([program("kube-controller-manager"), *shared, *accounts], folder / "controllers.log")
        )
        stack.enter_context(running([program("kube-scheduler"), *shared], folder / "scheduler.log"))
        _write_settings(folder, pause)
        (folder / "node.sh").write_text(_node_script(cluster, kubelet))
        isolated = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-e", "node.sh"]
        stack.callback(_await_exit, folder)
        stack.enter_context(running(isolated, folder / "node.log"))
        eventually((folder / "containerd.sock").exists, f"containerd (see {folder}/node.log)")
        load_image(cluster, pause)
        eventually(lambda: _is_ready(cluster), f"the node (see {folder}/node.log)", seconds=120)
        yield cluster


@contextlib.contextmanager
def _pod_network() -> Iterator[None]:
    with own_network():
        # With the API's Service address on loopback, pods reach it without kube-proxy.
        commands = [
            f"address add {SERVICE_ADDRESS}/32 dev lo",
            # Without a fixed address the bridge takes a pod's, and running pods lose the API when that one goes.
            "link add pods address 02:00:00:00:00:01 type bridge",
            f"address add {NODE_ADDRESS}/16 dev pods",
            "link set pods up",
        ]
        run("ip", "-batch", "-", stdin="\n".join(commands))
        yield


def _write_settings(folder: Path, pause_image: str) -> None:
    addresses = {
        "type": "host-local",
        "dataDir": f"{folder}/ipam",
        "subnet": "10.88.0.0/16",
        "routes": [{"dst": "0.0.0.0/0"}],
    }
    bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "ipam": addresses}
    (folder / "cni").mkdir()
    (folder / "cni/pods.conflist").write_text(json.dumps({"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge]}))
    (folder / "containerd.toml").write_text(f"""
version = 2
root = "{folder}/containerd"
state = "/run/containerd"
[grpc]
address = "{folder}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause_image}"
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{_CNI_PLUGINS}"
conf_dir = "{folder}/cni"
""")
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": NODE_ADDRESS,
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupDriver": "cgroupfs",
        "cgroupsPerQOS": False,
        "containerRuntimeEndpoint": f"unix://{folder}/containerd.sock",
        "enforceNodeAllocatable": [],
        "evictionHard": {},
        "failSwapOn": False,
        # Without a cgroup for each pod, the kubelet's resizing can crash it when a running pod is deleted.
        "featureGates": {"KubeletInUserNamespace": True, "InPlacePodVerticalScaling": False},
        "imageGCHighThresholdPercent": 100,
        "makeIPTablesUtilChains": False,
        "podLogsDir": f"{folder}/pod-logs",
        "resolvConf": "",
    }
    (folder / "kubelet.json").write_text(json.dumps(kubelet))


def _node_script(cluster: Cluster, kubelet: Path) -> str:
    folder = cluster.folder
    lines = ["mount --make-rshared /", "mount -t tmpfs tmpfs /run", "mount -t tmpfs tmpfs /var/log"]
    for index, (setting, value) in enumerate(_KERNEL_SETTINGS.items()):
        lines.append(f"echo {value} >/run/setting{index}; mount --bind /run/setting{index} /proc/sys/{setting}")
    return "\n".join(
        [
            # Held until every process of the node has gone.
            "exec 9>node.lock; flock 9",
            *lines,
            "containerd --config containerd.toml &",
            "until [ -S containerd.sock ]; do sleep 0.1; done",
            f"'{kubelet}' --config kubelet.json --kubeconfig '{cluster.kubeconfig}' --root-dir '{folder}/kubelet' "
            f"--cert-dir kubelet-pki --hostname-override node --node-ip {NODE_ADDRESS} --oom-score-adj 0",
        ]
    )


def _await_exit(folder: Path) -> None:
    subprocess.run(["flock", "--timeout=30", folder / "node.lock", "true"], check=True)


def _is_ready(cluster: Cluster) -> bool:
    return any(
        (condition["type"], condition["status"]) == ("Ready", "True") and not node["spec"].get("taints")
        for node in cluster.api.all("Node").values()
        for condition in node["status"].get("conditions", ())
    )
