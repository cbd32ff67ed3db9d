apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillgate
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: skillgate }
  template:
    metadata:
      labels: { app.kubernetes.io/name: skillgate }
    spec:
      nodeSelector: { kubernetes.io/os: linux }
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pod's pause process is then process 1, and collects any orphans of a killed run.
      shareProcessNamespace: true
      # Five seconds for preStop, and 25 in which the server ends.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each new pod would open every private file on the volume to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }

      initContainers:
        - name: fill-home
          image: skillgate
          command: [sh, /config/fill-home.sh]
          env: &environment
            - { name: HOME, value: /replica }
            - { name: SKILLGATE_HOME, value: /replica/home }
          securityContext: &unprivileged
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources: &resources
            requests: { cpu: "1", memory: 1Gi, ephemeral-storage: 2Gi }
            # Two scripts run at once, and each may take 1 GB unless its manifest says more.
            limits: { memory: 3Gi }
          volumeMounts:
            - { name: secret, mountPath: /secret, readOnly: true }
            - { name: config, mountPath: /config, readOnly: true }
            - { name: token, mountPath: /token }
            - { name: replica, mountPath: /replica }
            - { name: shared, mountPath: /shared }
            - { name: tmp, mountPath: /tmp }

      containers:
        - name: server
          image: skillgate
          command: [skillgate, serve]
          args:
            - --http=0.0.0.0:8080
            - --allow-remote
            - --token-file=/token/token
            - --workdir=/shared/files
            - --allowed-host=skillgate.skillgate
            - --allowed-host=skillgate.skillgate.svc
            - --allowed-host=skillgate.skillgate.svc.cluster.local
          env: *environment
          securityContext: *unprivileged
          resources: *resources
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          # Patient, since a restart ends every session and pending run.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # New calls keep coming until every node has learnt that the pod is leaving.
            preStop:
              sleep: { seconds: 5 }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: token, mountPath: /token, readOnly: true }
            - { name: replica, mountPath: /replica }
            - { name: shared, mountPath: /shared }
            - { name: tmp, mountPath: /tmp }

      volumes:
        - name: secret
          secret: { secretName: skillgate, defaultMode: 0440 }
        - name: config
          configMap: { name: skillgate }
        - name: token
          emptyDir: { medium: Memory }
        - name: replica
          emptyDir: {}
        - name: shared
          persistentVolumeClaim: { claimName: skillgate }
        - name: tmp
          emptyDir: {}
