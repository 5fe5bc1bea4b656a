"""How a CSV and its pods are doing."""

from wavegate.core.text import counted, listing
from wavegate.steps.approve.decision.snapshot import Csv, Pod, Snapshot

_LONGEST_CRASH_CYCLE = 60.0
_CYCLE_MARGIN = 2.0
_OLM_INSTALL_SECONDS = 300.0


def state_of(csv: Csv) -> str:
    phase = "being deleted" if csv.deleting else csv.phase or "not yet reconciled"
    detail = ": ".join(filter(None, (csv.reason, csv.message)))
    return f"CSV {csv.name} is {phase}" + (f" ({detail})" if detail else "")


def describe(snapshot: Snapshot, csv: Csv) -> str:
    """Give the CSV's state with all that is known of its cause."""
    parts = [state_of(csv)]
    if csv.unmet:
        parts.append(f"unmet: {listing(csv.unmet, limit=3)}")
    if trouble := pod_trouble(snapshot, csv):
        parts.append(trouble)
    elif "pods" in snapshot.unreadable and csv.phase in ("Installing", "Failed"):
        parts.append(pods_unchecked(snapshot))
    return "; ".join(parts)


def pods_unchecked(snapshot: Snapshot) -> str:
    return f"its pods were not checked: {snapshot.unreadable['pods']}"


def pod_trouble(snapshot: Snapshot, csv: Csv) -> str:
    """Say what is wrong with the worst of the CSV's pods. Empty if nothing is."""
    if crashing := crashing_pod(snapshot, csv):
        return describe_crash(crashing)
    for pod in snapshot.pods_of(csv):
        if pod.not_starting:
            return f"pod {pod.name} {pod.not_starting}"
    return ""


def crashing_pod(snapshot: Snapshot, csv: Csv) -> Pod | None:
    """Find a pod that is down after a crash, or has only just come back from one."""
    for pod in snapshot.pods_of(csv):
        if pod.down:
            return pod
        if pod.restarts and pod.up_since is not None and uptime(snapshot, pod) < uptime_needed(snapshot, pod):
            return pod
    return None


def describe_crash(pod: Pod) -> str:
    state = "is crashing" if pod.down else "has only just come back"
    restarts = counted(pod.restarts, "restart")
    return f"pod {pod.name} {state}: {', '.join(filter(None, (pod.last_exit, restarts)))}"


def uptime(snapshot: Snapshot, pod: Pod) -> float:
    # The node's clock may be ahead of ours.
    return max(0.0, snapshot.taken_at - (pod.up_since or 0.0))


def uptime_needed(snapshot: Snapshot, pod: Pod) -> float:
    """A container that keeps crashing after, say, 20 s has proved nothing until it has outlived its last run."""
    steady = snapshot.request.steady
    if steady and pod.restarts > 1 and pod.last_run_seconds <= _LONGEST_CRASH_CYCLE:
        return max(steady, pod.last_run_seconds + _CYCLE_MARGIN)
    return steady


def is_running(snapshot: Snapshot, csv: Csv) -> bool:
    return csv.succeeded and crashing_pod(snapshot, csv) is None


def is_starting_well(snapshot: Snapshot, csv: Csv) -> bool:
    """Tell whether its pods show no fault, within the time that OLM itself gives an install."""
    if csv.phase != "Installing" or not snapshot.pods_of(csv) or pod_trouble(snapshot, csv):
        return False
    return snapshot.taken_at - (csv.created_at or 0.0) < _OLM_INSTALL_SECONDS


def is_overdue(snapshot: Snapshot, csv: Csv) -> bool:
    """Tell whether a CSV that is not running has existed for longer than it should take to start."""
    since = csv.created_at or csv.phase_since
    return since is not None and snapshot.taken_at - since >= snapshot.request.grace


def is_broken(snapshot: Snapshot, csv: Csv) -> bool:
    """Tell a CSV that shows a fault, or is overdue, from one that runs or is merely starting."""
    if is_running(snapshot, csv):
        return False
    failed_plan = any(plan.phase == "Failed" for plan in snapshot.plans_holding(csv.name))
    return csv.phase == "Failed" or failed_plan or bool(pod_trouble(snapshot, csv)) or is_overdue(snapshot, csv)
