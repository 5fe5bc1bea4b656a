apiVersion: batch/v1
kind: Job
metadata:
  name: wavegate
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/hook: Sync
    # This policy alone keeps the last run's log, and never leaves a failed Job in the next sync's way.
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    # Must be the Subscription's wave. In any other, a first install never finishes.
    argocd.argoproj.io/sync-wave: "0"
    checkov.io/skip1: CKV_K8S_38=It needs its token to reach the API server
    checkov.io/skip2: CKV_K8S_40=OpenShift assigns the UID, and elsewhere the image's is 65532
    checkov.io/skip3: CKV_K8S_43=The image's digest is known only to whoever builds it
    checkov.io/skip4: CKV_K8S_15=Passes once the image is named by its digest
spec:
  backoffLimit: 2
  # Three attempts of WAVEGATE_TIMEOUT, and five minutes for pulls and back-off: wavegate gives up first, and says why.
  activeDeadlineSeconds: 3000
  podFailurePolicy:
    rules:
      # A drained node costs no attempt.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # Bad input, refused, warnings, timed out: another attempt would end the same way.
      - action: FailJob
        onExitCodes:
          containerName: wavegate
          operator: In
          values: [2, 3, 4, 5]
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
      # No runAsUser or fsGroup: OpenShift assigns them, and elsewhere the image's numeric USER serves.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: wavegate
          image: wavegate:0.2.0
          imagePullPolicy: IfNotPresent
          # Settings are variables because kustomize merges env by name, but replaces args whole.
          env:
            - name: WAVEGATE_TIMEOUT
              value: 15m
            - name: WAVEGATE_REQUIRE_VERIFIED
              value: "true"
            # The Subscription names the image too, so the hook can tell when Argo CD has yet to update it.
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
              drop: [ALL]
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              cpu: 100m
              memory: 128Mi
