# Turns on --steer, and adds its rights to the hook's Role. Without the steering-policy component somewhere on the
# cluster, those rights amount to cluster-admin. Read docs/steering.md first.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../replan
patches:
  - target: {kind: Role, name: wavegate, annotationSelector: "!wavegate/steer"}
    patch: |
      - {op: add, path: /metadata/annotations/wavegate~1steer, value: granted}
      - op: add
        path: /rules/-
        value:
          apiGroups: [operators.coreos.com]
          resources: [clusterserviceversions]
          resourceNames: [wavegate-constraint]
          verbs: [create, patch, delete]
  - target: {kind: Job, name: wavegate}
    patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: any
      spec:
        template:
          spec:
            containers:
              - name: wavegate
                env:
                  - {name: WAVEGATE_STEER, value: "true"}
