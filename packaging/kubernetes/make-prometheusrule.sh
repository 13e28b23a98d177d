#!/usr/bin/env bash
# Prints the alert rules as a resource of Prometheus Operator.
set -euo pipefail
cat <<'END'
# The rules of prometheus/alerts.yml, for Prometheus Operator.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pintrace
  namespace: pintrace
  # The Helm chart kube-prometheus-stack takes only the rules that are labelled with the name of its release.
  labels: { release: kube-prometheus-stack }
spec:
END
sed -n '/^groups:/,$ { s/^./  &/; p }' "$(dirname "$0")/../prometheus/alerts.yml"
