local status = obj.status or {}
local sync, health, operation = status.sync or {}, status.health or {}, status.operationState or {}

-- Argo CD leaves empty values out of its copy of the source.
local function is_empty(value)
  if type(value) ~= "table" then
    return not value or value == "" or value == 0
  end
  for _, each in pairs(value) do
    if not is_empty(each) then
      return false
    end
  end
  return true
end

local function covers(one, other)
  if type(one) ~= "table" or type(other) ~= "table" then
    return one == other or is_empty(one)
  end
  for key, each in pairs(one) do
    if not covers(each, other[key]) then
      return false
    end
  end
  return true
end

-- Just after the parent has changed a child, the child's status still describes what it was before.
local function is_status_current()
  local key = is_empty(obj.spec.sources) and "source" or "sources"
  local wanted, compared = obj.spec[key], (sync.comparedTo or {})[key]
  return wanted == nil or (covers(wanted, compared) and covers(compared, wanted))
end

local function reason()
  for _, each in ipairs(status.resources or {}) do
    if each.health ~= nil and each.health.status == "Degraded" and each.health.message ~= nil then
      return each.health.message
    end
  end
  for _, each in ipairs((operation.syncResult or {}).resources or {}) do
    if each.hookPhase == "Failed" and each.kind == "Subscription" then
      return each.message
    end
  end
  return operation.phase ~= "Succeeded" and operation.message or "it is Degraded"
end

-- What is only left to prune, or differs again after this very revision was synced, would hold the parent for ever.
local function is_deployed()
  if sync.status ~= "OutOfSync" then
    return sync.status == "Synced"
  end
  local result = operation.syncResult or {}
  if operation.phase == "Succeeded" and result.revision == sync.revision and covers(sync.revisions, result.revisions) then
    return true
  end
  for _, each in ipairs(status.resources or {}) do
    if each.status == "OutOfSync" and not each.requiresPruning then
      return false
    end
  end
  return status.resources ~= nil
end

-- Such a child never syncs, and its correction may be waiting for the parent's sync to end.
for _, each in ipairs(status.conditions or {}) do
  if each.type == "InvalidSpecError" or (each.type == "ComparisonError" and is_status_current()) then
    return {status = "Degraded", message = each.message}
  end
end
-- A sync that is being retried is still running, and may yet pass.
if obj.operation ~= nil or operation.phase == "Running" or not is_status_current() then
  return {status = "Progressing", message = "it is syncing"}
end
local has_failed = operation.phase == "Failed" or operation.phase == "Error"
if health.status == "Degraded" or (has_failed and not is_deployed()) then
  return {status = "Degraded", message = reason()}
end
if health.status == "Healthy" and is_deployed() then
  return {status = "Healthy", message = "it is deployed and Healthy"}
end
return {status = "Progressing", message = "it is " .. (sync.status or "new") .. " and " .. (health.status or "not judged yet")}
