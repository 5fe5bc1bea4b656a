"""Fetching from GitHub, GitLab and folders, seen through `providers images`."""

import gzip
import json
import time

import pytest
import yaml

from lab import sample_providers
from tests.support.forges import PROJECT, RELEASES, TOKEN, serving

SERIES = [{"major": 1, "minor": 3, "contract": "v1beta1"}, {"major": 2, "contract": "v1beta2"}]


def components(version):
    return yaml.safe_dump_all(sample_providers.components("cloud")).replace("cloud:1", f"cloud:{version}").encode()


@pytest.fixture
def forge():
    """v1.3.2 has no files yet, v2 has another contract, and v9 is a draft or another package."""
    with serving() as storage, serving(storage) as server:
        server.tags = [*(f"v0.{minor}.0" for minor in range(150)), "v1.3.1", "v1.3.2", "v2.0.0", "v9.0.0", "nightly"]
        for version in ("v1.3.1", "v2.0.0", "v9.0.0"):
            series = [*SERIES, {"major": 9, "contract": "v1beta1"}][: 3 if version == "v9.0.0" else 2]
            server.files[version, "metadata.yaml"] = json.dumps({"releaseSeries": series}).encode()
            server.files[version, "c.yaml"] = components(version)
        yield server


@pytest.fixture
def images(offline, config, forge):
    def run(url, name="cloud", *arguments, settings=(), **variables):
        document = json.loads(config.read_text()) | dict(settings)
        document["providers"].append({"name": "cloud", "type": "InfrastructureProvider", "url": url})
        config.write_text(json.dumps(document))
        return offline(
            "providers", "images", "--config", config, "--github-url", forge.url, "-i", name, *arguments, **variables
        )

    return run


@pytest.fixture(params=["GITHUB_TOKEN", "GITLAB_ACCESS_TOKEN"])
def token_name(request):
    return request.param


@pytest.fixture
def url(forge, token_name):
    if token_name == "GITHUB_TOKEN":
        return "https://github.com/owner/repo/releases/latest/c.yaml"
    return f"{forge.url}{PROJECT}/generic/cloud/latest/c.yaml"


def found(run):
    return [image.partition(":")[2] for image in json.loads(run.ends(0).stdout)["images"] if "/cloud:" in image]


def test_latest_is_the_newest_release_with_files_and_the_cores_contract(images, url):
    assert found(images(url)) == ["v1.3.1"]


def test_a_pin_lists_nothing(images, url, forge):
    assert found(images(url, "cloud:v2.0.0")) == ["v2.0.0"]
    assert not {RELEASES, PROJECT} & {path for path, _ in forge.requests}


def test_a_token_opens_a_private_repository_and_is_not_sent_on(images, url, forge, token_name):
    forge.private = True
    images(url).ends(2, "not found", token_name)
    run = images(url, **{token_name: f"{TOKEN}\n"})
    assert found(run) == ["v1.3.1"]
    assert {authorization for _, authorization in forge.storage.requests} == {None}
    assert TOKEN not in run.log


def test_failures_that_pass_are_retried(images, url, forge):
    forge.mishaps = [(502, {}), (429, {"Retry-After": 0}), (200, {"Content-Length": 99})]
    assert found(images(url)) == ["v1.3.1"]


def test_a_long_rate_limit_is_not_waited_out(images, url, forge, token_name):
    forge.mishaps = [(403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3600})]
    images(url).ends(1, "rate limited", token_name)
    assert len(forge.requests) == 1


def test_an_oversized_download_is_bad_input(images, url, forge):
    forge.files["v1.3.1", "c.yaml"] = b"#" * (17 * 2**20)
    run = images(url, "cloud:v1.3.1").ends(2, "over the limit of 16 MiB")
    assert "signature" not in run.log


@pytest.mark.parametrize("path", ["download/v2.0.0/c.yaml", "v2.0.0/c.yaml", "latest/download/c.yaml"])
def test_a_pasted_download_link_works(images, path):
    assert found(images(f"https://github.com/owner/repo/releases/{path}")) == [
        "v1.3.1" if "latest" in path else "v2.0.0"
    ]


@pytest.mark.parametrize(
    "wrong", ["relative/infrastructure-cloud/latest/c.yaml", "/x/cloud/latest/c.yaml", "oci://x/y"]
)
def test_any_other_url_is_refused(images, wrong):
    images(wrong).ends(2, "has none of these forms")


def test_an_override_wins_file_by_file_and_may_be_gzipped(images, tmp_path):
    folder = tmp_path / "overrides/infrastructure-cloud/v1.3.1"
    folder.mkdir(parents=True)
    (folder / "c.yaml.gz").write_bytes(gzip.compress(components("mine")))
    url, settings = "https://github.com/owner/repo/releases/latest/c.yaml", {"overridesFolder": "${BASE}/overrides"}
    assert found(images(url, settings=settings, BASE=str(tmp_path))) == ["mine"]
    images(url).ends(2, "overridesFolder: not set in the environment: BASE")


def test_the_config_is_found_in_its_usual_place_or_at_a_url(offline, config, forge, tmp_path):
    forge.files["x", "clusterctl.yaml"] = config.read_bytes()
    from_url = offline("providers", "images", "--config", f"{forge.url}/x/clusterctl.yaml").ends(0).stdout
    config.parent.rename(tmp_path / "cluster-api")
    config.parent.symlink_to(tmp_path / "cluster-api")
    assert offline("providers", "images", XDG_CONFIG_HOME=str(tmp_path)).ends(0).stdout == from_url
    assert "example.com/solver:1" in from_url
