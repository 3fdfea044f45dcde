#!/bin/sh
# Runs in new network, mount and UTS namespaces, and makes a container of them with a root that is in memory.
# Usage: container.sh HOST_PID ADDRESS HOSTNAME ROOT [SOURCE TARGET]... -- COMMAND...
# The source of an empty volume is "-".
set -eu
host=$1 address=$2 name=$3 root=$4
shift 4

hostname "$name"
link=veth${address##*.}
ip -batch - <<END
link add name eth0 type veth peer name $link netns $host
address add $address/24 dev eth0
link set dev lo up
link set dev eth0 up
route add default via ${address%.*}.1
END
nsenter --target "$host" --net ip link set dev "$link" master bridge0 up

mount -t tmpfs root "$root"
mkdir -p "$root/etc" "$root/tmp" "$root/var/lib/kafka/data"
echo 'hosts: files' >"$root/etc/nsswitch.conf"
while [ "$1" != -- ]; do
  if [ "$1" = - ]; then
    mount -t tmpfs -o X-mount.mkdir volume "$root$2"
  elif [ -d "$1" ]; then
    mount --rbind -o X-mount.mkdir "$1" "$root$2"
  else
    install -D "$1" "$root$2"
  fi
  shift 2
done
shift
exec setpriv --pdeathsig KILL chroot "$root" "$@"
