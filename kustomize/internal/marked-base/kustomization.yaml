apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
# The Subscription's name takes this one's place. Patches and replacements can still select by the name wavegate.
nameSuffix: -SUBSCRIPTION
labels:
  - pairs: {wavegate/joining: "true"}
patches:
  - target: {kind: APIService}
    patch: |
      - {op: replace, path: /metadata/name, value: unfinished.invalid/SUBSCRIPTION}
  # A selector cannot match a value that starts with a minus sign, hence the word.
  - target: {kind: ConfigMap, name: wavegate.after}
    patch: |
      - {op: add, path: /metadata/annotations/wavegate~1after, value: wave_NUMBER}
  - patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: wavegate
      spec:
        template:
          metadata:
            annotations: {wavegate/subscription: SUBSCRIPTION}
          spec:
            containers:
              - name: wavegate
                env:
                  - name: WAVEGATE_SUBSCRIPTIONS
                    valueFrom:
                      fieldRef:
                        fieldPath: metadata.annotations['wavegate/subscription']
configurations:
  - subscription-name.yaml
