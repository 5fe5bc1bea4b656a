import sys

from lab.processes import run


def test_a_seeded_slice_of_the_fault_sweep():
    summary = run(sys.executable, "-m", "lab.sweep", "--sample=2", "--seed=0").splitlines()[-1]
    runs, disturbed, wrong = (int(part.split()[0]) for part in summary.split(", "))
    assert (runs, wrong) == (33, 0)
    assert disturbed >= 7
