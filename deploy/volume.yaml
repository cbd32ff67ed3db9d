# files/ is the working folder, and records/ is what the replicas know about the files that they delivered there.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: skillgate
spec:
  # Set storageClassName if the cluster's default class cannot be shared.
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
