# What has been released. Add to it with each release. A name may go only if using it gives its upgrade step.
flags:
  run: [--allow-unpinned, --automatic-neighbours, --config, --context, --dry-run, --expect, --fail-on-warn, --format, --grace,
    --kubeconfig, --kubeconfig-context, --log-format, --major, --namespace, --preflights, --request-timeout, --require-verified,
    --retry-for, --rules, --service-account-dir, --settle, --step, --termination-log, --timeout, -n]
  approve: [--allow-unpinned, --automatic-neighbours, --context, --dry-run, --expect, --fail-on-warn, --format, --grace,
    --kubeconfig, --kubeconfig-context, --log-format, --major, --namespace, --request-timeout, --require-verified, --retry-for,
    --rules, --service-account-dir, --settle, --step, --termination-log, --timeout, -n]
  pending: [--all-namespaces, --context, --dry-run, --fail-on-warn, --format, --kubeconfig, --kubeconfig-context, --log-format,
    --namespace, --request-timeout, --retry-for, --rules, --service-account-dir, --termination-log, --timeout, -A, -n]
  preflight: [--allow-warnings, --as, --as-group, --as-uid, --auto-update, --cache-dir, --certificate-authority, --client-certificate,
    --client-key, --cluster, --collect-without-permissions, --collector-image, --collector-pullpolicy, --context, --cpuprofile,
    --debug, --disable-compression, --dry-run, --fail-on-warn, --follow-uri, --format, --insecure-skip-tls-verify, --interactive,
    --kubeconfig, --kubeconfig-context, --load-cluster-specs, --log-format, --memprofile, --namespace, --no-uri, --output,
    --request-timeout, --retry-for, --selector, --server, --service-account-dir, --set, --since, --since-time, --termination-log,
    --timeout, --tls-server-name, --token, --user, --v, --values, -n, -o, -s, -v]
  crds: [--context, --dry-run, --fail-on-warn, --field-manager, --format, --kubeconfig, --kubeconfig-context, --log-format,
    --namespace, --request-timeout, --retry-for, --rules, --service-account-dir, --termination-log, --timeout, -n]
  upgrade-check: [--annotation, --channel, --context, --dry-run, --fail-on-warn, --format, --guard, --kubeconfig, --kubeconfig-context,
    --log-format, --namespace, --package, --request-timeout, --retry-for, --service-account-dir, --target, --termination-log,
    --timeout, -n]
  providers init: [--addon, --bootstrap, --clusterctl-config, --config, --context, --control-plane, --core, --dry-run, --fail-on-warn,
    --format, --github-url, --infrastructure, --ipam, --kubeconfig, --kubeconfig-context, --log-format, --request-timeout,
    --retry-for, --rules, --runtime-extension, --service-account-dir, --target-namespace, --termination-log, --timeout,
    --validate, --wait-provider-timeout, --wait-providers, -b, -c, -i, -n]
  providers images: [--addon, --bootstrap, --clusterctl-config, --config, --context, --control-plane, --core, --format,
    --github-url, --infrastructure, --ipam, --kubeconfig, --kubeconfig-context, --log-format, --retry-for, --runtime-extension,
    --termination-log, --timeout, -b, -c, -i]
  render: [--catalog-namespace, --for, --format, --image, --inspect, --log-format, --name, --namespace, --pins, --termination-log,
    --wave, -n]
  lint: [--fail-on-warn, --format, --log-format, --skip, --termination-log]
  migrate: [--component, --dry-run, --fail-on-warn, --format, --image, --log-format, --termination-log, --write]
