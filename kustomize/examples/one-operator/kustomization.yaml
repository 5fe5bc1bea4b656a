apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operator.yaml
  - forwarder.yaml
components:
  - ../../components/approve
images:
  - name: wavegate
    newName: registry.example.com/wavegate
