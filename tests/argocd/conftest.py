import pytest

from tests.support.argo import Site, whole_argo_cd


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Far from UTC, where the clock of Argo CD's Lua goes wrong.
    with whole_argo_cd(tmp_path_factory.mktemp("argo"), time_zone="Asia/Tokyo") as started:
        yield started


@pytest.fixture
def new_site(cluster, tmp_path):
    made = []

    def make(kind=Site, **options):
        made.append(kind(cluster, tmp_path / f"repository-{len(made)}", **options))
        return made[-1]

    yield make
    for each in made:
        each.remove()


LAYOUTS = {
    "client-side-in-several-waves": {},
    "server-side-in-one-wave": {"one_wave": True, "syncOptions": ["ServerSideApply=true"]},
}


@pytest.fixture(params=LAYOUTS)
def site(new_site, request):
    return new_site(**LAYOUTS[request.param])