variables:
  run: [NAMESPACE, SLEEP, SUBSCRIPTION, WAVEGATE_ALLOW_UNPINNED, WAVEGATE_AUTOMATIC_NEIGHBOURS, WAVEGATE_CONFIG, WAVEGATE_CONTEXT,
    WAVEGATE_DRY_RUN, WAVEGATE_EXPECT, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FORMAT, WAVEGATE_GRACE, WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT,
    WAVEGATE_MAJOR, WAVEGATE_NAMESPACE, WAVEGATE_PREFLIGHTS, WAVEGATE_REQUEST_TIMEOUT, WAVEGATE_REQUIRE_VERIFIED, WAVEGATE_RETRY_FOR,
    WAVEGATE_RULES, WAVEGATE_SERVICE_ACCOUNT_DIR, WAVEGATE_SETTLE, WAVEGATE_STEP, WAVEGATE_SUBSCRIPTIONS, WAVEGATE_TERMINATION_LOG,
    WAVEGATE_TIMEOUT]
  approve: [NAMESPACE, SLEEP, SUBSCRIPTION, WAVEGATE_ALLOW_UNPINNED, WAVEGATE_AUTOMATIC_NEIGHBOURS, WAVEGATE_CONTEXT, WAVEGATE_DRY_RUN,
    WAVEGATE_EXPECT, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FORMAT, WAVEGATE_GRACE, WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT, WAVEGATE_MAJOR,
    WAVEGATE_NAMESPACE, WAVEGATE_REQUEST_TIMEOUT, WAVEGATE_REQUIRE_VERIFIED, WAVEGATE_RETRY_FOR, WAVEGATE_RULES, WAVEGATE_SERVICE_ACCOUNT_DIR,
    WAVEGATE_SETTLE, WAVEGATE_STEP, WAVEGATE_SUBSCRIPTIONS, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT]
  pending: [NAMESPACE, WAVEGATE_ALL_NAMESPACES, WAVEGATE_CONTEXT, WAVEGATE_DRY_RUN, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FORMAT,
    WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT, WAVEGATE_NAMESPACE, WAVEGATE_REQUEST_TIMEOUT, WAVEGATE_RETRY_FOR, WAVEGATE_RULES,
    WAVEGATE_SERVICE_ACCOUNT_DIR, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT]
  preflight: [NAMESPACE, WAVEGATE_ALLOW_WARNINGS, WAVEGATE_AS, WAVEGATE_AS_GROUP, WAVEGATE_AS_UID, WAVEGATE_AUTO_UPDATE,
    WAVEGATE_CACHE_DIR, WAVEGATE_CERTIFICATE_AUTHORITY, WAVEGATE_CLIENT_CERTIFICATE, WAVEGATE_CLIENT_KEY, WAVEGATE_CLUSTER,
    WAVEGATE_COLLECTOR_IMAGE, WAVEGATE_COLLECTOR_PULLPOLICY, WAVEGATE_COLLECT_WITHOUT_PERMISSIONS, WAVEGATE_CONTEXT, WAVEGATE_CPUPROFILE,
    WAVEGATE_DEBUG, WAVEGATE_DISABLE_COMPRESSION, WAVEGATE_DRY_RUN, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FOLLOW_URI, WAVEGATE_FORMAT,
    WAVEGATE_INSECURE_SKIP_TLS_VERIFY, WAVEGATE_INTERACTIVE, WAVEGATE_KUBECONFIG, WAVEGATE_LOAD_CLUSTER_SPECS, WAVEGATE_LOG_FORMAT,
    WAVEGATE_MEMPROFILE, WAVEGATE_NAMESPACE, WAVEGATE_NO_URI, WAVEGATE_OUTPUT, WAVEGATE_REQUEST_TIMEOUT, WAVEGATE_RETRY_FOR,
    WAVEGATE_SELECTOR, WAVEGATE_SERVER, WAVEGATE_SERVICE_ACCOUNT_DIR, WAVEGATE_SET, WAVEGATE_SINCE, WAVEGATE_SINCE_TIME,
    WAVEGATE_SPECS, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT, WAVEGATE_TLS_SERVER_NAME, WAVEGATE_TOKEN, WAVEGATE_USER,
    WAVEGATE_V, WAVEGATE_VALUES]
  crds: [NAMESPACE, WAVEGATE_CONTEXT, WAVEGATE_DRY_RUN, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FIELD_MANAGER, WAVEGATE_FORMAT,
    WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT, WAVEGATE_NAMESPACE, WAVEGATE_PATHS, WAVEGATE_REQUEST_TIMEOUT, WAVEGATE_RETRY_FOR,
    WAVEGATE_RULES, WAVEGATE_SERVICE_ACCOUNT_DIR, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT]
  upgrade-check: [NAMESPACE, WAVEGATE_ANNOTATION, WAVEGATE_CHANNEL, WAVEGATE_CONTEXT, WAVEGATE_DRY_RUN, WAVEGATE_FAIL_ON_WARN,
    WAVEGATE_FORMAT, WAVEGATE_GUARD, WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT, WAVEGATE_NAMESPACE, WAVEGATE_PACKAGE, WAVEGATE_REQUEST_TIMEOUT,
    WAVEGATE_RETRY_FOR, WAVEGATE_SERVICE_ACCOUNT_DIR, WAVEGATE_TARGET, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT]
  providers init: [WAVEGATE_ADDON, WAVEGATE_BOOTSTRAP, WAVEGATE_CLUSTERCTL_CONFIG, WAVEGATE_CONTEXT, WAVEGATE_CONTROL_PLANE,
    WAVEGATE_CORE, WAVEGATE_DRY_RUN, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FORMAT, WAVEGATE_GITHUB_URL, WAVEGATE_INFRASTRUCTURE,
    WAVEGATE_IPAM, WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT, WAVEGATE_REQUEST_TIMEOUT, WAVEGATE_RETRY_FOR, WAVEGATE_RULES,
    WAVEGATE_RUNTIME_EXTENSION, WAVEGATE_SERVICE_ACCOUNT_DIR, WAVEGATE_TARGET_NAMESPACE, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT,
    WAVEGATE_VALIDATE, WAVEGATE_WAIT_PROVIDERS, WAVEGATE_WAIT_PROVIDER_TIMEOUT]
  providers images: [WAVEGATE_ADDON, WAVEGATE_BOOTSTRAP, WAVEGATE_CLUSTERCTL_CONFIG, WAVEGATE_CONTEXT, WAVEGATE_CONTROL_PLANE,
    WAVEGATE_CORE, WAVEGATE_FORMAT, WAVEGATE_GITHUB_URL, WAVEGATE_INFRASTRUCTURE, WAVEGATE_IPAM, WAVEGATE_KUBECONFIG, WAVEGATE_LOG_FORMAT,
    WAVEGATE_RETRY_FOR, WAVEGATE_RUNTIME_EXTENSION, WAVEGATE_TERMINATION_LOG, WAVEGATE_TIMEOUT]
  render: [NAMESPACE, WAVEGATE_CATALOG_NAMESPACE, WAVEGATE_FOR, WAVEGATE_FORMAT, WAVEGATE_IMAGE, WAVEGATE_INPUTS, WAVEGATE_INSPECT,
    WAVEGATE_LOG_FORMAT, WAVEGATE_NAME, WAVEGATE_NAMESPACE, WAVEGATE_PINS, WAVEGATE_TERMINATION_LOG, WAVEGATE_WAVE]
  lint: [WAVEGATE_FAIL_ON_WARN, WAVEGATE_FORMAT, WAVEGATE_LOG_FORMAT, WAVEGATE_MANIFESTS, WAVEGATE_SKIP, WAVEGATE_TERMINATION_LOG]
  migrate: [WAVEGATE_COMPONENT, WAVEGATE_DRY_RUN, WAVEGATE_FAIL_ON_WARN, WAVEGATE_FORMAT, WAVEGATE_IMAGE, WAVEGATE_LOG_FORMAT,
    WAVEGATE_REPOSITORY, WAVEGATE_TERMINATION_LOG, WAVEGATE_WRITE]
