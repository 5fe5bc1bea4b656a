---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wavegate-widgets
  namespace: openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: '0'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-widgets.openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: '0'
rules:
- apiGroups:
  - ''
  resources:
  - namespaces
  resourceNames:
  - widgets
  verbs:
  - get
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  resourceNames:
  - widgets.example.com
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wavegate-widgets.openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: '0'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-widgets.openshift-gitops
subjects:
- kind: ServiceAccount
  name: wavegate-widgets
  namespace: openshift-gitops
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wavegate-widgets-files-1
  namespace: openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: '0'
data:
  config.yaml: |
    version: 1
    timeout: 5m
    steps:
      - upgradeCheck: {namespace: widgets, annotation: example.com/version, channel: /channels/stable}
      - crds: {paths: [/crds]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wavegate-widgets-files-2
  namespace: openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: '0'
data:
  stable: |
    manifests:
      - version: 1.4.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wavegate-widgets-files-3
  namespace: openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded,HookFailed
    argocd.argoproj.io/sync-wave: '0'
data:
  widgets.yaml: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: widgets.example.com
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, properties: {size: {type: integer}}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wavegate-widgets
  namespace: openshift-gitops
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: '0'
    checkov.io/skip1: CKV_K8S_38=It needs its token to reach the API server
    checkov.io/skip2: CKV_K8S_40=OpenShift assigns the UID, and elsewhere the image's is 65532
    checkov.io/skip3: CKV_K8S_43=The image's digest is known only to whoever builds it
    checkov.io/skip4: CKV_K8S_15=Passes once the image is named by its digest
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 1200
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
    spec:
      restartPolicy: Never
      serviceAccountName: wavegate-widgets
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
        - name: WAVEGATE_CONFIG
          value: /etc/wavegate/config.yaml
        - name: WAVEGATE_TIMEOUT
          value: 5m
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
        volumeMounts:
        - name: files-1
          mountPath: /etc/wavegate/config.yaml
          subPath: config.yaml
          readOnly: true
        - name: files-2
          mountPath: /channels/stable
          subPath: stable
          readOnly: true
        - name: files-3
          mountPath: /crds
          readOnly: true
      volumes:
      - name: files-1
        configMap:
          name: wavegate-widgets-files-1
      - name: files-2
        configMap:
          name: wavegate-widgets-files-2
      - name: files-3
        configMap:
          name: wavegate-widgets-files-3
