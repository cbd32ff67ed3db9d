# For clients outside the cluster. Give the server the same host name with --allowed-host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: skillgate
  # A controller goes around the Service's affinity, so it needs its own. These are ingress-nginx's words for what any
  # controller must do: keep a client with one replica, pass streams on at once, wait for long runs, take large calls.
  annotations:
    nginx.ingress.kubernetes.io/upstream-hash-by: $remote_addr
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-body-size: 16m
spec:
  tls:
    - hosts: [skillgate.example.com]
      secretName: skillgate-tls
  rules:
    - host: skillgate.example.com
      http:
        paths:
          - path: /mcp
            pathType: Exact
            backend:
              service:
                name: skillgate
                port: { name: http }
