# The set-up for any cluster: the policy that confines hooks, and the role that is safe only with it.
# kubectl goes on after an object that fails, which could leave the role without the policy. So that goes first:
#   kubectl apply -f FOLDER/policy.yaml && kubectl apply -k FOLDER
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
  - role.yaml
