# Made from kustomize/base and app/ by `make generate`. Do not edit.
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: wavegate
    labels:
      app.kubernetes.io/name: wavegate
    annotations:
      argocd.argoproj.io/hook: Sync
      argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
      argocd.argoproj.io/sync-wave: '0'
      checkov.io/skip1: CKV_K8S_38=It needs its token to reach the API server
      checkov.io/skip2: CKV_K8S_40=OpenShift assigns the UID, and elsewhere the image's is 65532
      checkov.io/skip3: CKV_K8S_43=The image's digest is known only to whoever builds it
      checkov.io/skip4: CKV_K8S_15=Passes once the image is named by its digest
  spec:
    backoffLimit: 2
    activeDeadlineSeconds: 3000
    podFailurePolicy:
      rules:
      - action: Ignore
        onPodConditions:
        - type: DisruptionTarget
          status: 'True'
      - action: FailJob
        onExitCodes:
          containerName: wavegate
          operator: In
          values:
          - 2
          - 3
          - 4
          - 5
    template:
      metadata:
        labels:
          app.kubernetes.io/name: wavegate
        annotations:
          wavegate/image: wavegate:0.2.0
      spec:
        restartPolicy: Never
        serviceAccountName: wavegate
        automountServiceAccountToken: true
        enableServiceLinks: false
        securityContext:
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        containers:
        - name: wavegate
          image: wavegate:0.2.0
          imagePullPolicy: IfNotPresent
          env:
          - name: WAVEGATE_TIMEOUT
            value: 15m
          - name: WAVEGATE_REQUIRE_VERIFIED
            value: 'true'
          - name: HOOK_IMAGE
            valueFrom:
              fieldRef:
                fieldPath: metadata.annotations['wavegate/image']
          - name: HOOK_JOB
            valueFrom:
              fieldRef:
                fieldPath: metadata.labels['job-name']
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
            privileged: false
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              cpu: 100m
              memory: 128Mi
setUpRole: wavegate-hook
grants:
  subscriptions:
    subscriptions.operators.coreos.com:
    - list
    - watch
    installplans.operators.coreos.com:
    - list
    - watch
    - patch
    clusterserviceversions.operators.coreos.com:
    - list
    - watch
    operatorgroups.operators.coreos.com:
    - list
    - watch
    operatorconditions.operators.coreos.com:
    - list
    - watch
    packagemanifests.packages.operators.coreos.com:
    - list
    pods:
    - list
    events:
    - create
  release:
    jobs.batch:
    - get
  catalog:
    configmaps:
    - get
  cluster:
    customresourcedefinitions.apiextensions.k8s.io:
    - get
    clusterversions.config.openshift.io:
    - get
    clusterroles.rbac.authorization.k8s.io:
    - get
    clusterrolebindings.rbac.authorization.k8s.io:
    - get
removed:
  replan: every hook now has OLM plan again; leave it out, and have an administrator apply the folder cluster, which wavegate
    init writes
  steeringPolicy: the policy is now part of the set-up; delete the line, and have an administrator apply the folder cluster,
    which wavegate init writes
