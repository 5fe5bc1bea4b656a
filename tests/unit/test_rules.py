"""Versions, ranges, quantities and durations."""

import functools
import itertools
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavegate.core.scalars import format_duration, parse_duration
from wavegate.formats.semantic_version import parse_version
from wavegate.rules.quantities import parse_quantity
from wavegate.rules.version_ranges import in_range
from wavegate.rules.versions import compare, version_in_name


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("prometheusoperator.0.37.0", "0.37.0"),
        ("nfd.4.22.0-202608122145", "4.22.0-202608122145"),
        ("rhsso-operator.7.6.1-opr-005", "7.6.1-opr-005"),
        ("aap-operator.v2.4.0-0.1718152680", "2.4.0-0.1718152680"),
        ("servicemeshoperator3.v3.3.5", "3.3.5"),
        ("rhdh-operator.v1.1.2-0.1714688890.p", "1.1.2+0.1714688890.p"),
        ("jaeger-operator.v1.42.0-5-0.1687199951.p", "1.42.0-5+0.1687199951.p"),
        ("servicemeshoperator.v2.0.5.2", "2.0.5+2"),
        ("external-secrets-operatorv0.9.16", "None"),
        ("patch-me-see-overlays-dir", "None"),
    ],
)
def test_the_version_in_a_name(name, version):
    assert str(version_in_name(name)) == version


def test_versions_are_ordered_with_rebuilds_after_their_base():
    ascending = ["1.2.0-rc1", "1.2.0", "1.2.0+0.999.p", "1.2.0+0.1714688890.p", "1.2.1", "1.2.10", "v1.10", "2"]
    for left, right in itertools.combinations(map(parse_version, ascending), 2):
        assert (compare(left, right), compare(right, left), compare(left, left)) == (-1, 1, 0)


SUFFIXES = st.lists(st.sampled_from(["0", "1", "10", "a", "rc1"]), max_size=2).map(".".join)
VERSIONS = st.builds(
    lambda numbers, early, build: parse_version(".".join(numbers) + (early and f"-{early}") + (build and f"+{build}")),
    st.tuples(*[st.sampled_from(["0", "1", "10"])] * 3),
    SUFFIXES,
    SUFFIXES,
)


@given(st.lists(VERSIONS, min_size=3, max_size=6))
def test_version_order_is_total(versions):
    for left, right in itertools.combinations(sorted(versions, key=functools.cmp_to_key(compare)), 2):
        assert compare(left, right) == -compare(right, left) == (0 if str(left) == str(right) else -1)


@pytest.mark.parametrize("text", ["1.2-rc1", "V1.2.3", "1.2.3.4", "1.x", "latest", "1.02.3", "", "\u0661.2.3"])
def test_tolerance_has_its_limits(text):
    assert parse_version(text) is None


@pytest.mark.parametrize(
    ("expression", "holds"),
    [
        ("1.29.4", True),
        (">=1.29.4", True),
        ("< 1.29.4", False),
        ("!= 1.29.4", False),
        (">= 1.27.0 < 1.29.0", False),
        (">= 1.27.0 < 1.29.0 || > 1.29.3", True),
        ("1.29.x", True),
        ("1.x", True),
        ("> 1.29.x", False),
        ("> 1.28.x", True),
        ("<= 1.29.x", True),
        ("< 1.29.x", False),
        ("!= 1.28.x", True),
    ],
)
def test_ranges(expression, holds):
    assert in_range(parse_version("1.29.4"), expression) is holds


@pytest.mark.parametrize(
    "expression", ["", "1.29", "v1.29.0", "~1.29.0", "=== 1.29.0", "> 1.0.0 ||", "> 1.0.0 || junk"]
)
def test_a_malformed_range_is_an_error_even_after_a_term_that_holds(expression):
    with pytest.raises(ValueError, match="is not a version"):
        in_range(parse_version("1.29.4"), expression)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("500m", Fraction(1, 2)),
        ("1.5", Fraction(3, 2)),
        ("8Gi", 8 * 2**30),
        ("8G", 8 * 10**9),
        ("1e3", 1000),
        ("1E", 10**18),
    ],
)
def test_quantities_are_exact(text, value):
    assert parse_quantity(text) == value


@pytest.mark.parametrize("text", ["", "8GB", "8 Gi", "1K", "1e999999999", "Gi"])
def test_a_malformed_quantity_is_an_error(text):
    with pytest.raises(ValueError, match="not a quantity"):
        parse_quantity(text)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("5m", 300), (" 15 ", 15), ("1h30m", 5400), ("0.5", 0.5), ("250ms", 0.25)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-1", "nan", "inf", "5 m", "5d", "1m30", "999999999h"])
def test_a_malformed_duration_is_an_error(text):
    with pytest.raises(ValueError, match=r"not a duration|longer than"):
        parse_duration(text)


@given(st.integers(0, 10**6))
def test_a_printed_duration_reads_back(seconds):
    assert parse_duration(format_duration(seconds)) == seconds
