# shellcheck shell=sh disable=SC2154
# 'mpxy run', which is a script because a JVM would take ten times as long and could not become the
# command. The command inherits any variable that came from the environment, hence the prefix.

# Usage: refuse STATUS MESSAGE
refuse() {
  printf 'mpxy run: %s\n' "$2" | tr -d '\000-\011\013-\037\177' >&2
  [ "$1" != 2 ] || echo "Try 'mpxy run --help'." >&2
  exit "$1"
}

find_libraries() {
  mpxy_root=${mpxy_bin%/*}
  if [ -f "$mpxy_root/mcm-verbs/libraries" ]; then
    mpxy_libraries=$mpxy_root/mcm-verbs/target/verbs/$(uname -m)
    if [ -z "${MPXYD_NO_BUILD:-}" ] && [ -w "$mpxy_root/mcm-verbs" ]; then
      "$mpxy_root/mcm-verbs/libraries" --if-changed </dev/null >&2 ||
        refuse 1 "the build failed: see the messages above"
    fi
    mpxy_remedy="run mcm-verbs/libraries in $mpxy_root as its owner"
  else
    mpxy_libraries=$mpxy_root/verbs/$(uname -m)
    mpxy_remedy="build the package again"
  fi
  [ -f "$mpxy_libraries/libibverbs.so.1" ] ||
    refuse 1 "there are no verbs libraries in $mpxy_libraries: install gcc, libc6-dev, libibverbs-dev and librdmacm-dev (or gcc and rdma-core-devel), and $mpxy_remedy"
}

set_up_loader() {
  # Only a whole path beats a program's RPATH, but LD_PRELOAD has no way to hold a space.
  case $mpxy_libraries in
    *[:\;]*) refuse 1 "the loader cannot use a path with a colon or a semicolon: move or rename $mpxy_root" ;;
    *' '*) mpxy_prefix= ;;
    *) mpxy_prefix=$mpxy_libraries/ ;;
  esac
  mpxy_preload=${mpxy_prefix}libibverbs.so.1:${mpxy_prefix}librdmacm.so.1:${mpxy_prefix}libibverbs.so
  # A sanitizer's library must stay the first.
  case ${LD_PRELOAD:-} in
    *"$mpxy_preload"*) ;;
    *) LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}$mpxy_preload ;;
  esac
  case ${LD_LIBRARY_PATH:-}: in
    "$mpxy_libraries":*) ;;
    *) LD_LIBRARY_PATH=$mpxy_libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ;;
  esac
}

# Usage: suggest NAME=VALUE   A value of the user's stays, even an empty one.
suggest() {
  eval "export ${1%%=*}=\"\${${1%%=*}-\${1#*=}}\""
  mpxy_names="$mpxy_names ${1%%=*}"
}

choose_transports() {
  mpxy_names=
  while read -r mpxy_line; do suggest "$mpxy_line"; done <"$mpxy_libraries/variables"
  # What Open MPI 4 hands to remote ranks. Its variable for such a list would forbid mpirun's -x.
  suggest "OMPI_MCA_mca_base_envar_file_prefix=$mpxy_libraries/open-mpi-4.conf"
}

# Usage: carry NAME=VALUE   It goes by way of a variable, as any user can read arguments.
carry() {
  mpxy_count=$((mpxy_count + 1))
  export "mpxy_carried_$mpxy_count=$1"
  mpxy_carried="-u mpxy_carried_$mpxy_count $mpxy_carried \${mpxy_carried_$mpxy_count}"
}

# Dash drops variables whose names are not identifiers, such as bash's exported functions. The
# kernel still has them, and env can put them back.
become() {
  mpxy_count=0 mpxy_carried=--
  [ -n "${BASH_VERSION:-}" ] || eval "$(
    LC_ALL=C sed -zn "/^[A-Za-z_][A-Za-z0-9_]*=/d; s/'/'\\\\''/g; s/^[^=].*=.*/carry '&';/p" \
      "/proc/$$/environ" 2>/dev/null | tr -d '\000'
  )"
  export LD_LIBRARY_PATH LD_PRELOAD
  if [ "$mpxy_count" = 0 ] || ! env -S true 2>/dev/null; then exec "$@"; fi # -S is from coreutils 8.30.
  case $1 in
    *=*) set -- nice -n 0 -- "$@" ;; # env would take it for one more variable.
  esac
  exec env -S "$mpxy_carried" "$@"
}

