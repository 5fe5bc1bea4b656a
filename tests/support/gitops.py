"""Small GitOps repositories, and the offline commands run inside them."""

import atexit
import copy
import functools
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from lab import ROOT
from lab.processes import inherited
from lab.programs import program
from lab.tools import search_path
from tests.support.command import PROGRAM
from tests.support.shared import shared
from wavegate import __version__

APPROVE = ROOT / "kustomize/components/approve"
REMOTE = "git@git.example.com:platform/wavegate//kustomize/components/approve?ref=v1"
REMOTE_JOB = "git@git.example.com:platform/wavegate//installplan-approver?ref=v1"
"""A stand-in for the Job in redhat-cop's catalog: it takes any plan in its namespace, and names none."""
REMOTE_GEARS = REMOTE_JOB.replace("installplan-approver", "gears")
ABSENT_REMOTE = "git@git.example.com:platform/absent//base"
WAVE = "argocd.argoproj.io/sync-wave"
SCRIPT = """\
for plan in $(kubectl get installplans -o name); do
  kubectl patch "$plan" --type merge -p '{"spec": {"approved": true}}'
done
"""


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *map(str, arguments)], check=True, capture_output=True)


def commit(folder):
    for words in (["init"], ["add", "--all"], ["commit", "--allow-empty", "--message=Change"]):
        git("-C", folder, *words)


@functools.cache
def programs():
    """The variables with which kustomize and Helm are found, and git takes the remote bases from a local folder."""
    server = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, server)
    remote = server / "platform/wavegate"
    shutil.copytree(ROOT / "kustomize", remote / "kustomize")
    rule = {"apiGroups": ["operators.coreos.com"], "resources": ["installplans"], "verbs": ["list", "patch"]}
    job = yaml.safe_dump_all(each | {"metadata": {"name": "nod"}} for each in (script_job(), *account_with(rule)))
    job = job.replace(": nod\n", ": installplan-approver\n")
    write(remote / "installplan-approver", {"all.yaml": job, "kustomization.yaml": {"resources": ["all.yaml"]}})
    write(
        remote / "gears", {"all.yaml": pinned_at("1.0.0", "gears"), "kustomization.yaml": {"resources": ["all.yaml"]}}
    )
    commit(remote)
    git("-C", remote, "tag", "v1")
    return {
        "PATH": search_path(),
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{server.as_uri()}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "git@git.example.com:",
    }


def run(folder, *arguments, stdin="", code=None, variables=None):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        cwd=folder,
        env=inherited() | programs() | (variables or {}),
        input=stdin.encode(),
        capture_output=True,
        timeout=180,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "this is a bug" not in done.stderr
    assert code in (None, done.returncode), done.stdout + done.stderr
    return done


def lint(folder, *arguments, stdin="", images=False):
    """Each finding as (level, name, file, line, message). Few of these repositories name an image."""
    arguments = (*(arguments or ["."]), *([] if images else ["--skip=placeholder-image"]))
    done = run(folder, "lint", *arguments, "--format=json", stdin=stdin)
    document = json.loads(done.stdout)
    assert done.returncode == (3 if "fail" in document else 0), done.stderr
    found = []
    for level in ("fail", "warn"):
        for each in document.get(level, []):
            file, line, name = each["title"].split(":")
            found.append((level, name.strip(), file, int(line), each["message"]))
    return found


def built(folder):
    command = [program("kubectl"), "kustomize", folder]
    done = subprocess.run(command, env=programs(), capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = (
            content
            if isinstance(content, str)
            else yaml.safe_dump_all(content if isinstance(content, list) else [content])
        )
        (folder / name).write_bytes(text.encode())


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def subscription(name="widgets", namespace="shop", wave=None, **spec):
    metadata = {"name": name, "namespace": namespace, **({} if wave is None else {"annotations": {WAVE: str(wave)}})}
    usual = {
        "name": name,
        "source": "main",
        "sourceNamespace": "catalogs",
        "installPlanApproval": "Manual",
        "startingCSV": f"{name}.v1.2.3",
    }
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "Subscription",
        "metadata": metadata,
        "spec": usual | spec,
    }


def marked(subscription, image=f"wavegate:{__version__}"):
    annotations = subscription["metadata"].get("annotations", {}) | {"wavegate/hooked": "true", "wavegate/image": image}
    return subscription | {"metadata": subscription["metadata"] | {"annotations": annotations}}


