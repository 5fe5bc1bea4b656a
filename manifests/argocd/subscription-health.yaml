# For Argo CD before 3.5, which calls a pinned operator Progressing for as long as a newer version is on offer.
# Merge this key into argocd-cm. It is not part of the hook.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.operators.coreos.com_Subscription: |
    local spec, status = obj.spec, obj.status or {}
    local installed = status.installedCSV

    -- Compared whole, in either order of its clauses, because Argo CD gives a check no string library.
    local function blames_the_pin(message)
      local subject = "subscription " .. obj.metadata.name
      local exists = subject .. " exists"
      local missing = "no operators found with name " .. (spec.startingCSV or "") .. " in channel " ..
        (spec.channel or "") .. " of package " .. spec.name .. " in the catalog referenced by " .. subject
      local lead = "constraints not satisfiable: "
      return message == lead .. missing .. ", " .. exists or message == lead .. exists .. ", " .. missing
    end

    -- One moment of Degraded fails a sync. OLM puts the last two on every Subscription in the namespace, and they
    -- outlive the edit that mends them.
    local function is_final(condition)
      if condition.type == "InstallPlanFailed" then
        return true
      elseif condition.type == "BundleUnpackFailed" then
        return condition.reason ~= "EnsureInstallPlanFailed" and (installed == nil or installed ~= spec.startingCSV)
      end
      return condition.type == "ResolutionFailed" and installed == nil and blames_the_pin(condition.message)
    end

    local waiting = "waiting for " .. (status.currentCSV or "OLM")
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" and is_final(condition) then
        return {status = "Degraded", message = condition.message or condition.type}
      elseif condition.status == "True" and condition.type == "ResolutionFailed" then
        waiting = condition.message or condition.type
      end
    end
    -- An offer to a Manual Subscription may stay pending for ever. Whether the pin runs is for the hook to say.
    if installed ~= nil and (installed == status.currentCSV or spec.installPlanApproval == "Manual") then
      return {status = "Healthy", message = installed .. " is installed"}
    end
    return {status = "Progressing", message = waiting}
