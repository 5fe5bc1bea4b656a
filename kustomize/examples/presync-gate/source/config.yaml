version: 1
timeout: 5m
steps:
  - upgradeCheck: {namespace: widgets, annotation: example.com/version, channel: /channels/stable}
  - crds: {paths: [/crds]}
