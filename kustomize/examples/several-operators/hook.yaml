---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wavegate
  namespace: openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wavegate
  namespace: openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
rules:
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
- apiGroups:
  - operators.coreos.com
  resources:
  - clusterserviceversions
  verbs:
  - list
  - watch
- apiGroups:
  - operators.coreos.com
  resources:
  - installplans
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - operators.coreos.com
  resources:
  - operatorconditions
  verbs:
  - list
  - watch
- apiGroups:
  - operators.coreos.com
  resources:
  - operatorgroups
  verbs:
  - list
  - watch
- apiGroups:
  - operators.coreos.com
  resources:
  - subscriptions
  verbs:
  - list
  - watch
- apiGroups:
  - packages.operators.coreos.com
  resources:
  - packagemanifests
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wavegate
  namespace: openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: wavegate
subjects:
- kind: ServiceAccount
  name: wavegate
  namespace: openshift-operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wavegate.set-up
  namespace: openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-hook
subjects:
- kind: ServiceAccount
  name: wavegate
  namespace: openshift-operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate.openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - config.openshift.io
  resources:
  - clusterversions
  verbs:
  - get
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterrolebindings
  verbs:
  - get
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterroles
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wavegate.openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate.openshift-operators
subjects:
- kind: ServiceAccount
  name: wavegate
  namespace: openshift-operators
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wavegate.openshift-operators
  namespace: openshift-marketplace
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wavegate.openshift-operators
  namespace: openshift-marketplace
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: wavegate.openshift-operators
subjects:
- kind: ServiceAccount
  name: wavegate
  namespace: openshift-operators
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wavegate.after
  namespace: openshift-operators
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '1'
    wavegate/image: registry.example.com/wavegate:0.2.0
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wavegate
  namespace: openshift-operators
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
        wavegate/image: registry.example.com/wavegate:0.2.0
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
        image: registry.example.com/wavegate:0.2.0
        imagePullPolicy: IfNotPresent
        env:
        - name: WAVEGATE_SUBSCRIPTIONS
          value: openshift-pipelines,web-terminal
        - name: WAVEGATE_REQUIRE_VERIFIED
          value: 'true'
        - name: WAVEGATE_TIMEOUT
          value: 15m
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
