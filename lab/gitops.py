"""A cluster that Argo CD deploys to, and a sync of it as the demo and the practice shell show one."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lab import application, argocd
from lab.api import Api
from lab.application import Application, Repository, State
from lab.cluster import Cluster, control_plane
from lab.processes import own_network, repeating
from lab.programs import program
from lab.stand_in import crds, gitops_operator
from lab.stand_in.catalog import Catalog
from lab.stand_in.controller import in_every_namespace
from lab.stand_in.jobs import Jobs, logs_in

_LONGEST_SYNC_SECONDS = 3600


@contextlib.contextmanager
def whole_cluster(
    folder: Path,
    catalog: Catalog,
    *,
    pace: float = 0.01,
    real_crds: Path | None = None,
    as_openshift_gitops: bool = False,
    **argo_options: Any,
) -> Iterator[tuple[Cluster, Jobs]]:
    """A real API server and Argo CD, with stand-ins for OLM and the kubelet."""
    argocd.install_programs()
    program("kubectl")
    with contextlib.ExitStack() as stack:
        # Argo CD's controller serves its metrics on every address that it has. Only root can take those away.
        if os.geteuid() == 0 and shutil.which("ip"):
            with contextlib.suppress(PermissionError):
                stack.enter_context(own_network())
        cluster = stack.enter_context(control_plane(folder))
        crds.install(cluster.api, real_crds)
        argocd.install(cluster)
        stack.enter_context(argocd.needed_controllers(cluster))
        token = cluster.admin_token
        if as_openshift_gitops:
            token = stack.enter_context(gitops_operator.default_instance(cluster, argocd.NAMESPACE))
        stack.enter_context(argocd.running_for(cluster, token, **argo_options))
        stack.enter_context(in_every_namespace(cluster.api, catalog, pace))
        yield cluster, stack.enter_context(Jobs(cluster).running())


def commit_and_show(api: Api, cluster_folder: Path, repository: Repository, path: str) -> State:
    """Commit, and print the hook's log and the Application's state until the sync has ended."""
    app = Application(api, re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-") or "repository")
    with _printing_new_logs(cluster_folder):
        state = _synced(app, repository, path)
    if state.problem:
        print(f"Sync failed: Argo CD cannot build {path}: {state.problem}", flush=True)
        return state
    _print_state(app.name, state)
    # The Subscription's row repeats its health message.
    reasons = [each for each in state.results if not each.startswith("Subscription ")] or state.results
    print("Sync succeeded" if state.phase == "Succeeded" else f"Sync failed: {'; '.join(reasons)}", flush=True)
    return state


def _synced(app: Application, repository: Repository, path: str) -> State:
    revision = repository.commit(f"Change {path}")
    if not app.exists():
        app.create(application.manifest(app.name, repository, path))
    was_synced = app.state().has_synced(revision)
    app.refresh()
    state = app.until(lambda each: not each.is_refreshing and (each.revision == revision or each.problem), "a refresh")
    if state.problem:
        return state
    if was_synced or not (state.is_syncing or state.has_synced(revision) or state.sync == "OutOfSync"):
        print("Argo CD has no change to sync, so this presses Sync.", flush=True)
        app.press_sync(revision)

    def is_working(each: State) -> bool:
        return any("hook is working" in message for message in each.messages.values())

    state = app.until(lambda each: is_working(each) or each.has_synced(revision), "the hook", _LONGEST_SYNC_SECONDS)
    if not state.has_synced(revision):
        _print_state(app.name, state)
        app.until(lambda each: each.has_synced(revision), "the sync to end", _LONGEST_SYNC_SECONDS)

    # What Argo CD shows follows the sync by a moment.
    def has_caught_up(each: State) -> bool:
        return not each.is_syncing and not is_working(each) and (each.sync == "Synced" or each.phase != "Succeeded")

    with contextlib.suppress(TimeoutError):
        return app.until(has_caught_up, "the Application's state", seconds=15)
    return app.state()


def _print_state(name: str, state: State) -> None:
    lines = [f"Application {name}: {state.sync}, {state.health}"]
    lines += [f"  Subscription {subscription}: {message}" for subscription, message in state.messages.items()]
    print("".join(f"{line}\n" for line in lines), end="", flush=True)


@contextlib.contextmanager
def _printing_new_logs(cluster_folder: Path) -> Iterator[None]:
    earlier, printed = logs_in(cluster_folder), dict[Path, int]()

    def print_new_lines() -> None:
        for log in logs_in(cluster_folder) - earlier:
            lines = [each for each in log.read_text().splitlines(keepends=True) if each.endswith("\n")]
            print("".join(lines[printed.get(log, 0) :]), end="", flush=True)
            printed[log] = len(lines)

    with repeating(print_new_lines, 0.1):
        yield
    print_new_lines()
