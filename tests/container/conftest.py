import pytest

from lab import images


@pytest.fixture(scope="session")
def image():
    if reason := images.why_unavailable():
        pytest.skip(reason)
    return images.build_wavegate()
