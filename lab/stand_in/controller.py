"""The stand-in for OLM in one namespace, and the things that people do there."""

import contextlib
import threading
from collections.abc import Callable, Iterator

import urllib3

from lab.api import Api, ApiError
from lab.processes import repeating
from lab.stand_in import constraint, installer, objects, resolver
from lab.stand_in.catalog import NAME, STANDARD, Catalog
from lab.stand_in.memory import RememberingApi
from lab.stand_in.pods import Pods

_IDLE_SECONDS = 0.1


class StandIn:
    """Its loops take turns, one write each, so every state in between can be seen."""

    def __init__(self, api: Api, catalog: Catalog = STANDARD) -> None:
        self.api = api
        self.catalog = catalog
        self.pointers = True
        """Whether plans point to their manifests, as with real catalogs, or hold them."""
        self.flap = False
        """Whether a new CSV fails for a moment when its predecessor is deleted."""
        self.lag = 0
        """Turns by which installedCSV follows the CSV."""
        self.dozes = False
        """Whether a replaced CSV's removal leaves the resolver asleep, as when its successor was slow to start."""
        self.starts_pods = False
        """Whether each CSV gets a pod. Not for a cluster with a real kubelet."""
        self._own_api = own = RememberingApi(api)
        pods, awareness = Pods(own), constraint.Awareness()
        self.paused = threading.Lock()
        """While this is held, a running stand-in does nothing."""
        self._loops: list[Callable[[], Iterator[None]]] = [
            lambda: resolver.resolve(
                own, self.catalog, awareness, pointers=self.pointers, lag=self.lag, dozes=self.dozes
            ),
            lambda: installer.execute_plans(own, self.catalog),
            lambda: installer.advance_csvs(own, self.catalog, flap=self.flap),
            lambda: pods.run(self.catalog) if self.starts_pods else iter(()),
        ]
        self._passes: list[Iterator[None]] = [iter(()) for _ in self._loops]

    def turn(self, after_each: Callable[[], None] = lambda: None) -> bool:
        """False when there was nothing to do."""
        busy = False
        for index, loop in enumerate(self._loops):
            try:
                if index == 0:
                    self._own_api.catch_up()
                if next(self._passes[index], "ended") == "ended":
                    self._passes[index] = loop()
                    if next(self._passes[index], "ended") == "ended":
                        continue
            except ApiError as error:
                if error.status not in (404, 409, 429, 503):
                    raise
            busy = True
            after_each()
        return busy

    def settle(self, after_each: Callable[[], None] = lambda: None) -> None:
        while self.turn(after_each):
            pass

    @contextlib.contextmanager
    def running(self, pace: float = 0.01) -> Iterator[None]:
        stop = threading.Event()
        failures: list[Exception] = []

        def turn() -> bool:
            # The API server may be restarting.
            with self.paused, contextlib.suppress(urllib3.exceptions.HTTPError):
                return self.turn()
            return False

        def work() -> None:
            try:
                while not stop.wait(pace if turn() else max(pace, _IDLE_SECONDS)):
                    pass
            except Exception as error:  # noqa: BLE001 - raised again below
                failures.append(error)

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
        if failures:
            raise failures[0]

    def add_operator_group(self, name: str = "operators") -> None:
        self.api.create("OperatorGroup", name, spec={})

    def publish(self, package: str, source: str = NAME) -> None:
        """Show the package as the catalog has it now. Unlike OLM's package server, for one source at a time."""
        if package in self.api.all("PackageManifest"):
            self.api.delete("PackageManifest", package)
        if channels := self.catalog.channels(package, source):
            self.api.add(objects.package_manifest(channels))

    def subscribe(self, package: str, pin: str = "", approval: str = "Manual") -> None:
        self.publish(package)
        self.api.create("Subscription", package, spec=objects.subscription_spec(package, pin, approval))

    def pin(self, subscription: str, csv_name: str, **spec: str) -> None:
        """Also changes its `channel` or `source`, if given."""
        self.api.patch("Subscription", subscription, spec={"startingCSV": csv_name, **spec})
        if "source" in spec:
            self.publish(subscription, spec["source"])

    def lose_plan(self, subscription: str) -> None:
        """Leave a reference that OLM never clears, as when a plan is deleted just after it was made."""
        name = self.api.get("Subscription", subscription)["status"]["installPlanRef"]["name"]
        self.api.set_status("Subscription", subscription, conditions=[])
        self.api.delete("InstallPlan", name)

    def plan_for(self, *csv_names: str) -> str:
        """The newest plan with exactly these CSVs."""
        plans = sorted(self.api.all("InstallPlan").values(), key=lambda plan: -plan["spec"]["generation"])
        return str(
            next(
                plan["metadata"]["name"]
                for plan in plans
                if set(plan["spec"]["clusterServiceVersionNames"]) == set(csv_names)
            )
        )

    def approve(self, *csv_names: str) -> None:
        self.api.patch("InstallPlan", self.plan_for(*csv_names), spec={"approved": True})

    def install(self, *csv_names: str) -> None:
        """Bring about a namespace where these already run, each under a Subscription that pins it."""
        for name in csv_names:
            self.subscribe(self.catalog.releases[name].package, name)
        self.settle()
        newest = max(self.api.all("InstallPlan").values(), key=lambda plan: plan["spec"]["generation"])
        self.api.patch("InstallPlan", newest["metadata"]["name"], spec={"approved": True})
        self.settle()

    def approved(self) -> list[list[str]]:
        """The CSVs of each approved plan, oldest first."""
        specs = sorted(
            (plan["spec"] for plan in self.api.all("InstallPlan").values()), key=lambda spec: spec["generation"]
        )
        return [sorted(spec["clusterServiceVersionNames"]) for spec in specs if spec["approved"]]

    def phases(self) -> dict[str, str]:
        csvs = self.api.all("ClusterServiceVersion")
        return {name: csv.get("status", {}).get("phase", "") for name, csv in csvs.items()}


@contextlib.contextmanager
def in_every_namespace(api: Api, catalog: Catalog, pace: float = 0.01) -> Iterator[None]:
    """Run a stand-in, with pods, in each namespace for as long as it has a Subscription."""
    started: dict[str, contextlib.ExitStack] = {}

    def follow_subscriptions() -> None:
        wanted = {each["metadata"]["namespace"] for each in api.listed("Subscription")}
        for namespace in started.keys() - wanted:
            started.pop(namespace).close()
        for namespace in wanted - started.keys():
            olm = StandIn(api.within(namespace), catalog)
            olm.starts_pods = True
            for package in {each.package for each in catalog.releases.values()}:
                olm.publish(package)
            started[namespace] = contextlib.ExitStack()
            started[namespace].enter_context(olm.running(pace))

    try:
        with repeating(follow_subscriptions, 0.5):
            yield
    finally:
        for each in started.values():
            each.close()
