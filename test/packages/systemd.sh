#!/usr/bin/env bash
# A real systemd runs the package's unit, with its own sandbox and with stricter ones.
set -- --net --ipc --uts
# shellcheck source=test/packages/common.sh
. "$(dirname "$0")/common.sh"

overlay_system
dpkg --install packaging/target/mpxyd_*_all.deb
become_bare_host

# A user's manager, which unlike the system's changes nothing in the kernel. As root it can do all
# that the unit asks. It sees only the units named here, and only a control group of its own.
units=$scratch/units log=$scratch/log
mkdir -p $units/mpxyd.service.d /run/systemd/system $scratch/groups
cp /lib/systemd/system/mpxyd.service $units/
echo '[Unit]' | tee $units/{default,basic}.target >/dev/null
printf '[Service]\nStandardOutput=append:%s\nStandardError=inherit\n' $log >$units/mpxyd.service.d/log.conf
mount -t cgroup2 groups $scratch/groups
group=$(mktemp -d $scratch/groups/mpxyd-proof-XXXXXX)
export XDG_RUNTIME_DIR=/run XDG_CACHE_HOME=/var/cache SYSTEMD_UNIT_PATH=$units
(
  echo $BASHPID >"$group/cgroup.procs"
  exec unshare --cgroup --mount sh -c 'umount -R /sys/fs/cgroup; mount -t cgroup2 own /sys/fs/cgroup &&
    exec /lib/systemd/systemd --user --log-target=console'
) &
disown
remove_group() {
  echo 1 >"$group/cgroup.kill"
  eventually grep -q 'populated 0' "$group/cgroup.events"
  find "$group" -depth -type d -delete
}
trap 'tail $log; remove_group' EXIT
unit() { systemctl --user "$@" mpxyd; }
eventually systemctl --user --quiet is-active default.target 2>/dev/null
chmod 666 /run/systemd/notify # As the system's manager has it.

moves_a_file() {
  mpxy receive --port 7000 --out $scratch/copy &
  eventually mpxy send /etc/mpxyd.conf local/7000 2>/dev/null
  wait $!
  cmp /etc/mpxyd.conf $scratch/copy
}

mpxy keygen /etc/mpxyd/cluster.key
chown mpxyd /etc/mpxyd/cluster.key
cat >>/etc/mpxyd.conf <<EOF
lock_file /var/run/mpxyd.pid
fabric_listen 192.0.2.0/24
fabric_key_file /etc/mpxyd/cluster.key
EOF

# By default systemd gives up after five starts.
expect_status 1 unit start
restarted_often() { (($(unit show --value --property=NRestarts) > 5)); }
patience=120 eventually restarted_often
ip address add 192.0.2.1/24 dev lo
eventually unit --quiet is-active
moves_a_file
expect "is running" mpxyd --status
expect drained mpxy drain --admin-socket /run/mpxyd-admin/mpxyd-68.sock
expect "takes new clients" mpxy drain --cancel
unit reload
eventually grep -q reloaded $log

cat >$units/mpxyd.service.d/strict.conf <<EOF
[Service]
ProtectProc=invisible
ProcSubset=pid
PrivateDevices=yes
PrivateIPC=yes
NoExecPaths=/tmp /var/tmp /dev/shm
RestrictAddressFamilies=
RestrictAddressFamilies=AF_UNIX AF_INET
SystemCallFilter=~@privileged @resources
EOF
systemctl --user daemon-reload
unit restart
moves_a_file
unit stop
expect success unit show --property=Result
trap remove_group EXIT
echo "$0: passed"
