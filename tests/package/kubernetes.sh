#!/usr/bin/env bash
# kubernetes.sh FOLDER: a real API server, from the programs in FOLDER, takes the manifest and what the manual's
# kubectl debug commands create. It listens on loopback, and has no kubelet to run them.
set -euo pipefail
PATH=$1:$PATH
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

manifest=$source_folder/packaging/kubernetes/daemonset.yaml
kube apply --validate=strict --filename "$manifest"
echo "Its pod is admitted in its namespace, and a misspelt field is not"
for namespace in pintrace default; do kube create serviceaccount default --namespace "$namespace"; done
kube get daemonset pintrace --namespace pintrace --output json |
  jq '.spec.template | {apiVersion: "v1", kind: "Pod", metadata: {name: "one"}, spec}' |
  kube create --namespace pintrace --filename -
[[ $(sed s/hostPID/hostPid/ "$manifest" | kube apply --validate=strict --filename - 2>&1 || true) == *'unknown field'* ]]

echo "The manual's commands"
echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kube create --filename -
kube run app --image app
while read -ra command; do kube "${command[@]}"; done < <(
  sed -En 's/^ +kubectl (debug) -it/\1/p' "$source_folder/docs/production.md" | sed -E 's/NODE/node/; s/POD|CONTAINER/app/g; s/IMAGE/pintrace/')
kube get pods --output json | jq --exit-status '[.items[].spec |
  (select(.hostPID) | .containers[]), (.ephemeralContainers[]? | select(.targetContainerName == "app")) |
  select(.securityContext.privileged and .command[0] == "pintrace")] | length == 2'
