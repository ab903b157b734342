#!/bin/bash
# Usage: unshare -rnmu two-hosts.sh COMMAND...
# Runs COMMAND on the host `left`, which reaches the host `right` over a virtual cable and nothing else. Each has a
# name, a network namespace and a folder `disk` of its own; outside, these are `left-disk` and `right-disk`.
# mpirun takes this script for ssh.
set -eu

if [[ ${RIGHT_HOST:-} ]]; then
  shift
  exec nsenter --target "$RIGHT_HOST" --net --uts --mount --wd sh -c "$*"
fi

set_up() {
  hostname "$1"
  mkdir -p "$1-disk"
  mount --bind "$1-disk" disk
  ip link set lo up
}
export -f set_up

mkdir -p disk
coproc right { exec unshare -nmu bash -ec 'set_up right; echo ready; read -r'; }
read -r <&"${right[0]}"
set_up left
# shellcheck disable=SC2154 # coproc sets it
export RIGHT_HOST=$right_PID
ip link add cable type veth peer name cable netns "$RIGHT_HOST"
ip address add 192.0.2.1/24 dev cable
ip link set cable up
"$0" right 'ip address add 192.0.2.2/24 dev cable && ip link set cable up'

OMPI_MCA_plm_rsh_agent=$0 OMPI_MCA_btl=self,tcp "$@"
