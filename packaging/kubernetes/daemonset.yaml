# `pintrace serve` on every node. Push the image that scripts/image.sh makes to your registry, and name it below.
apiVersion: v1
kind: Namespace
metadata:
  name: pintrace
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
# The metrics name the programs, pods and functions of every tenant, so only Prometheus may read them. If yours
# does not run in the namespace "monitoring", name its namespace below. pintrace itself connects to nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pintrace
  namespace: pintrace
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: pintrace }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
          podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/name, operator: In, values: [prometheus, prometheus-agent] }
      ports: [{ port: 9464, protocol: TCP }]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pintrace
  namespace: pintrace
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: pintrace }
  template:
    metadata:
      labels: { app.kubernetes.io/name: pintrace }
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector: { kubernetes.io/os: linux }
      tolerations: [{ operator: Exists }]
      containers:
        - name: pintrace
          image: localhost/pintrace:0.1.0
          args: [serve, --all, --listen, ":9464", --record, /var/lib/pintrace/pins.rec, --dump-dir, /var/lib/pintrace/dumps]
          ports: [{ name: metrics, containerPort: 9464 }]
          readinessProbe:
            httpGet: { path: /metrics, port: metrics }
          resources:
            requests: { cpu: 20m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH]
            readOnlyRootFilesystem: true
            # The default policies keep a container from reading the processes of others.
            appArmorProfile: { type: Unconfined }
            seLinuxOptions: { type: spc_t }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts: [{ name: state, mountPath: /var/lib/pintrace }]
      volumes:
        # On the node, since the image has no tool with which to copy files out.
        - name: state
          hostPath: { path: /var/lib/pintrace, type: DirectoryOrCreate }
