"""Runs a health check as Argo CD does: on Lua 5.1, with the object as `obj` and no string library."""

import lupa.lua51

from lab import ROOT
from lab.api import Object

SHIPPED = "manifests/argocd/subscription-health.lua"


def of(live: Object, script: str = "") -> tuple[str, str]:
    """Return the status and its message, by the shipped check unless another is given."""
    lua = lupa.lua51.LuaRuntime()
    lua.execute("debug.setmetatable('', nil); string, math, io = nil")
    lua.globals().obj = lua.table_from(live, recursive=True)
    answer = lua.execute(script or (ROOT / SHIPPED).read_text())
    return answer.status, answer.message
