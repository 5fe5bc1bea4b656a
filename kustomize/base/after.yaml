# Argo CD pauses after every wave but the last. Without that pause, it can judge the Subscription as it was before the
# sync, and so fail the sync that cures a refusal.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wavegate.after
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    # The wave after the hook's. A much later one would make the sync wait for all that lies between.
    argocd.argoproj.io/sync-wave: "1"
    # Until a hook with this image has passed, the Application is out of sync, so any later commit starts a sync.
    wavegate/image: wavegate:0.2.0
