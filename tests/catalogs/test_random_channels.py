"""On seeded random channels, `bump`, `lint --base` and the hook agree. Each operator has a namespace of its own."""

import json
import random
import re

import pytest

from lab.processes import run as run_program
from tests.support.catalogs import entry, package, write_catalog
from tests.support.gitops import pinned_at, run, write
from wavegate.gitops.catalogs import reading

OPERATORS = 120


def random_entries(chance):
    """The numbers mostly rise, but may leap, dip, start anew or gain a suffix."""
    versions = [f"1.{minor}.0" for minor in range(chance.randint(4, 8))]
    for _ in range(chance.randint(0, 2)):
        place = chance.randrange(len(versions))
        odd = chance.choice([f"{versions[place]}-1", f"2026.{place}.0", f"1.{place + 2}.1", f"0.{place}.0"])
        if odd not in versions:
            versions.insert(place + 1, odd)
    entries = []
    for place, version in enumerate(versions):
        earlier = versions[:place]
        skips = [chance.choice(earlier[-3:])] if earlier and chance.random() < 0.2 else []
        skip_range = ""
        if earlier and chance.random() < 0.4:
            skip_range = chance.choice(
                [f"<{version}", f">={chance.choice(earlier)} <{version}", chance.choice(earlier)]
            )
        entries.append(entry(version, "".join(earlier[-1:]), skips, skip_range))
    return entries


class Repository:
    def __init__(self, folder, seed):
        self.folder, self.chance = folder / "repository", random.Random(seed)
        packages = {f"op{number}": random_entries(self.chance) for number in range(OPERATORS)}
        self.catalog = write_catalog(
            folder / "catalog.yaml", *(package(name, *each) for name, each in packages.items())
        )
        catalogs = reading.load([str(self.catalog)], packages)
        self.graphs = {name: catalogs[""].packages[name].graph("stable") for name in packages}
        self.installed = {name: f"{name}.v{self.chance.choice(each[:3])['version']}" for name, each in packages.items()}
        run_program("git", "init", "-q", self.folder)
        self.pin({})
        self.commit()

    def pin(self, pins):
        manifests = [
            pinned_at("", name, namespace=name, startingCSV=pin) for name, pin in (self.installed | pins).items()
        ]
        write(self.folder, {"all.yaml": manifests})

    def commit(self):
        run_program("git", "-C", self.folder, "add", ".")
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        run_program("git", "-C", self.folder, *identity, "commit", "-qm", "Pin")

    def errors(self):
        """Each as (finding, message), by its operator."""
        flags = ("--catalog", self.catalog, "--base=HEAD", "--skip=no-operator-group,no-approver", "--format=json")
        failures = json.loads(run(self.folder, "lint", ".", *flags).stdout).get("fail", [])
        return {
            re.search(r"op\d+", each["message"])[0]: (each["title"].split()[-1], each["message"]) for each in failures
        }

    def sync(self, pins):
        assert self.errors() == {}
        for name, pin in pins.items():
            assert self.graphs[name].hops_of_a_hook(self.installed[name], pin)[-1:] == [pin]
        self.installed |= pins
        self.commit()


@pytest.fixture(params=[1, 2])
def repository(request, tmp_path):
    return Repository(tmp_path, request.param)


@pytest.mark.parametrize("policy", ["minor", "major"])
def test_what_bump_writes_lint_accepts_and_the_hook_reaches(repository, policy):
    flags = ("--catalog", repository.catalog, "--policy", policy, "--write", "--format=json")
    bumps = json.loads(run(repository.folder, "bump", ".", *flags, code=0).stdout)["bumps"]
    assert len(bumps) > OPERATORS / 2
    repository.sync({each["subscription"].partition("/")[0]: each["to"] for each in bumps})


def test_lint_refuses_each_pin_that_the_hook_misses_and_its_remedy_gets_there(repository):
    goals = {}
    for name, graph in repository.graphs.items():
        start = repository.installed[name]
        routed = [each for each in graph.ahead_of(start) if graph.route(start, each).hops]
        if missed := [each for each in routed if graph.hops_of_a_hook(start, each)[-1:] != [each]]:
            goals[name] = repository.chance.choice(missed)
    repository.pin(goals)
    errors = repository.errors()
    assert {name: finding for name, (finding, _) in errors.items()} == dict.fromkeys(goals, "hook-cannot-reach")

    remedies = {}
    for name, (_, message) in errors.items():
        start, graph = repository.installed[name], repository.graphs[name]
        pins = re.findall(r"op\d+\.v[-.\d]+", message.rpartition("; ")[2])
        if "WAVEGATE_STEP=false" in message:
            for before, after in zip([start, *pins], pins, strict=False):
                assert graph.hops_of_a_hook(before, after, step=False) == [after]
            assert pins[-1] == goals[name]
        else:
            remedies[name] = pins if "instead" in message else [*pins, goals[name]]
    assert sum(pins[-1] == goals[name] for name, pins in remedies.items()) >= 10
    for turn in range(max(map(len, remedies.values()))):
        pins = {name: each[turn] for name, each in remedies.items() if turn < len(each)}
        repository.pin(pins)
        repository.sync(pins)
