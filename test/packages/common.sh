# shellcheck shell=bash
# Sourced by the proofs of what 'mvn verify' has built. They need root.
set -euo pipefail

# Each proof runs in namespaces of its own, so no process, mount or file outlives it.
if [[ $$ != 1 ]]; then
  exec unshare --mount --pid --fork --kill-child --mount-proc "$@" "$0"
fi

checkout=$(cd "$(dirname "$0")/../.." && pwd)
cd "$checkout"
jdk=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")}
scratch=/run/proof
mount -t tmpfs -o mode=755 run /run
mkdir $scratch
unset XDG_RUNTIME_DIR MPXYD_SOCKET DAPL_MCM_PORT_ID

fail() {
  echo "$0: FAILED: $*" >&2
  exit 1
}

# Usage: expect TEXT COMMAND...   The command succeeds, and prints the text.
expect() {
  local text=$1 output
  shift
  output=$("$@" 2>&1) || fail "'$*' exited with $?: $output"
  [[ $output == *"$text"* ]] || fail "'$*' did not print '$text': $output"
}

# Usage: expect_status STATUS COMMAND...
expect_status() {
  local wanted=$1 status=0
  shift
  "$@" || status=$?
  ((status == wanted)) || fail "'$*' exited with $status, not $wanted"
}

# Usage: expect_failure TEXT COMMAND...   The command exits with 1, and prints the text.
expect_failure() {
  local text=$1 output status=0
  shift
  output=$("$@" 2>&1) || status=$?
  [[ $status == 1 && $output == *"$text"* ]] || fail "'$*' exited with $status, and printed: $output"
}

# Usage: [patience=SECONDS] eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + ${patience:-30}))
  until "$@"; do
    ((SECONDS < deadline)) || fail "'$*' was still false after ${patience:-30} s"
    sleep 0.05
  done
}

as_nobody() {
  setpriv --reuid=54321 --regid=54321 --clear-groups "$@"
}

# From here on, what is installed goes when the proof ends.
overlay_system() {
  for folder in /etc /usr /var /lib; do
    [[ ! -L $folder ]] || continue
    mkdir -p $scratch/{upper,work}$folder
    mount -t overlay -o lowerdir=$folder,upperdir=$scratch/upper$folder,workdir=$scratch/work$folder \
      overlay $folder
  done
}

# Leaves a Java without a compiler, an empty /tmp, loopback, and neither checkout nor Maven's cache.
become_bare_host() {
  "$jdk/bin/jlink" --add-modules java.se,jdk.crypto.ec,jdk.httpserver,jdk.unsupported --output $scratch/jre
  export JAVA_HOME=$scratch/jre
  cd /
  for folder in "$checkout" "$HOME/.m2" /tmp; do
    [[ ! -d $folder ]] || mount -t tmpfs hidden "$folder"
  done
  ip link set lo up
}

# Usage: expect_help SHARE_FOLDER
expect_help() {
  expect --foreground man --local-file "$1/man/man1/mpxyd.1.gz"
  expect --out man --local-file "$1/man/man1/mpxy-demo.1.gz"
  expect --private man --local-file "$1/man/man1/mpxy-run.1.gz"
  expect --check completions "$1" mpxyd --ch
  expect keygen completions "$1" mpxy key
}

# Usage: expect_verbs MPXY VERBS_FOLDER
expect_verbs() {
  expect "iters in" as_nobody "$1" run --private \
    sh -c 'ibv_rc_pingpong -c & until ibv_rc_pingpong -c 127.0.0.1; do kill -0 $! || exit; sleep 0.1; done'
  expect mpxy0 as_nobody "$1" run --private "$2/$(uname -m)/probe"
  if [[ -n ${MPXYD_SYSROOTS:-} ]]; then
    expect X86-64 readelf --file-header "$2"/x86_64/librdmacm.so.1
    expect AArch64 readelf --file-header "$2"/aarch64/librdmacm.so.1
  fi
  [[ $(ibv_devices 2>&1) != *mpxy0* ]] || fail "a program finds mpxy0 without 'mpxy run'"
}

# Usage: completions SHARE_FOLDER PROGRAM PREFIX
completions() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  bash -c '. "$0/bash-completion/completions/$1"
    COMP_WORDS=("$1" "$2") COMP_CWORD=1 COMP_LINE="$1 $2"
    "_complete_$1"
    echo "${COMPREPLY[*]}"' "$@"
}
