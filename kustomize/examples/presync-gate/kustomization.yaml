# Before anything of the app is synced: refuse a major upgrade, then install its CRDs. After a change in source/, run:
#   wavegate render source/config.yaml -n openshift-gitops --name wavegate-widgets > hook.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - hook.yaml
  - namespace.yaml
images:
  - name: wavegate
    newName: registry.example.com/wavegate
