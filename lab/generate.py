"""`make generate`: writes the copies of the Job and its Role, whose one source is kustomize/base."""

import yaml

from lab import ROOT

_HEADER = "# Made from kustomize/base by `make generate`. Do not edit.\n"


def copies() -> dict[str, str]:
    """Return the text that each generated file must have, by its path in the checkout."""
    job, rbac = ((ROOT / "kustomize/base" / name).read_text() for name in ("job.yaml", "rbac.yaml"))
    [role] = [each for each in yaml.safe_load_all(rbac) if each["kind"] == "Role"]
    for_chart = {"job": yaml.safe_load(job), "rules": role["rules"]}
    return {
        "manifests/job.yaml": job,
        "manifests/rbac.yaml": rbac,
        # A chart can read no file outside its own folder.
        "charts/wavegate/base.yaml": _HEADER + yaml.safe_dump(for_chart, sort_keys=False, width=120),
    }


def main() -> None:
    for path, text in copies().items():
        (ROOT / path).write_text(text)


if __name__ == "__main__":
    main()