# Prints its socket. The daemon is no child of the command, which might wait for all of those, and
# learns of the command's end from its standard input.
start_private_daemon() (
  root=$mpxy_root program='mpxy run'
  [ -d "$root/lib" ] || use_checkout
  MPXYD_NO_BUILD=1 launch "$mpxy_bin" "$program" io.mpxyd.tools.process.PrivateDaemon <"/proc/$$/stat" &
)

# Prints the first socket of those that a client would try.
default_socket() (
  id=$(printf %d "${DAPL_MCM_PORT_ID:-68}" 2>/dev/null) || :
  for folder in /run/mpxyd ${XDG_RUNTIME_DIR:+"$XDG_RUNTIME_DIR/mpxyd"} "/tmp/mpxyd-$(id -u)"; do
    # shellcheck disable=SC3067 # Every Linux shell's test has -O.
    if [ "$folder" = /run/mpxyd ] || { [ -O "$folder" ] && [ ! -L "$folder" ]; }; then
      [ ! -S "$folder/mpxyd-$id.sock" ] || exec printf %s "$folder/mpxyd-$id.sock"
    fi
  done
)

print_variables() {
  MPXYD_SOCKET=${mpxy_socket:-$(default_socket)}
  for mpxy_name in LD_LIBRARY_PATH LD_PRELOAD MPXYD_SOCKET $mpxy_names; do
    eval "printf '%s\\n' \"$mpxy_name=\$$mpxy_name\""
  done
}

require_daemon() {
  mpxy_remedy="start one with 'mpxyd', name its socket with --socket, or use --private. 'mpxy doctor' tells more"
  if [ -z "$mpxy_socket" ]; then
    [ -n "$(default_socket)" ] || refuse 1 "no daemon was found at the default paths: $mpxy_remedy"
  elif [ ! -S "$mpxy_socket" ]; then
    refuse 1 "no daemon was found at $mpxy_socket: $mpxy_remedy"
  elif [ ! -w "$mpxy_socket" ]; then
    refuse 1 "this user may not use the daemon's socket $mpxy_socket: 'mpxy doctor' tells how to allow it"
  fi
}

# Never returns.
run() {
  mpxy_socket='' mpxy_private='' mpxy_print=''
  while [ $# -gt 0 ]; do
    case $1 in
      --socket | --socket=*)
        if [ "$1" = --socket ]; then shift && mpxy_socket=${1:-}; else mpxy_socket=${1#*=}; fi
        [ -n "$mpxy_socket" ] || refuse 2 "--socket needs a PATH"
        ;;
      --private) mpxy_private=1 ;;
      --env) mpxy_print=1 ;;
      -h | --help | -V | --version) launch "$mpxy_bin" mpxy io.mpxyd.tools.Mpxy run "$1" ;;
      --) shift && break ;;
      -*) refuse 2 "Unknown option: '$1'" ;;
      *) break ;;
    esac
    shift
  done
  [ -z "$mpxy_private" ] || [ -z "$mpxy_socket$mpxy_print" ] ||
    refuse 2 "a private daemon has a socket of its own, and ends with its command: leave out --socket and --env"
  if [ -n "$mpxy_print" ]; then
    [ $# -eq 0 ] || refuse 2 "give --env or a COMMAND, not both"
  else
    [ $# -gt 0 ] || refuse 2 "give a COMMAND, as in: mpxy run --private ibv_devinfo"
    command -v -- "$1" >/dev/null || refuse 127 "$1: command not found"
  fi

  find_libraries
  if [ -n "$mpxy_private" ]; then
    mpxy_socket=$(start_private_daemon) || :
    [ -S "$mpxy_socket" ] || refuse 1 "the private daemon did not start: see the messages above"
  fi
  mpxy_socket=${mpxy_socket:-${MPXYD_SOCKET:-}}
  case $mpxy_socket in
    '' | /*) ;;
    *) mpxy_socket=$PWD/$mpxy_socket ;; # The command may change its folder.
  esac
  # Where the printed variables are used, this host's own paths may not exist.
  [ -z "$mpxy_print" ] || unset LD_LIBRARY_PATH LD_PRELOAD
  set_up_loader
  choose_transports
  if [ -n "$mpxy_print" ]; then
    print_variables
    exit
  fi
  require_daemon
  export MPXYD_SOCKET="$mpxy_socket" # Empty is as good as unset, of which Open MPI would warn.
  become "$@"
}
