# Mounts the ConfigMap wavegate-preflights, which your configMapGenerator makes, where the hook looks for specs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - mark
  - ../../internal/join-hook
patches:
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
                # Named, so that a missing mount fails.
                env:
                  - {name: WAVEGATE_PREFLIGHTS, value: /preflights}
                volumeMounts:
                  - {name: configmap-preflights, mountPath: /preflights/configmap, readOnly: true}
            volumes:
              - name: configmap-preflights
                configMap: {name: wavegate-preflights}
replacements:
  - source: {kind: Job, name: wavegate, fieldPath: metadata.name}
    targets:
      - select: {kind: Job, name: wavegate}
        fieldPaths: ["spec.template.spec.volumes.[name=configmap-preflights].configMap.name"]
        options: {delimiter: "-", index: 0}
