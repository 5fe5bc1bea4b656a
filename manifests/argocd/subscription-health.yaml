# For Argo CD before 3.5, which calls a pinned operator Progressing for as long as a newer version is on offer.
# Merge this key into argocd-cm. It is not part of the hook.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.operators.coreos.com_Subscription: |
    local status = obj.status or {}
    local installed = status.installedCSV

    for _, condition in ipairs(status.conditions or {}) do
      -- One moment of Degraded fails a sync, and ResolutionFailed comes and goes in a healthy upgrade.
      local final = condition.type == "InstallPlanFailed" or condition.type == "BundleUnpackFailed"
      local blocking = condition.type == "ResolutionFailed" and installed == nil
      if condition.status == "True" and (final or blocking) then
        return {status = "Degraded", message = condition.message or condition.type}
      end
    end
    -- An offer to a Manual Subscription may stay pending for ever. Whether the pin runs is for the hook to say.
    if installed ~= nil and (installed == status.currentCSV or obj.spec.installPlanApproval == "Manual") then
      return {status = "Healthy", message = installed .. " is installed"}
    end
    return {status = "Progressing", message = "waiting for " .. (status.currentCSV or "OLM")}
