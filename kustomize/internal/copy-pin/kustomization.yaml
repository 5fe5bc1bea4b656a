apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: {group: operators.coreos.com, kind: Subscription, fieldPath: spec.startingCSV}
    targets:
      - select: {kind: Job, labelSelector: wavegate/joining}
        fieldPaths: ["spec.template.spec.containers.0.env.[name=WAVEGATE_EXPECT].value"]
      # Until the hook has passed, this keeps the Application out of sync, so that any later commit starts a sync.
      - select: {kind: ConfigMap, labelSelector: wavegate/joining}
        fieldPaths: [metadata.annotations.wavegate/pin]
        options: {create: true}
