namespace:
  - {group: wavegate.invalid, kind: ConfigMap, path: data/namespace, create: true}
nameReference:
  - kind: ServiceAccount
    fieldSpecs:
      - {group: unfinished.invalid, path: subjects}
  - group: wavegate.invalid
    kind: ConfigMap
    fieldSpecs:
      - {group: unfinished.invalid, path: metadata/name}
  - kind: APIService
    fieldSpecs:
      - {group: unfinished.invalid, path: apiVersion}