configKeys:
  top: [allowUnpinned, automaticNeighbours, context, dryRun, expect, failOnWarn, format, grace, kubeconfig, kubeconfigContext,
    logFormat, major, namespace, requestTimeout, requireVerified, retryFor, rules, serviceAccountDir, settle, step, subscriptions,
    terminationLog, timeout]
  approve: [allowUnpinned, automaticNeighbours, context, dryRun, expect, failOnWarn, grace, kubeconfig, kubeconfigContext,
    major, namespace, requestTimeout, requireVerified, retryFor, rules, serviceAccountDir, settle, step, subscriptions,
    timeout]
  preflight: [allowWarnings, context, dryRun, failOnWarn, followUri, kubeconfig, kubeconfigContext, loadClusterSpecs, namespace,
    requestTimeout, retryFor, serviceAccountDir, set, since, sinceTime, specs, timeout, values]
  crds: [context, dryRun, failOnWarn, fieldManager, kubeconfig, kubeconfigContext, namespace, paths, requestTimeout, retryFor,
    rules, serviceAccountDir, timeout]
  upgradeCheck: [annotation, channel, context, dryRun, failOnWarn, guard, kubeconfig, kubeconfigContext, namespace, package,
    requestTimeout, retryFor, serviceAccountDir, target, timeout]
  providers: [addon, bootstrap, clusterctlConfig, config, context, controlPlane, core, dryRun, failOnWarn, githubUrl, infrastructure,
    ipam, kubeconfig, kubeconfigContext, requestTimeout, retryFor, rules, runtimeExtension, serviceAccountDir, targetNamespace,
    timeout, validate, waitProviderTimeout, waitProviders]