def group(name="all", namespace="shop", wave=0):
    metadata = {"name": name, "namespace": namespace, "annotations": {WAVE: str(wave)}}
    return {"apiVersion": "operators.coreos.com/v1", "kind": "OperatorGroup", "metadata": metadata}


def narrow_group(**settings):
    """It watches only some namespaces, so that its operators may be installed elsewhere too."""
    return group(**settings) | {"spec": {"selector": {"matchLabels": {"watched": "true"}}}}


def bash_approver(name="widgets", namespace="shop", wave=0):
    text = shared("bash-approver.yaml").read_text()
    text = text.replace("installplan-approver-openshift-power-monitoring-operator", f"approve-{name}")
    text = text.replace("openshift-power-monitoring-operator", namespace).replace("power-monitoring-operator", name)
    return text.replace('sync-wave: "0"', f'sync-wave: "{wave}"') + "\n"


def homelab(folder):
    """26 copies of the bash approver, and the four mistakes."""
    for number in range(27):
        name = f"op{number:02}"
        listed = ["operator.yaml"] + ["approver.yaml"] * (number not in (2, 3))
        files = {
            "base/operator.yaml": [group(namespace=name), subscription(name, name, wave=number % 2 or None)],
            "base/kustomization.yaml": {"resources": listed},
            "overlays/home/kustomization.yaml": {"resources": ["../../base"]},
        }
        if number != 2:
            files["base/approver.yaml"] = bash_approver(name + "x" * (number == 0), name, number % 2 + (number == 1))
        write(folder / name, files)


def init_folder(folder):
    """The folder that users list, with the image registry.example.com/wavegate."""
    run(ROOT, "init", folder, "--image=registry.example.com/wavegate", code=0)


def shipped_hook():
    """The base's objects in the namespace shop, from the ConfigMap to the Job, with the binding that a chart makes."""
    after, account, role, binding, job = (
        each
        for name in ("after", "binding/account", "rbac", "job")
        for each in yaml.safe_load_all((ROOT / f"kustomize/base/{name}.yaml").read_text())
    )
    to_set_up = copy.deepcopy(binding)
    to_set_up["metadata"]["name"] = "wavegate-hook"
    to_set_up["roleRef"] |= {"kind": "ClusterRole", "name": "wavegate-hook"}
    hook = [after, account, role, binding, to_set_up, job]
    for each in hook:
        each["metadata"]["namespace"] = "shop"
    return hook


def hooked(*subscriptions, watching=(), **variables):
    """An OperatorGroup, these Subscriptions, and the shipped hook for all of them."""
    hook = shipped_hook()
    [container] = hook[-1]["spec"]["template"]["spec"]["containers"]
    container["image"] = f"registry.example.com/{container['image']}"
    container["env"] += [{"name": f"WAVEGATE_{key.upper()}", "value": value} for key, value in variables.items()]
    hook[-1]["spec"]["template"]["metadata"]["annotations"]["wavegate/image"] = container["image"]
    members = [
        marked(each, container["image"]) if each["spec"].get("installPlanApproval") == "Manual" else each
        for each in subscriptions
    ]
    return [group() | {"spec": {"targetNamespaces": list(watching)}}, *members, *hook]


def pinned_at(version, name="op", channel="stable", **spec):
    return subscription(name, **{"startingCSV": f"{name}.v{version}", "channel": channel, "source": "main"} | spec)


def script_job(script=SCRIPT, **container):
    container = {"name": "nod", "image": "example.com/cli", "command": ["sh", "-c", script]} | container
    pod = {"restartPolicy": "Never", "serviceAccountName": "nod", "containers": [container]}
    metadata = {"name": "nod", "namespace": "shop"}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": {"spec": pod}}}


def account_with(rule):
    """The account of `script_job`, with a role of one rule."""
    common = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "nod", "namespace": "shop"}}
    bound = {"roleRef": {"kind": "Role", "name": "nod"}, "subjects": [{"kind": "ServiceAccount", "name": "nod"}]}
    return [
        common | {"apiVersion": "v1", "kind": "ServiceAccount"},
        common | {"kind": "Role", "rules": [rule]},
        common | {"kind": "RoleBinding", **bound},
    ]


def overlay(**spec):
    """A kustomization that patches these fields of the Subscription in ../base."""
    operations = [{"op": "add", "path": f"/spec/{key}", "value": value} for key, value in spec.items()]
    patches = [{"target": {"kind": "Subscription"}, "patch": json.dumps(operations)}] if spec else []
    return {"kustomization.yaml": {"resources": ["../base"], "patches": patches}}
