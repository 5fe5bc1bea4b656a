"""On seeded channels, the hook approves just the hops that the offline commands forecast. OLM is the stand-in."""

import random
import re

import pytest

from lab.stand_in.catalog import Catalog, Release
from tests.catalogs.test_random_channels import random_entries
from tests.support.catalogs import package, write_catalog
from wavegate.gitops.catalogs import reading
from wavegate.gitops.catalogs.forecast import Move, Position, forecast
from wavegate.rules.upgrade_graph import Entry


@pytest.mark.parametrize("seed", range(10))
def test_what_is_forecast_as_reachable_is_reached(olm, steering, tmp_path, seed):
    chance, reachable = random.Random(seed), []
    while not reachable:
        catalog = write_catalog(tmp_path / "catalog.yaml", package("op", *random_entries(chance)))
        own = reading.load([str(catalog)], ["op"])[""].packages["op"]
        names = list(own.releases)
        start = Position(own, "stable", chance.choice(names[:2]))
        forecasts = [forecast(Move(start, start._replace(csv=each))) for each in names]
        reachable = [each.hops for each in forecasts if len(each.hops) > 1 and not each.obstacle]
    hops, graph = chance.choice(reachable), own.graph("stable")

    def release(entry: Entry):
        edges = tuple(each for each in names if each != entry.name and graph.edge(each, entry))
        version = str(own.versions[entry.name])
        return Release("op", version, entry.name, entry.replaces, edges, skipped=entry.name not in graph.targets)

    olm.catalog = Catalog(map(release, own.channels["stable"]))
    olm.install(start.csv)
    olm.pin("op", hops[-1])
    with olm.running():
        run = steering("approve", "--steady=0", "--timeout=85").ends(0, f"{hops[-1]} is running")
    # OLM keeps only its last few plans.
    assert re.findall(r"approved: (\S+)", run.log) == hops
