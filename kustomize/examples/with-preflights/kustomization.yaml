apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: openshift-logging
resources:
  - ../one-operator
  - cluster-reader.yaml
configMapGenerator:
  - name: wavegate-preflights
    files: [preflight.yaml]
patches:
  - target: {kind: Job, name: wavegate}
    patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: wavegate
      spec:
        template:
          spec:
            containers:
              - name: wavegate
                volumeMounts:
                  - {name: preflights, mountPath: /preflights, readOnly: true}
            volumes:
              - name: preflights
                configMap: {name: wavegate-preflights}
