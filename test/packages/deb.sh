#!/usr/bin/env bash
# The Debian package installs, runs, is upgraded without a restart, and goes again.
set -- --net
# shellcheck source=test/packages/common.sh
. "$(dirname "$0")/common.sh"

cp packaging/target/mpxyd_*_all.deb $scratch/mpxyd.deb
overlay_system
become_bare_host

# Images for containers often tell dpkg to leave out manuals.
install_package() { dpkg --path-include='/*' --install $scratch/mpxyd.deb; }
lock=/run/mpxyd/mpxyd-68.sock.pid
log=/var/log/mpxyd/mpxyd.log

expect "start it with" install_package
expect_status 3 /etc/init.d/mpxyd status
expect SHA-256 as_nobody mpxy demo
expect_help /usr/share
expect_verbs mpxy /usr/share/mpxyd/verbs
version=$(dpkg-deb --field $scratch/mpxyd.deb Version)
expect "## $version" zcat /usr/share/doc/mpxyd/changelog.gz
expect "mpxyd ($version)" zcat /usr/share/doc/mpxyd/changelog.Debian.gz
expect " passed, 0 failed" as_nobody mpxy-conformance MIX-10
[[ -s /usr/share/mpxyd/agent/mcm-disni.jar ]] || fail "the DiSNI agent is missing"

# The paths of upstream's stock file, which the daemon's user cannot write.
mpxy keygen /etc/mpxyd/cluster.key
cat >>/etc/mpxyd.conf <<EOF
log_file /var/log/mpxyd.log
lock_file /var/run/mpxyd.pid
fabric_listen 127.0.0.0/8
fabric_key_file /etc/mpxyd/cluster.key
metrics_listen 127.0.0.1:9868
EOF
expect_status 6 /etc/init.d/mpxyd start
expect_failure "chown mpxyd /etc/mpxyd/cluster.key" mpxy doctor
chown mpxyd /etc/mpxyd/cluster.key
expect started /etc/init.d/mpxyd start
pid=$(<$lock)
expect mpxyd:mpxyd:660 stat -c %U:%G:%a /run/mpxyd/mpxyd-68.sock
expect mpxyd:600 stat -c %U:%a /run/mpxyd-admin/mpxyd-68.sock
expect_failure "only root" as_nobody mpxy drain --admin-socket /run/mpxyd-admin/mpxyd-68.sock
expect drained mpxy drain
expect "takes new clients" mpxy drain --cancel
expect SUCCESS promtool check rules /usr/share/mpxyd/prometheus/alerts.yml
expect_status 4 as_nobody /etc/init.d/mpxyd status
expect_status 4 as_nobody /etc/init.d/mpxyd stop
expect "ok    fabric tcp" mpxy doctor
expect_failure "usermod -aG mpxyd" as_nobody mpxy doctor
expect '"all_users":true' setpriv --reuid=mpxyd --regid=mpxyd --clear-groups mpxy stat --json

expect "old version" install_package
expect "process $pid" /etc/init.d/mpxyd status
expect_status 0 /etc/init.d/mpxyd reload
eventually grep -q reloaded $log
expect started /etc/init.d/mpxyd restart

expect stopped dpkg --purge mpxyd
for file in /usr/bin/mpxyd /usr/share/mpxyd /etc/mpxyd.conf /run/mpxyd $log; do
  [[ ! -e $file ]] || fail "$file outlived the purge"
done
[[ -s /etc/mpxyd/cluster.key ]] || fail "the purge took the cluster key"
echo "$0: passed"
