"""Flags, variables and the config file."""

import pytest

from wavegate.config import arguments, commands, options
from wavegate.config import resolve as resolver
from wavegate.config.commands import approve
from wavegate.config.settings import check_variables
from wavegate.core.errors import UsageError
from wavegate.core.wording import Wording
from wavegate.steps.approve import selection
from wavegate.steps.approve.decision.snapshot import Request


def resolve(*argv, **environment):
    given = arguments.parse(argv)
    return resolver.resolve(given.command, given.all_values(), environment, resolver.Files())


def with_config(tmp_path, text, *argv, **environment):
    (tmp_path / "c.yaml").write_text(text)
    return resolve("run", f"--config={tmp_path}/c.yaml", *argv, **environment)


@pytest.mark.parametrize(
    ("argv", "option", "value"),
    [
        (["approve", "--step", "a"], approve.SUBSCRIPTIONS, ("a",)),
        (["approve", "--step", "a"], approve.STEP, "checked"),
        (["approve", "--step=unchecked"], approve.STEP, "unchecked"),
        (["approve", "--dry-run", "--dry-run=false"], options.DRY_RUN, False),
        (["-n", "approve", "approve", "a", "--grace", "1m", "b"], approve.SUBSCRIPTIONS, ("a", "b")),
        (["-n", "approve"], options.NAMESPACE, "approve"),
        (["--expect", "a=x", "--expect=b=y"], approve.EXPECT, ("a=x", "b=y")),
    ],
)
def test_flags(argv, option, value):
    assert resolve(*argv).settings[option] == value


def test_a_flag_beats_a_variable_which_beats_the_bash_jobs_name_for_it():
    assert resolve(SLEEP="15").settings[approve.SETTLE] == 15
    assert resolve(SLEEP="15", WAVEGATE_SETTLE="3").settings[approve.SETTLE] == 3
    assert resolve("--settle=1", WAVEGATE_SETTLE="3").settings[approve.SETTLE] == 1
    assert resolve(SLEEP="15\n", WAVEGATE_SETTLE=" ").settings[approve.SETTLE] == 15


def test_a_list_in_a_variable():
    assert resolve(SUBSCRIPTION="a, ns/b\nc").settings[approve.SUBSCRIPTIONS] == ("a", "ns/b", "c")


def test_a_steps_key_beats_flags_variables_and_the_top_level(tmp_path):
    text = "version: 1\ntimeout: 20m\ngrace: 1\nsettle: 1\nsteps:\n- approve: {namespace: own}\n- approve\n"
    resolved = with_config(tmp_path, text, "-n", "flag", "--grace=2", WAVEGATE_GRACE="3", WAVEGATE_SETTLE="3")
    first, second = (step.settings for step in resolved.steps)
    assert (first[options.NAMESPACE], second[options.NAMESPACE]) == ("own", "flag")
    assert [first[each] for each in (options.TIMEOUT, approve.GRACE, approve.SETTLE)] == [1200, 2, 3]


