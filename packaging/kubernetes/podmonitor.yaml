# Has Prometheus Operator scrape the pods of daemonset.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pintrace
  namespace: pintrace
  # The Helm chart kube-prometheus-stack takes only the monitors that are labelled with the name of its release.
  labels: { release: kube-prometheus-stack }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: pintrace }
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # An alert names the node, on which its pid is valid.
        - { sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance }
        # These would name pintrace's own pod and container, and displace those of the traced process.
        - { action: labeldrop, regex: pod|container }
---
# The Prometheus of kube-prometheus may list pods only in the namespaces that allow it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: find-pods
  namespace: pintrace
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prometheus-finds-pods
  namespace: pintrace
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: find-pods }
subjects:
  - { kind: ServiceAccount, name: prometheus-k8s, namespace: monitoring }
