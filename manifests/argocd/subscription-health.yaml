# Made from manifests/argocd/subscription-health.lua by `make generate`. Do not edit.
# kubectl -n NAMESPACE patch configmap argocd-cm --type merge --patch-file THIS_FILE
data:
  resource.customizations.health.operators.coreos.com_Subscription: |
    local os = require("os")
    local spec, status = obj.spec, obj.status or {}
    local annotations = obj.metadata.annotations or {}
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

    local function two_digits(number)
      return (number < 10 and "0" or "") .. number
    end

    -- By hand, because Argo CD's os.date gives any time but the present in the controller's own zone.
    local function utc_before(minutes)
      local now = os.date("!*t")
      local day, minute = now.day, now.hour * 60 + now.min - minutes
      if minute < 0 then
        day, minute = day - 1, minute + 24 * 60
      end
      local date = os.date("%Y-%m-%d", os.time({year = now.year, month = now.month, day = day, hour = 12}))
      local hour = (minute - minute % 60) / 60
      return date .. "T" .. two_digits(hour) .. ":" .. two_digits(minute % 60) .. ":" .. two_digits(now.sec) .. "Z"
    end

    -- Argo CD's edit starts the clock, and a hook at work edits every minute. OLM's writes to the status do not count.
    local function unedited_for(minutes)
      local edited = nil
      for _, entry in ipairs(obj.metadata.managedFields or {}) do
        if entry.subresource == nil and entry.time ~= nil and (edited == nil or entry.time > edited) then
          edited = entry.time
        end
      end
      edited = edited or obj.metadata.creationTimestamp
      return edited ~= nil and edited <= utc_before(minutes)
    end

    -- With Replace=true each sync wipes what a hook has written, and leaves no trace of an apply.
    local function is_replaced()
      local is_argos = false
      for _, entry in ipairs(obj.metadata.managedFields or {}) do
        if entry.operation == "Apply" then
          return false
        end
        local manager = entry.manager or ""
        is_argos = is_argos or (manager >= "argocd" and manager < "argoce")
      end
      return is_argos and annotations["kubectl.kubernetes.io/last-applied-configuration"] == nil
    end

    local function given(text)
      if text == "" then
        return nil
      end
      return text
    end

    local hooked, image = annotations["wavegate/hooked"], given(annotations["wavegate/image"])
    local verdict, passed = given(annotations["wavegate/verdict"]), given(annotations["wavegate/passed"])
    local pin = spec.installPlanApproval == "Manual" and given(spec.startingCSV) or nil

    local function awaiting_the_hook()
      local state = (installed or "nothing") .. " is installed"
      if pin ~= nil then
        state = state .. " and " .. pin .. " is pinned"
      end
      -- With a refresh every three minutes, six is within ten. A hook that names no image may be one that never speaks.
      local minutes = (image or verdict) and 6 or 20
      if unedited_for(minutes) then
        local cause = "the hook never ran, or it died, or the cluster lacks wavegate's set-up"
        if verdict == nil and passed == nil and installed ~= nil and pin ~= nil and installed ~= pin then
          cause = cause .. ", or that version was approved by hand"
        end
        return {
          status = "Degraded",
          message = "no word from the wavegate hook for " .. minutes .. " minutes; " .. state .. "; " .. cause ..
            "; look at its Job" .. (verdict and "; its last words: " .. verdict or ""),
        }
      end
      if hooked == "working" then
        return {status = "Progressing", message = "the wavegate hook is working: " .. (verdict or state)}
      end
      return {status = "Progressing", message = "waiting for the wavegate hook; " .. state}
    end

    -- With a hook and a pin, OLM's conditions do not count: they flicker, and one moment of Degraded fails a sync.
    if hooked == "failed" then
      return {status = "Degraded", message = verdict or "the wavegate hook failed"}
    end
    if hooked == "working" or (hooked == "true" and (verdict ~= nil or installed == nil)) then
      return awaiting_the_hook()
    end
    if hooked == "true" and passed == nil and image ~= nil and is_replaced() then
      return awaiting_the_hook()
    end
    if hooked == "true" and pin ~= nil then
      local has_passed = passed == pin .. " by " .. (image or "any image")
      -- With no word at all, the operator ran before it had a hook, and a run with nothing to do writes nothing.
      if installed == pin and (has_passed or passed == nil) then
        return {status = "Healthy", message = installed .. " is installed"}
      end
      if has_passed then
        return {
          status = "Degraded",
          message = "git pins " .. pin .. ", but " .. installed .. " is installed: something other than the wavegate " ..
            "hook approved it, and OLM cannot downgrade; set startingCSV: " .. installed,
        }
      end
      return awaiting_the_hook()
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
    -- A hook at work says so itself, and Progressing would keep the sync open if it never ran.
    if installed ~= nil and (held or hooked == "true" or installed == status.currentCSV) then
      return {status = "Healthy", message = installed .. " is installed"}
    end

    -- OLM puts these on every Subscription in the namespace, so they may be a neighbour's.
    local complaint = unresolved or condition("BundleUnpackFailed")
    if complaint then
      return answer("Progressing", complaint)
    end
    return {status = "Progressing", message = "waiting for " .. (status.currentCSV or "OLM")}
