"""Finds the builds that a change to one kustomization can bear on, so that planning stays linear."""

from collections.abc import Hashable, Iterator

from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import Hook, hooks_for
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import Manifest, every_text, list_at, text_at
from wavegate.gitops.model.roots import root_of

_ACCOUNT_AS_USER = "system:serviceaccount:"


class Neighbourhood:
    """Every build of the repository, as it would be after the changes that are planned so far."""

    def __init__(self, builds: list[Build]) -> None:
        self._builds = list(builds)
        self._accounts = {
            name for one in builds for each in one.manifests if each.kind == "ServiceAccount" for name in each.names
        }
        self._index: dict[Hashable, set[int]] = {}
        for position, each in enumerate(builds):
            self._add(position, each)

    def holding(self, file: str) -> list[Build]:
        return self._under(("file", file))

    def borrowing(self, account: Manifest, home: Build) -> list[Build]:
        """List the builds that mention this account's name, and have no such account of their own."""
        spaces = (account.namespace, "") if account.namespace else (home.root,)
        return self._under(*(("borrows", each, name) for each in spaces for name in account.names))

    def with_network_policies(self, namespace: str) -> list[Build]:
        return self._under(("policy", namespace), ("policy", "")) if namespace else self._under("any policy")

    def with_unhooked_subscriptions(self, namespace: str, home: Build) -> list[Build]:
        """What names no namespace may share one with anything in its own root."""
        if not namespace:
            return self._under(("unhooked in", home.root))
        return self._under(("unhooked", namespace), ("unhooked", home.root))

    def with_unread_sources(self, home: Build) -> list[Build]:
        """List the parts of one root that take in something that was not read."""
        return self._under(("unread", home.root))

    def rebuild(self, kustomization: str, files: Files) -> None:
        for position in list(self._index.get(("file", kustomization), ())):
            before = self._builds[position]
            for key in self._keys_of(before):
                self._index[key].discard(position)
            self._builds[position] = build(files, before.root, only=before.only)
            self._add(position, self._builds[position])

    def _add(self, position: int, one: Build) -> None:
        for key in self._keys_of(one):
            self._index.setdefault(key, set()).add(position)

    def _under(self, *keys: Hashable) -> list[Build]:
        return [self._builds[each] for each in sorted({one for key in keys for one in self._index.get(key, ())})]

    def _keys_of(self, one: Build) -> Iterator[Hashable]:
        yield from (("file", each) for each in one.input_files)
        for policy in (each for each in one.manifests if each.kind == "NetworkPolicy"):
            yield from (("policy", policy.namespace), "any policy")
        root = root_of(one)
        if root.unread:
            yield "unread", one.root
        for subscription in root.subscriptions:
            if not serves(root.hooks, subscription):
                yield from (("unhooked", subscription.namespace or one.root), ("unhooked in", one.root))
        own = {
            (namespace, name)
            for each in one.manifests
            if each.kind == "ServiceAccount"
            for namespace in (each.namespace, *each.former_namespaces)
            for name in each.names
        }
        for namespace, name in (mention for each in one.manifests for mention in _mentions(each)):
            if name in self._accounts and (namespace, name) not in own:
                yield from (("borrows", namespace, name), ("borrows", namespace or one.root, name))


def serves(hooks: list[Hook], subscription: Manifest) -> bool:
    """A script that names no Subscription approves an Automatic one's plans too."""
    scripted = [each for hook in hooks if hook.script for each in hook.intent.targets]
    takes_all = any(not each.name and each.namespace == subscription.namespace for each in scripted)
    return takes_all or bool(hooks_for(subscription, hooks))


def _mentions(manifest: Manifest) -> Iterator[tuple[str, str]]:
    """Give whatever in an object could be an account's name, with the namespace that it would be in."""
    for subject in list_at(manifest.data, "subjects"):
        yield text_at(subject, "namespace") or manifest.namespace, text_at(subject, "name")
    for text in every_text(manifest.data):
        if text.startswith(_ACCOUNT_AS_USER):
            namespace, _, name = text.removeprefix(_ACCOUNT_AS_USER).partition(":")
            yield namespace, name
        else:
            yield manifest.namespace, text
