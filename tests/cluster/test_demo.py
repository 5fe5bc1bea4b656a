import os
import sys

from lab.processes import run


def test_the_demo_shows_a_preflight_an_approval_a_refusal_and_its_cure_and_cleans_up(tmp_path):
    shown = run(sys.executable, "-m", "lab.demo", environment={**os.environ, "TMPDIR": str(tmp_path)})
    assert [line for line in shown.splitlines() if line.startswith("exit")] == ["exit 0", "exit 0", "exit 3", "exit 0"]
    assert "espresso.v1.2.1   approved" in shown
    assert "espresso.v1.2.10  not approved" in shown
    assert list(tmp_path.iterdir()) == []
