import os
import sys

from lab.processes import run


def test_the_demo_shows_an_install_an_upgrade_a_refusal_and_its_cure_and_cleans_up(tmp_path):
    shown = run(sys.executable, "-m", "lab.demo", environment={**os.environ, "TMPDIR": str(tmp_path)})
    states = [line.split(": ")[1] for line in shown.splitlines() if line.startswith("Application espresso")]
    working, green = "OutOfSync, Progressing", "Synced, Healthy"
    assert states == [working, green, working, green, working, "OutOfSync, Degraded", working, green]
    assert "1 of 1 preflight checks passed" in shown
    assert "  Subscription espresso: refused: " in shown
    assert "espresso.v1.2.1   approved" in shown
    assert "espresso.v1.2.10  not approved" in shown
    assert list(tmp_path.iterdir()) == []