rules: [crd-stored-version, crd-scope, crd-kind, crd-field-removed, crd-field-type, crd-field-required, crd-version-removed,
  crd-conversion, crd-tightened, crd-other, min-kube-version, install-mode, upgradeable, bundle-unreadable, cluster-permissions,
  deprecated, max-openshift-version, not-checked]
findings: [unknown-subscription, wave-deadlock, malformed-wave, no-approver, not-included, missing-pin, malformed-pin, expect-mismatch,
  two-hooks, job-name-too-long, no-operator-group, several-operator-groups, late-rbac, missing-rbac, misplaced-rbac, missing-mount,
  not-a-hook, delete-policy, restart-policy, deadline-order, bad-settings, component-misused, not-evaluated]
exitCodes: {OK: 0, ERROR: 1, USAGE: 2, REFUSED: 3, WARNED: 4, TIMED_OUT: 5}
paths: [kustomize/base/kustomization.yaml, kustomize/components/approve/kustomization.yaml, kustomize/components/cluster-reader/kustomization.yaml,
  kustomize/components/inspect-plans/kustomization.yaml, kustomize/components/network-policy/kustomization.yaml, kustomize/components/preflights-from-configmap/kustomization.yaml,
  kustomize/components/preflights-from-secret/kustomization.yaml, kustomize/examples/one-operator/kustomization.yaml, kustomize/examples/presync-gate/kustomization.yaml,
  kustomize/examples/several-operators/kustomization.yaml, kustomize/examples/with-preflights/kustomization.yaml, manifests/argocd/subscription-health.yaml,
  manifests/automation/config.schema.json, manifests/automation/renovate.json, manifests/job.yaml, manifests/rbac.yaml]
chartValues: [approver, approver.clusterRules, approver.enabled, approver.env, approver.expect, approver.image, approver.namespace,
  approver.rules, approver.subscriptions, approver.timeoutSeconds, approver.wave, enabled, global, image, imagePullPolicy,
  imagePullSecrets, nodeSelector, preflights, resources, support-bundle, timeoutSeconds, tolerations, troubleshoot, troubleshoot.preflights,
  troubleshoot.support-bundle]
jsonKeys:
  pending: [plans, plans.namespace, plans.name, plans.subscriptions, plans.subscriptions.name, plans.subscriptions.installed,
    plans.subscriptions.pinned, plans.subscriptions.offered, plans.subscriptions.edit, plans.subscriptions.note, plans.others,
    plans.others.csv, plans.others.subscription, plans.others.reason, plans.findings, plans.differences, withoutPlan, withoutPlan.namespace,
    withoutPlan.name]
  approve: [pass, pass.title, pass.message]
  lint: [fail, fail.title, fail.message, findings, findings.name, findings.level, findings.file, findings.line]
  migrate: [diff, written]
  render: [objects]
  providers images: [images]
