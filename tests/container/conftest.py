import pytest

import wavegate
from lab import argocd, images, node
from lab.stand_in import crds
from tests.support.shared import real_olm_crds


@pytest.fixture(scope="session")
def image():
    if reason := images.why_unavailable():
        pytest.skip(reason)
    return images.build_wavegate()


@pytest.fixture(scope="module")
def cluster_with_node(image, tmp_path_factory):
    """The module's tests run in its network, from which nothing else can be reached."""
    if reason := node.why_unavailable():
        pytest.skip(reason)
    argocd.install_programs()
    with node.cluster_with_node(tmp_path_factory.mktemp("node")) as started:
        crds.install(started.api, real_olm_crds())
        # The names that the base and the examples resolve to. Nothing is pulled.
        names = [f"{home}/wavegate:{wavegate.__version__}" for home in ("docker.io/library", "registry.example.com")]
        node.load_image(started, image, *names)
        yield started
