#!/usr/bin/env bash
# The tarball, unpacked anywhere, works for a user without root, a name or a configuration file.
set -- --net
# shellcheck source=test/packages/common.sh
. "$(dirname "$0")/common.sh"

home="$scratch/with space"
mkdir "$home"
tar -xzf packaging/target/mpxyd-*.tar.gz -C "$home" --strip-components=1
become_bare_host

expect SHA-256 as_nobody "$home/bin/mpxy" demo
expect_help "$home/share"
expect_verbs "$home/bin/mpxy" "$home/verbs"
expect " passed, 0 failed" as_nobody "$home/bin/mpxy-conformance" MIX-10 LINK-6
[[ -s $home/agent/mcm-disni.jar ]] || fail "the DiSNI agent is missing"

expect /tmp/mpxyd-54321/mpxyd-68.sock as_nobody "$home/init/mpxyd" start
expect "is running" as_nobody "$home/bin/mpxyd" --status
eventually grep -q ready /tmp/mpxyd-54321/mpxyd-68.sock.log
expect_status 0 as_nobody "$home/bin/mpxyd" -k
expect_status 3 as_nobody "$home/init/mpxyd" status
echo "$0: passed"
