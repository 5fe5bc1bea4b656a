namespace:
  - {group: role.wavegate.invalid, kind: ConfigMap, path: data/namespace, create: true}
nameReference:
  - group: role.wavegate.invalid
    kind: ConfigMap
    fieldSpecs:
      - {group: unfinished.invalid, path: metadata/name}
      # Without the brackets, kustomize would look only among roles.
      - {group: unfinished.invalid, path: "roleRef[]/name"}
