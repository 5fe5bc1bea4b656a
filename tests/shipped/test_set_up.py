"""The command that `init` prints for the set-up, on real API servers, and hooks before and after it."""

import contextlib
import re
import subprocess

import pytest
import yaml

from lab.api import Api, ApiError
from lab.cluster import control_plane
from lab.processes import eventually
from lab.programs import program
from lab.stand_in import crds
from lab.stand_in.controller import StandIn
from tests.shipped.set_up import SET_UP, built_hook, may
from tests.support.command import Wavegate
from tests.support.gitops import built, run
from wavegate.steps.approve import permissions
from wavegate.steps.approve.decision.snapshot import CONSTRAINT

NAMESPACE, ACCOUNT = "shop", "wavegate-widgets"
GUARDED = [(verb, each.resource.plural, NAMESPACE, *each.names) for each in permissions.STEERING for verb in each.verbs]
NO_POLICIES = [
    "--disable-admission-plugins=ValidatingAdmissionPolicy",
    "--runtime-config=admissionregistration.k8s.io/v1/validatingadmissionpolicies=false",
    "--runtime-config=admissionregistration.k8s.io/v1/validatingadmissionpolicybindings=false",
]


@contextlib.contextmanager
def openshift_with_a_hook(folder, flags=()):
    with control_plane(folder / "cluster", flags=flags) as cluster:
        crds.install(cluster.api)
        alerts = crds.accepting_anything("AlertRelabelConfig", "monitoring.openshift.io/v1", "alertrelabelconfigs")
        cluster.api.add(alerts)
        cluster.kubectl("wait", "--for=condition=Established", "crd", alerts["metadata"]["name"])
        for name in (NAMESPACE, "openshift-monitoring"):
            cluster.new_namespace(name)
        hook = [each for each in built_hook(folder, NAMESPACE) if each["kind"] != "Subscription"]
        cluster.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(hook))
        eventually(lambda: may(cluster, f"{NAMESPACE}:{ACCOUNT}", "patch", "installplans", NAMESPACE), "the Role")
        yield cluster


def set_up_as_printed(cluster, folder):
    printed = run(folder, "init", "wavegate", "--image=registry.example.com/wavegate", code=0).stdout
    [command] = re.findall("kubectl apply.*", printed)
    environment = {"PATH": str(program("kubectl").parent), "KUBECONFIG": str(cluster.kubeconfig), "HOME": str(folder)}
    return subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)


def held(cluster, account=ACCOUNT):
    return [each for each in GUARDED if may(cluster, f"{NAMESPACE}:{account}", *each)]


@pytest.fixture
def approve():
    commands = []

    def start(cluster, *arguments):
        commands.append(Wavegate(cluster.pod_environment(NAMESPACE, ACCOUNT) | {"WAVEGATE_STEADY": "0"}))
        return commands[-1]("approve", *arguments)

    yield start
    for command in commands:
        command.stop()


def test_only_the_set_up_gives_a_hook_steerings_rights_and_it_gives_nobody_else_any(tmp_path, approve):
    with openshift_with_a_hook(tmp_path) as cluster:
        olm = StandIn(cluster.api.within(NAMESPACE))
        olm.add_operator_group()
        olm.subscribe("alpha", "alpha.v1.1.0")
        olm.settle()
        assert held(cluster) == []
        hook = Api(cluster.url, cluster.ca_file, cluster.token(NAMESPACE, ACCOUNT), NAMESPACE)
        with pytest.raises(ApiError, match=r"^403.*cannot delete resource"):
            hook.delete("InstallPlan", olm.plan_for("alpha.v1.1.0"))

        done = set_up_as_printed(cluster, tmp_path)
        assert done.returncode == 0, done.stderr
        kinds = re.findall(r"^(\w+)\..* created$", done.stdout, re.MULTILINE)
        assert kinds[:3] == ["validatingadmissionpolicy", "validatingadmissionpolicybinding", "clusterrole"]
        eventually(lambda: held(cluster) == GUARDED, "the set-up's role")
        assert held(cluster, "default") == []

        def is_confined():
            try:
                hook.call("PATCH", hook.path("Subscription", "alpha?dryRun=All"), {"spec": {"channel": "other"}})
            except ApiError as error:
                return "a wavegate hook may change nothing" in str(error)
            return False

        eventually(is_confined, "the policy")
        # The plan on offer is no longer the pin's, so the hook has to use those rights.
        olm.pin("alpha", "alpha.v1.0.0")
        with olm.running():
            approve(cluster, "alpha").ends(0, "alpha.v1.0.0")
        assert olm.phases() == {"alpha.v1.0.0": "Succeeded"}


def test_a_cluster_without_admission_policies_gets_none_of_the_set_up_and_its_hook_still_approves(tmp_path, approve):
    with openshift_with_a_hook(tmp_path, NO_POLICIES) as cluster:
        done = set_up_as_printed(cluster, tmp_path)
        assert done.returncode == 1
        assert 'no matches for kind "ValidatingAdmissionPolicy"' in done.stderr
        assert "wavegate-hook" not in cluster.api.all("ClusterRole")
        assert held(cluster) == []

        olm = StandIn(cluster.api.within(NAMESPACE))
        olm.add_operator_group()
        olm.subscribe("solo", "solo.v1.0.0")
        with olm.running():
            approve(cluster, "solo").ends(0, "solo.v1.0.0")


@pytest.mark.parametrize(
    ("alertname", "name", "is_dropped"),
    [
        ("CsvAbnormalFailedOver2Min", CONSTRAINT, True),
        ("CsvAbnormalFailedOver2Min", "cluster-logging.v6.6.0", False),
        ("CsvAbnormalFailedOver2Min", f"{CONSTRAINT}.v1.0.0", False),
        ("CsvAbnormalOver30Min", f"my-{CONSTRAINT}", False),
        ("KubeJobFailed", CONSTRAINT, False),
        ("Watchdog", "", False),
    ],
)
def test_only_the_constraints_alerts_are_dropped(alertname, name, is_dropped):
    """Prometheus joins the labels' values with a semicolon, and matches the whole."""
    [alerts] = [each for each in yaml.safe_load_all(built(SET_UP)) if each["kind"] == "AlertRelabelConfig"]
    [rule] = alerts["spec"]["configs"]
    assert (alerts["metadata"]["namespace"], rule["action"]) == ("openshift-monitoring", "Drop")
    labels = {"alertname": alertname, "name": name}
    assert bool(re.fullmatch(rule["regex"], ";".join(labels[each] for each in rule["sourceLabels"]))) == is_dropped
