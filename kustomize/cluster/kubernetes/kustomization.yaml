# The set-up for any cluster: the policy that confines hooks, and the role that is safe only with it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
  - role.yaml
