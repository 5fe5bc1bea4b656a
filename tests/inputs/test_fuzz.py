"""The parsers that we wrote: any text gives a result or the declared error. FUZZ_EXAMPLES sets how many are tried."""

import contextlib
import json
import os
import random

import pytest

from tests.support.specs import judge
from wavegate.config.commands.offline import INIT_IMAGE
from wavegate.core.errors import UsageError
from wavegate.core.scalars import parse_duration, parse_time
from wavegate.core.web import WebError
from wavegate.formats import envsubst, yamldoc
from wavegate.formats.go_templates.execution import render
from wavegate.formats.go_templates.functions import FUNCTIONS
from wavegate.images import registry
from wavegate.rules import versions
from wavegate.rules.quantities import parse_quantity
from wavegate.rules.version_ranges import in_range
from wavegate.steps import upgrade_check
from wavegate.steps.preflight.analyzers import compare, http, node_resources
from wavegate.steps.preflight.loading.values import render_spec
from wavegate.steps.preflight.model import outcomes
from wavegate.steps.preflight.model.nodes import parse_node
from wavegate.steps.providers import manifests

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "400"))
ODD = ["", " ", "\n", "\r", "\0", "é", "²", "\u0663", "\\", "9" * 30, "0", "1", "-", "."]
DATA = {"a": {"b": [1, "x", None, {"c": 1.5}]}, "s": "text", "n": 3}
NODES = [parse_node({"metadata": {"labels": {"zone": "a"}}, "status": {"capacity": {"cpu": "4"}}})]
VERSION = versions.parse_version("1.29.0")
VARIABLES = {"A": "a/b.c", "E": "", "LONG": "x" * 100_000}


def substitute(text):
    template = envsubst.parse(text)
    return envsubst.expand(template, VARIABLES.get), envsubst.expand_masked(template, VARIABLES.get)


def in_template(text):
    return render(text, DATA)


PARSERS = {
    "duration": (parse_duration, ValueError, "1h 30m 5 s ms .5 e9"),
    "time": (
        parse_time,
        ValueError,
        "2026-01-31T12:00:00 2999-12-31T23:59:59 1000-01-01T00:00:00 Z +01:00 -23:59 : .5",
    ),
    "quantity": (parse_quantity, ValueError, "8 Gi m e E + 99 .5 k"),
    "version": (versions.parse_version, (), "v 1.2.3 1.10 + -rc .01 a"),
    "csv-name": (versions.version_in_name, (), "a .v 1.2.3 + -0.1600000000.p .01"),
    "range": (lambda text: in_range(VERSION, text), ValueError, ">= < ! = || 1.29.0 1.x .x -rc +b v"),
    "equality": (outcomes.split_equality, ValueError, "== != = a <"),
    "count": (outcomes.compares_counts({"ready": 1}), ValueError, "ready >= < == ! + 2"),
    "http": (lambda text: http.holds(text, 200), ValueError, "statusCode==200 statusCode > ( ) && || error \1"),
    "nodes": (
        lambda text: node_resources._holds(text, NODES, ""),
        ValueError,
        "count() min( sum( countDistinct( nodeCondition( cpuCapacity) podCapacity) zone) ) >= == 8Gi",
    ),
    "substitution": (substitute, ValueError, r"${ ${A ${E } } $$ :- := : / // /# # ## % %% ^ , * [ [^ ] A"),
    "template": (
        in_template,
        ValueError,
        '{{ }} {{- -}} {{end}} {{else}} {{if {{range {{with {{define "x" include $a := = , ( ) | .a .s " ` /* */',
    ),
    "functions": (
        lambda text: in_template("{{ " + text.replace("_", " ") + " }}"),
        ValueError,
        " ".join(
            f"{each}_" for each in (*FUNCTIONS, *["|", ".a", ".a.b", ".s", ".n", "nil", "-1", '"%d%x"', "1.5"] * 9)
        ),
    ),
    "set": (lambda text: render_spec(b"{{ toYaml .Values }}", "f", [], [text]), UsageError, "a b = , [ null"),
    "path": (lambda text: compare.at_path(DATA, text), ValueError, "a .b .[0] [9] .c"),
    "json-path": (
        lambda text: compare.at_json_path(DATA, text),
        ValueError,
        "{ } $ .a .b .. [ ] [*] [?( )] [?(@.c @ == =~ / > < in ' \" : , ( ) | & ~ # ^ e999 length( match(",
    ),
    "guard": (upgrade_check.parse_guard, UsageError, "widgets .v1 beta .example.com / a"),
    "image": (registry.parse_image, WebError, "a .com :5000 / : @ sha256:ab [ ] localhost"),
    "provider-image": (
        lambda text: manifests.overridden_image(text, "a", {"all": {"tag": "1"}}),
        ValueError,
        "a / : @ <A>",
    ),
    "migrate-image": (INIT_IMAGE.parse, ValueError, "a .com :5000 / : @sha256:"),
}


