"""Runs a health check as Argo CD does: on Lua 5.1, with the object as `obj`, and of the libraries only `os`."""

import lupa.lua51

from lab import ROOT
from lab.api import Object


def of(live: Object, check: str = "subscription-health") -> tuple[str, str]:
    """Return the status and its message."""
    lua = lupa.lua51.LuaRuntime()
    lua.execute("debug.setmetatable('', nil); string, math, io, os = nil")
    lua.globals().obj = lua.table_from(live, recursive=True)
    answer = lua.execute((ROOT / f"manifests/argocd/{check}.lua").read_text())
    return answer.status, answer.message
