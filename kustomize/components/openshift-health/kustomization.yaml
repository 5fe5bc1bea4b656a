# Holds each approval while OpenShift upgrades, a ClusterOperator is unavailable or degraded, or a machine pool is
# updating or degraded. A sync with nothing to approve is not held.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job, name: wavegate}
    patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: any
      spec:
        template:
          metadata:
            # The pod mounts this annotation, so the spec takes no object of its own.
            annotations:
              wavegate/before-approval: |
                apiVersion: troubleshoot.sh/v1beta2
                kind: Preflight
                metadata: {name: openshift-health}
                spec:
                  analyzers:
                    - clusterUpgrade: {}
                    - clusterOperators: {}
                    - machineConfigPools: {}
          spec:
            containers:
              - name: wavegate
                env:
                  - {name: WAVEGATE_BEFORE_APPROVAL, value: /before-approval}
                volumeMounts:
                  - {name: openshift-health, mountPath: /before-approval/openshift-health, readOnly: true}
            volumes:
              - name: openshift-health
                downwardAPI:
                  items:
                    - path: preflight.yaml
                      fieldRef:
                        fieldPath: metadata.annotations['wavegate/before-approval']
