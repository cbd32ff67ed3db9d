# Only pods in a namespace with the label skillgate-client=true can connect.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: skillgate
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: skillgate }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { skillgate-client: "true" }
      ports:
        - port: http
