# The set-up for OpenShift, which an administrator applies once. On other clusters, apply ./kubernetes instead.
# kubectl goes on after an object that fails, which could leave the role without the policy. So that goes first:
#   kubectl apply -f FOLDER/kubernetes/policy.yaml && kubectl apply -k FOLDER
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes
  - alert.yaml
