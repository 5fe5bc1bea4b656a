troubleshoot:
  preflights:
    cluster:
      analyzers:
        - nodeResources:
            checkName: Nodes
            outcomes:
              - fail: {when: count() < 1, message: There is no node.}
              - pass: {message: There is a node.}
    licence:
      collectors:
        - secret: {name: licence, key: key}
      analyzers:
        - secret:
            checkName: Licence
            secretName: licence
            key: key
            outcomes:
              - fail: {message: Create the Secret licence first.}
              - pass: {message: The licence is there.}
approver:
  enabled: true
  subscriptions: [cluster-logging]
  expect: {cluster-logging: cluster-logging.v6.6.0}
