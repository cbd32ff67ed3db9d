apiVersion: v1
kind: Service
metadata:
  name: skillgate
spec:
  selector: { app.kubernetes.io/name: skillgate }
  ports:
    - { name: http, port: 8080, targetPort: http }
  # Sessions, questions and placeholders live in one replica, so a client must stay with it.
  sessionAffinity: ClientIP
