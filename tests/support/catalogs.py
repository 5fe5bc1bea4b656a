"""Small file-based catalogs."""

import json

import yaml


def entry(version, replaces="", skips=(), skip_range="", channels=("stable",), properties=()):
    """Versions stand for the CSVs of the same package."""
    return locals()


def package(name, *entries, deprecations=()):
    """Its documents. A deprecation is (schema, name, message)."""

    def csv(version):
        return f"{name}.v{version}".replace("+", "-")

    channels, bundles = {}, []
    for each in entries:
        edges = {
            "replaces": each["replaces"] and csv(each["replaces"]),
            "skips": list(map(csv, each["skips"])),
            "skipRange": each["skip_range"],
        }
        for channel in each["channels"]:
            listed = {"name": csv(each["version"]), **{key: value for key, value in edges.items() if value}}
            channels.setdefault(channel, []).append(listed)
        own = {"type": "olm.package", "value": {"packageName": name, "version": each["version"]}}
        properties = [own, *each["properties"]]
        bundles.append(
            {"schema": "olm.bundle", "package": name, "name": csv(each["version"]), "properties": properties}
        )
    notices = [{"reference": {"schema": kind, "name": of}, "message": text} for kind, of, text in deprecations]
    return [
        {"schema": "olm.package", "name": name, "defaultChannel": next(iter(channels))},
        *({"schema": "olm.channel", "package": name, "name": key, "entries": each} for key, each in channels.items()),
        *bundles,
        *([{"schema": "olm.deprecations", "package": name, "entries": notices}] if notices else []),
    ]


def leaping(name, *versions):
    """Each version upgrades from all before it, as Red Hat's do."""
    entries = [
        entry(each, before, skip_range=f"<{each}") for before, each in zip(("", *versions), versions, strict=False)
    ]
    return package(name, *entries)


def chain(name, *versions, **more):
    """Each version replaces the one before it, whatever their numbers."""
    return package(name, *map(entry, versions, ("", *versions)), **more)


def forked(name):
    """From 1.0.0 OLM offers 1.2.0, which leads nowhere. The only route to 1.3.0 is through 1.1.0."""
    return package(
        name,
        entry("1.0.0"),
        entry("1.1.0", "1.0.0"),
        entry("1.2.0", "1.1.0", skip_range="<1.2.0"),
        entry("1.2.1", "1.2.0"),
        entry("1.3.0", "1.2.1", skips=["1.2.1"], skip_range=">=1.1.0 <1.2.0"),
    )


def misleading(name):
    """The step just before 1.3.0, which a hook prefers, leads nowhere. The route is through 1.1.0."""
    return package(
        name,
        entry("1.0.0"),
        entry("1.1.0", "1.0.0"),
        entry("1.2.0", "1.1.0", skip_range="<1.2.0"),
        entry("1.3.1", "1.2.0"),
        entry("1.3.0", "1.3.1", skips=["1.3.1"], skip_range=">=1.1.0 <1.2.0"),
    )


def rebuilt(name):
    """Its rebuild sorts lower, so the skipRange of 1.2.0 also leads back from it."""
    return package(name, entry("1.1.0"), entry("1.2.0", "1.1.0", skip_range="<1.2.0"), entry("1.2.0-1", "1.2.0"))


def with_releases(name, *versions):
    """A chain in which `1.0.0+2` stands for version 1.0.0 with `release: "2"`, named NAME-v1.0.0-2."""
    text = json.dumps(chain(name, *versions))
    for version in (each for each in versions if "+" in each):
        plain = version.replace("+", "-")
        text = text.replace(f'"{name}.v{plain}"', f'"{name}-v{plain}"')
    return json.loads(text.replace("+", '", "release": "'))


def write_catalog(path, *packages):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump_all([document for each in packages for document in each]))
    return path


def needing(kind, value):
    """A bundle's properties, with one of this type."""
    return [{"type": f"olm.{kind}", "value": value}]


def requiring(name, versions):
    return needing("package.required", {"packageName": name, "versionRange": versions})


def constraining(name, versions, under=""):
    constraint = {"package": {"packageName": name, "versionRange": versions}}
    return needing("constraint", {under: {"constraints": [constraint]}} if under else constraint)
