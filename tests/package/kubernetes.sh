#!/usr/bin/env bash
# kubernetes.sh FOLDER [CRD...]: a real API server, from the programs in FOLDER, takes the manifests and what the manual's
# kubectl debug commands create. It listens on loopback, and has no kubelet to run them. Given the files of Prometheus
# Operator's resource definitions, it checks the PodMonitor and the PrometheusRule against their schemas too.
set -euo pipefail
PATH=$1:$PATH
definitions=("${@:2}")
source_folder=$(dirname "$0")/../..
trap 'echo "kubernetes.sh:$LINENO: failed: $BASH_COMMAND" >&2; tail "$scratch"/*.log >&2' ERR
scratch=$(mktemp -d)
servers=()
trap 'kill -KILL "${servers[@]}"; wait 2>/dev/null; rm -rf "$scratch"' EXIT

read -r store peers port < <(python3 -c '
import socket
print(*[one.getsockname()[1] for one in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]])')
etcd --data-dir "$scratch/store" --{listen,advertise}-client-urls="http://127.0.0.1:$store" \
  --{listen,initial-advertise}-peer-urls="http://127.0.0.1:$peers" --initial-cluster "default=http://127.0.0.1:$peers" \
  >"$scratch/etcd.log" 2>&1 &
servers+=($!)
openssl genrsa -out "$scratch/key" 2048 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" >"$scratch/tokens"
kube-apiserver --etcd-servers "http://127.0.0.1:$store" --{bind,advertise}-address=127.0.0.1 --secure-port "$port" \
  --cert-dir "$scratch" --token-auth-file "$scratch/tokens" --service-account-{,signing-}key-file="$scratch/key" \
  --service-account-issuer https://localhost --service-cluster-ip-range 10.0.0.0/24 --endpoint-reconciler-type none \
  --allow-privileged >"$scratch/server.log" 2>&1 &
servers+=($!)
kube() {
  KUBECONFIG=/dev/null kubectl --server "https://127.0.0.1:$port" --certificate-authority "$scratch/apiserver.crt" \
    --token "$token" --cache-dir "$scratch/cache" --warnings-as-errors "$@"
}
until kube get namespace default >/dev/null 2>&1; do
  kill -0 "${servers[@]}"
  ((SECONDS < 300))
  sleep 0.5
done
kube version

manifests=$source_folder/packaging/kubernetes
manifest=$manifests/daemonset.yaml
kube apply --validate=strict --filename "$manifest"
echo "Its pod is admitted in its namespace, and a misspelt field is not"
for namespace in pintrace default; do kube create serviceaccount default --namespace "$namespace"; done
kube get daemonset pintrace --namespace pintrace --output json |
  jq '.spec.template | {apiVersion: "v1", kind: "Pod", metadata: (.metadata + {name: "one"}), spec}' |
  kube create --namespace pintrace --filename -
[[ $(sed s/hostPID/hostPid/ "$manifest" | kube apply --validate=strict --filename - 2>&1 || true) == *'unknown field'* ]]

# Prints the names of the pods that a selector finds.
pods_of() {
  kube get pods --namespace pintrace --output name --selector \
    "$(jq --raw-output '.matchLabels | to_entries | map("\(.key)=\(.value)") | join(",")')"
}
# Prints a part of one of our resources.
part_of() { kube get "$1" pintrace --namespace pintrace --output json | jq --exit-status "${@:2}"; }
pod=$(kube get pod one --namespace pintrace --output json)

echo "The policy covers the pod, and admits only some pods of one namespace to its port"
[[ $(part_of networkpolicy .spec.podSelector | pods_of) == pod/one ]]
# shellcheck disable=SC2016 # jq expands it
part_of networkpolicy --argjson pod "$pod" '.spec | .policyTypes == ["Ingress", "Egress"] and .egress == null and
  [.ingress[].ports[].port] == [$pod.spec.containers[].ports[].containerPort] and
  all(.ingress[].from[]; .namespaceSelector.matchLabels and .podSelector.matchExpressions)'

echo "The monitor finds the pod and its port, and gives the job the name that the alerts expect"
if ((${#definitions[@]} == 0)); then
  definitions=("$scratch/definitions.json")
  jq --null-input '("PodMonitor", "PrometheusRule") | (ascii_downcase + "s") as $plural | {
    apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: {name: "\($plural).monitoring.coreos.com"},
    spec: {group: "monitoring.coreos.com", scope: "Namespaced", names: {kind: ., plural: $plural}, versions: [{name: "v1",
      served: true, storage: true, schema: {openAPIV3Schema: {type: "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}' \
    >"${definitions[0]}"
fi
kube create "${definitions[@]/#/--filename=}"
kube wait --for condition=Established customresourcedefinitions --all
kube apply --validate=strict --filename "$manifests/podmonitor.yaml"
[[ $(part_of podmonitor .spec.selector | pods_of) == pod/one ]]
# shellcheck disable=SC2016 # jq expands it
part_of podmonitor --argjson pod "$pod" '.spec | $pod.metadata.labels[.jobLabel] == "pintrace" and
  [.podMetricsEndpoints[].port] == [$pod.spec.containers[].ports[].name]'

echo "The rules have every alert"
"$manifests/make-prometheusrule.sh" | kube apply --validate=strict --filename -
[[ $(part_of prometheusrule '[.spec.groups[].rules[] | select(.alert and .annotations.summary)] | length') == \
  $(grep --count -- '- alert:' "$manifests/../prometheus/alerts.yml") ]]

echo "The manual's commands"
echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kube create --filename -
kube run app --image app
while read -ra command; do kube "${command[@]}"; done < <(
  sed -En 's/^ +kubectl (debug) -it/\1/p' "$source_folder/docs/production.md" | sed -E 's/NODE/node/; s/POD|CONTAINER/app/g; s/IMAGE/pintrace/')
kube get pods --output json | jq --exit-status '[.items[].spec |
  (select(.hostPID) | .containers[]), (.ephemeralContainers[]? | select(.targetContainerName == "app")) |
  select(.securityContext.privileged and .command[0] == "pintrace")] | length == 2'