def test_expect_may_be_a_mapping(tmp_path):
    [step] = with_config(tmp_path, "version: 1\nsteps: [approve: {expect: {a: a.v1}, subscriptions: a}]").steps
    assert (step.settings[approve.EXPECT], step.settings[approve.SUBSCRIPTIONS]) == (("a=a.v1",), ("a",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected one YAML document, found 0"),
        ("steps: [approve]", "version: expected 1, found nothing"),
        ("version: 2\nsteps: [approve]", ":1: version: expected 1, found 2"),
        ("version: 1", "steps: there are none"),
        ("version: 1\ntimeuot: 1m\nsteps: [approve]", r":2: timeuot: unknown key \(did you mean timeout\?\)"),
        ("version: 1\nsteps:\n- aprove: {}", r":3: .*unknown step 'aprove' \(did you mean approve\?\)"),
        ("version: 1\nsteps:\n- approve: {dry-run: true}", r"did you mean dryRun\?"),
        ("version: 1\nsteps:\n- approve:\n  namespace: x", "indent a step's keys"),
        (
            "version: 1\nsteps:\n- approve: {major: never}",
            r"steps\[0\].approve.major: 'never' is not one of warn, refuse",
        ),
        ("version: 1\nsteps:\n- approve: {grace: [1]}", "expected text, found a list"),
        ("version: 1\nsteps:\n- approve: {subscriptions: }", "has no value"),
        ("version: 1\nsteps:\n- approve: {subscriptions: []}", "has no value"),
    ],
)
def test_a_bad_config_names_the_line_and_the_key(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        with_config(tmp_path, text)


@pytest.mark.parametrize(
    ("argv", "environment", "message"),
    [
        (["aprove"], {}, "did you mean approve"),
        (["approve", "--dryrun"], {}, "did you mean --dry-run"),
        (["approve", "--dry"], {}, "unknown flag --dry"),
        (["run", "--config", ""], {"WAVEGATE_CONFIG": "c"}, "--config: has no value"),
        (["approve", "--timeout=0"], {}, "more than zero"),
        (["approve", "--grace"], {}, "expected one argument"),
        (["approve"], {"WAVEGATE_DRY_RUN": "maybe"}, "WAVEGATE_DRY_RUN: 'maybe' is not true or false"),
        (["approve"], {"NAMESPACE": "../x"}, "NAMESPACE: '../x' is not a namespace"),
        (["run", "--config=c", "--preflights=p"], {}, "does not go with --config"),
    ],
)
def test_bad_flags_and_variables(argv, environment, message):
    with pytest.raises(UsageError, match=message):
        resolve(*argv, **environment)


def test_a_misspelt_variable_is_an_error_but_a_service_link_is_not():
    check_variables(
        commands.EVERY_OPTION, {"WAVEGATE_STEP": "1", "WAVEGATE_PORT_80_TCP": "", "WAVEGATE_UI_SERVICE_HOST": ""}
    )
    with pytest.raises(UsageError, match=r"WAVEGATE_DRYRUN is not a setting \(did you mean WAVEGATE_DRY_RUN\?\)"):
        check_variables(commands.EVERY_OPTION, {"WAVEGATE_DRYRUN": "1"})


def test_the_default_preflights_run_only_if_they_exist(tmp_path, monkeypatch):
    monkeypatch.setattr(resolver, "DEFAULT_PREFLIGHTS", str(tmp_path / "preflights"))
    assert [step.command.name for step in resolve().steps] == ["approve"]
    (tmp_path / "preflights").mkdir()
    assert [step.command.name for step in resolve().steps] == ["preflight", "approve"]


def requests(names, expect=()):
    found = selection.requests(names, expect, Request(), "own")
    return {namespace: (each.names, each.every_pinned, dict(each.expected)) for namespace, each in found.items()}


def test_subscriptions_and_expectations_are_sorted_by_namespace():
    assert requests([]) == {"own": ((), True, {})}
    assert requests([], ["a=x"]) == {"own": (("a",), True, {"a": "x"})}
    assert requests(["n/a"], ["x"]) == {"n": (("a",), False, {"a": "x"})}
    assert requests(["a", "a", "n/b", "m/"], ["b=y", "m/c=z"]) == {
        "own": (("a",), False, {}),
        "n": (("b",), False, {"b": "y"}),
        "m": (("c",), True, {"c": "z"}),
    }


@pytest.mark.parametrize(
    ("names", "expect", "message"),
    [
        (["A b"], [], "does not name a Subscription"),
        ([""], [], "does not name a Subscription"),
        (["a"], ["a="], "write CSV"),
        (["a"], ["b=x"], "not among the Subscriptions"),
        (["a"], ["x", "a=y"], "two pins"),
        (["a", "n/b"], ["x"], "with several namespaces"),
    ],
)
def test_a_selection_that_makes_no_sense(names, expect, message):
    with pytest.raises(UsageError, match=message):
        requests(names, expect)


@pytest.mark.parametrize(
    ("names", "expect"), [(["a"], ["a="]), (["a"], ["b=x"]), (["a"], ["x", "a=y"]), (["a", "n/b"], ["x"])]
)
def test_in_a_pod_a_bad_expectation_names_the_variable(names, expect):
    with pytest.raises(UsageError, match=r"^WAVEGATE_EXPECT "):
        selection.requests(names, expect, Request(wording=Wording(in_pod=True)), "own")


@pytest.mark.parametrize(
    ("argv", "step"),
    [
        (["providers", "init", "list-images"], "write wavegate providers images"),
        (["approve", "--kubeconfig-context=lab"], "write --context"),
        (["approve", "--replan"], "leave it out"),
    ],
)
def test_a_removed_word_gives_its_upgrade_step(argv, step):
    with pytest.raises(UsageError, match=f"has been removed: .*{step}"):
        resolve(*argv)
