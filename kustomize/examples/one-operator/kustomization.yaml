apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: openshift-logging
resources:
  - operator.yaml
  - ../../base
images:
  - name: wavegate
    newName: registry.example.com/wavegate
patches:
  # Optional: naming the pin saves the five seconds that the hook otherwise allows Argo CD to update the Subscription.
  # Edit the pin in operator.yaml. A patch of it, here or in an overlay, would leave this copy stale.
  - patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: wavegate
      spec:
        template:
          spec:
            containers:
              - name: wavegate
                env:
                  - name: WAVEGATE_EXPECT
                    value: set-from-the-subscription
replacements:
  - source: {kind: Subscription, fieldPath: spec.startingCSV}
    targets:
      - select: {kind: Job, name: wavegate}
        fieldPaths: ["spec.template.spec.containers.[name=wavegate].env.[name=WAVEGATE_EXPECT].value"]
