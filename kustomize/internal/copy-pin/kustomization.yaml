apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: {group: operators.coreos.com, kind: Subscription, fieldPath: spec.startingCSV}
    targets:
      - select: {kind: Job, labelSelector: wavegate/joining}
        fieldPaths: ["spec.template.spec.containers.0.env.[name=WAVEGATE_EXPECT].value"]
