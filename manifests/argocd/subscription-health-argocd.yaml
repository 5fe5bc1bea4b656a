# Made from manifests/argocd/subscription-health.lua by `make generate`. Do not edit.
# kubectl -n openshift-gitops patch argocd openshift-gitops --type merge --patch-file THIS_FILE
# That replaces the whole list. If the instance has other checks, add this entry to them instead.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: openshift-gitops
spec:
  resourceHealthChecks:
    - group: operators.coreos.com
      kind: Subscription
      check: |
        local spec, status = obj.spec, obj.status or {}
        local installed = status.installedCSV

        local function condition(kind)
          for _, each in ipairs(status.conditions or {}) do
            if each.type == kind and each.status == "True" then
              return each
            end
          end
          return nil
        end

        local function answer(health, cause)
          return {status = health, message = cause.message or cause.type}
        end

        -- Compared whole, in either order of its clauses, because Argo CD gives a check no string library.
        local function blames_the_pin(message)
          local subject = "subscription " .. obj.metadata.name
          local exists = subject .. " exists"
          local missing = "no operators found with name " .. (spec.startingCSV or "") .. " in channel " ..
            (spec.channel or "") .. " of package " .. spec.name .. " in the catalog referenced by " .. subject
          local lead = "constraints not satisfiable: "
          return message == lead .. missing .. ", " .. exists or message == lead .. exists .. ", " .. missing
        end

        -- Progressing would keep the sync open after the hook has refused, and one moment of Degraded would fail it though
        -- the hook passes. The hook holds the wave, so a Subscription that has one stands aside.
        if (obj.metadata.annotations or {})["wavegate/hooked"] == "true" then
          return {status = "Healthy", message = (installed or "nothing") .. " is installed; the wavegate hook decides the sync"}
        end

        local failed, unresolved = condition("InstallPlanFailed"), condition("ResolutionFailed")
        if failed then
          return answer("Degraded", failed)
        end
        if unresolved and installed == nil and blames_the_pin(unresolved.message) then
          return answer("Degraded", unresolved)
        end

        -- An offer may await approval for ever. One Manual Subscription makes its Automatic neighbours wait too.
        local pending = condition("InstallPlanPending")
        local held = spec.installPlanApproval == "Manual" or (pending ~= nil and pending.reason == "RequiresApproval")
        if installed ~= nil and (held or installed == status.currentCSV) then
          return {status = "Healthy", message = installed .. " is installed"}
        end

        -- OLM puts these on every Subscription in the namespace, so they may be a neighbour's.
        local complaint = unresolved or condition("BundleUnpackFailed")
        if complaint then
          return answer("Progressing", complaint)
        end
        return {status = "Progressing", message = "waiting for " .. (status.currentCSV or "OLM")}
