# Turns on --replan, and adds its rights to the hook's Role. Read docs/steering.md first.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # A strategic merge would replace the rules whole. The annotation keeps a second use from adding them again.
  - target: {kind: Role, name: wavegate, annotationSelector: "!wavegate/replan"}
    patch: |
      - {op: add, path: /metadata/annotations/wavegate~1replan, value: granted}
      - op: add
        path: /rules/-
        value: {apiGroups: [operators.coreos.com], resources: [installplans], verbs: [delete]}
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
                  - {name: WAVEGATE_REPLAN, value: "true"}
