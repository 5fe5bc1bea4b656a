"""The files that `make generate` writes."""

import pytest

from lab import ROOT, generate

COPIES = generate.copies()


@pytest.mark.parametrize("path", COPIES)
def test_a_generated_file_is_current(path):
    assert (ROOT / path).read_text() == COPIES[path], "run: make generate"
