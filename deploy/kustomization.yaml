# kubectl apply --kustomize deploy. docs/kubernetes.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: skillgate

resources:
  - namespace.yaml
  - volume.yaml
  - deployment.yaml
  - service.yaml
  - network-policy.yaml
  # - ingress.yaml

images:
  - name: skillgate
    newName: skillgate # Where you pushed the image.
    newTag: 0.1.0

# Its name ends in a hash of these, so any change to them replaces the replicas.
configMapGenerator:
  - name: skillgate
    files: [allowed_signers, config.toml, fill-home.sh]
    literals:
      - ref=main # The branch, tag or commit of the skills' repository.
