import yaml


def preflight(*analyzers, api_version="troubleshoot.sh/v1beta2", **spec):
    """Each analyzer is one line of YAML."""
    body = {"analyzers": [yaml.safe_load(each) for each in analyzers], **spec}
    return yaml.safe_dump({"apiVersion": api_version, "kind": "Preflight", "metadata": {"name": "test"}, "spec": body})


PASSING = "clusterVersion: {outcomes: [pass: {message: fine}]}"
WARNING = "clusterVersion: {outcomes: [warn: {message: mind the gap}]}"
FAILING = "clusterVersion: {outcomes: [fail: {when: '< 99.0.0', message: too old}, pass: {}]}"
