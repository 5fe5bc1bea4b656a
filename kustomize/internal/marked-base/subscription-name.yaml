# Makes the hook follow a namePrefix or nameSuffix that renames its Subscription, here and in every overlay.
nameReference:
  - group: operators.coreos.com
    kind: Subscription
    fieldSpecs:
      - {kind: Job, path: spec/template/metadata/annotations/wavegate\/subscription}
