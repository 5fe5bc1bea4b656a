"""CSV names are opaque: real ones, from public repositories, are approved whole and never as part of another."""

import pytest

from tests.support.scenes import approved, at_once, check, in_the_end, plan, scene
from tests.support.shared import real_subscriptions
from wavegate.steps.approve import parsing
from wavegate.steps.approve.decision.snapshot import Bundle, Csv, Subscription

ODD_NAMES = [
    "prometheusoperator.0.37.0",
    "rhods-operator.2.10.0",
    "aqua-operator.2022.4.14",
    "nfd.4.22.0-202608122145",
    "cluster-logging.5.3.3-4",
    "rhsso-operator.7.6.1-opr-005",
    "metallb-operator.v4.22.0-202608122145",
    "aap-operator.v2.4.0-0.1718152680",
    "odf-operator.v4.16.3-rhodf",
    "cert-manager.v1.10.1-rc1",
    "clife.v1.17.7-cee.1",
    "amqstreams.v3.1.0-14",
    "amq-broker-operator.v7.10.2-opr-1",
    "rhdh-operator.v1.1.2-0.1714688890.p",
    "amq-broker-operator.v7.10.2-opr-2-0.1676475747.p",
    "devworkspace-operator.v0.15.2-0.1661828401.p",
    "servicemeshoperator.v2.0.5.2",
    "oadp-operator.v1.5.5",
    "3.13.1",
    "external-secrets-operatorv0.9.16",
]


def offered(subscription, name):
    return subscription._replace(current_csv=name, plan_name="p"), plan("p", Bundle(name, subscription.package))


def assert_only_the_pin_is_approved(subscription):
    pin = subscription.pin
    assert approved(at_once(scene(*offered(subscription, pin)))) == "p"
    for other in (pin + "0", pin + "-1", pin[:-1], "x" + pin, pin.title() + "x", pin.replace(".", "-") + "x"):
        for step in ("off", "unchecked"):
            check(in_the_end(scene(*offered(subscription, other), step=step)), "refuse", pin, other)
    running = subscription._replace(current_csv=pin, installed_csv=pin)
    check(at_once(scene(running, Csv(Bundle(pin), "Succeeded"))), "done")


@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_names(name):
    assert_only_the_pin_is_approved(Subscription("sub", package="unrelated", pin=name))


@pytest.mark.parametrize(
    ("installed", "version", "pin"),
    [
        ("ptp-operator.4.9.0-202201210133", "4.9.0-202201210133", "ptp-operator.v4.20.0-202603160950"),
        ("devworkspace-operator.v0.15.2", "0.15.2", "devworkspace-operator.v0.15.2-0.1661828401.p"),
        ("servicemeshoperator.v2.0.5", "2.0.5-0", "servicemeshoperator.v2.0.5.2"),
    ],
)
def test_odd_upgrades_are_not_taken_for_downgrades(installed, version, pin):
    subscription = Subscription("sub", package="p", pin=pin, installed_csv=installed, current_csv=installed)
    old = Csv(Bundle(installed, "p", version), "Succeeded")
    check(in_the_end(scene(subscription, old)), "refuse", "no upgrade")
    assert approved(at_once(scene(*offered(subscription, pin), old))) == "p"


def test_real_subscriptions():
    subscriptions = [parsing.subscription(raw) for raw in real_subscriptions()]
    assert len(subscriptions) == 109
    for subscription in subscriptions:
        named = scene(*offered(subscription, "whatever.v1.0.0"), names=(subscription.name,))
        if not subscription.manual:
            assert approved(at_once(named)) == "p"
        elif subscription.pin:
            assert_only_the_pin_is_approved(subscription)
        else:
            check(at_once(named), "refuse", "no startingCSV")