def texts(name, count):
    chance, words = random.Random(name), PARSERS[name][2].split(" ")
    for _ in range(count):
        yield "".join(chance.choice(words if chance.random() < 0.8 else ODD) for _ in range(chance.randint(1, 8)))


@pytest.mark.parametrize("name", PARSERS)
def test_any_text_gives_a_result_or_the_declared_error(name):
    parse, declared, _ = PARSERS[name]
    surprises = {}
    for text in texts(name, EXAMPLES):
        try:
            with contextlib.suppress(declared):
                parse(text)
        except Exception as error:  # noqa: BLE001 - any is a finding
            surprises.setdefault(type(error).__name__, text)
    assert surprises == {}


def doubling(step):
    return '{{ $a := "ab" }}' + f"{{{{ $a = {step} }}}}" * 60 + "{{ $a }}"


FINDINGS = {
    "range-of-spaces": ("range", " " * 50_000 + "x", "not a version range"),
    "doubled-list": ("template", doubling("list $a $a"), "too many steps"),
    "doubled-dict": ("template", doubling('dict "a" $a "b" $a'), "too many steps"),
    "squared-text": ("template", doubling('replace "a" $a (print $a $a)'), "too long"),
    "long-separator": ("template", '{{ join (indent 99999 "") (splitList " " (indent 999 "")) }}', "too long"),
    "many-pieces": ("template", '{{ splitList " " (indent 999999 "") }}', "100000 pieces"),
    "many-verbs": ("template", '{{ printf (replace " " "%999s" (indent 99999 "")) }}', "too long"),
    "many-actions": ("template", "{{.}}" * 20_001, "20000 actions"),
    "long-action": ("template", "{{" + "a " * 40_000 + "}}", "64 KiB"),
    "spaces-in-action": ("template", "{{ a" + " " * 50_000 + "? }}", "cannot be read"),
    "open-comments": ("template", "{{/* }}" * 9000, "not closed"),
    "repeated-variable": ("substitution", "${LONG}" * 200, "16 MiB"),
    "repeated-default": ("substitution", "${E:-" + "${LONG}" * 200 + "}", "16 MiB"),
    "multiplied-variable": ("substitution", "${LONG//x/${LONG}}", "16 MiB"),
    "trimmed-variable": ("substitution", "${LONG##*y}", "8 KiB"),
    "many-variables": ("substitution", "$$" * 50_001, "50000 uses"),
    "long-host": ("image", "a" + "." * 50_000 + "!", "not an image"),
    "bad-regex": ("json-path", ".a.b[?(@.c =~ /(/)]", "bad jsonPath"),
    "infinite-number": ("json-path", ".a.b[?(@.c == 1e999)]", "bad jsonPath"),
    "long-path": ("json-path", ".a" * 1500, "bad jsonPath"),
    "deep-set": ("set", "a." * 2000 + "a=1", "nested deeper"),
}


@pytest.mark.parametrize("finding", FINDINGS)
def test_what_once_ran_away_or_crashed_is_refused(finding):
    name, text, cause = FINDINGS[finding]
    parse, declared, _ = PARSERS[name]
    with pytest.raises(declared, match=cause):
        parse(text)


def test_aliases_are_counted_over_all_documents():
    document = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 15))
    assert len(yamldoc.read_documents(document.encode(), "f")) == 1
    with pytest.raises(UsageError, match="aliases expanded"):
        yamldoc.read_documents(f"{document}---\n".encode() * 5, "f")


def test_commas_in_json_text_are_not_values():
    value = {"a": '",[' * 300_000}
    assert list(yamldoc.read_objects(json.dumps(value).encode(), "f")) == [(1, value)]


def test_a_condition_has_a_limit():
    with pytest.raises(UsageError, match="when: longer than the limit"):
        judge(f"clusterVersion: {{outcomes: [pass: {{when: '{'(' * 5000}'}}]}}", "v1.29.0")
