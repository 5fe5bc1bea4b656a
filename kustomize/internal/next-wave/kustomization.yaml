# Made by `make generate`. Do not edit.
# Puts the ConfigMap of base/after.yaml in the wave after the Subscription's, or in a very late one if that is unusual.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "1000000"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-20}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-19"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-19}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-18"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-18}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-17"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-17}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-16"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-16}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-15"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-15}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-14"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-14}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-13"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-13}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-12"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-12}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-11"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-11}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-10"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-10}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-9"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-9}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-8"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-8}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-7"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-7}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-6"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-6}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-5"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-5}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-4"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-4}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-3"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-3}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-2"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-2}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "-1"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_-1}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "0"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_0}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "1"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_1}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "2"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_2}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "3"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_3}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "4"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_4}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "5"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_5}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "6"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_6}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "7"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_7}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "8"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_8}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "9"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_9}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "10"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_10}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "11"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_11}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "12"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_12}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "13"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_13}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "14"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_14}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "15"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_15}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "16"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_16}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "17"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_17}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "18"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_18}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "19"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_19}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "20"}]'
  - target: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after=wave_20}
    patch: '[{"op": "add", "path": "/metadata/annotations/argocd.argoproj.io~1sync-wave", "value": "21"}]'
