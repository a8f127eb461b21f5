# shellcheck shell=sh
# Sourced by the commands: finds Java and the jars, building them if this is a checkout.
#
#   JAVA_HOME        the Java to run; otherwise the one on PATH
#   MPXYD_JAVA_OPTS  further JVM options, separated by spaces
#   MPXYD_NO_BUILD   if not empty, run what is built even if the sources are newer

note() {
  printf '%s: %s\n' "$program" "$1" >&2
}

fail() {
  note "$1"
  exit 1
}

find_java() {
  if [ -n "${JAVA_HOME:-}" ]; then
    java=$JAVA_HOME/bin/java
    [ -x "$java" ] || fail "there is no $java: set JAVA_HOME to Java 17 or later, or unset it"
  else
    java=$(command -v java) || fail "there is no java on PATH: install Java 17 or later, or set JAVA_HOME"
  fi
}

# The build writes the list of jars last. Folders count too, as a deleted source changes only them.
is_stale() {
  [ -f "$jar_list" ] || return 0
  [ -n "$(
    cd "$root" && find docs -path 'docs/protocol*' -newer "$jar_list" &&
      for module in protocol channel mcm-provider mpxyd conformance tools; do
        find pom.xml "$module/pom.xml" "$module/src/main" -newer "$jar_list"
      done
  )" ]
}

# Runs in a subshell, which holds the lock. Whoever waited for it finds the work done.
build() (
  exec 9<"$root/bin"
  flock 9
  is_stale || exit 0
  command -v mvn >/dev/null || fail "this checkout must be built, but there is no mvn on PATH: install Maven"
  note "building in $root (the first time takes a minute or more)"
  cd "$root" || exit
  MAVEN_OPTS="${MAVEN_OPTS:-} -Djansi.noreset=true" \
    mvn --batch-mode --quiet -Dquick -DskipTests --projects tools --also-make \
    process-classes </dev/null >&2 9<&- || fail "the build failed: see Maven's messages above"
)

use_checkout() {
  jar_list=$root/tools/target/class-path
  if [ -z "${MPXYD_NO_BUILD:-}" ] && is_stale; then
    if [ -w "$root/tools" ]; then
      build
    elif [ -f "$jar_list" ]; then
      note "the sources are newer than the build, which this user may not renew; running it as it is"
    fi
  fi
  [ -f "$jar_list" ] || fail "nothing is built: run 'mvn -DskipTests package' in $root as its owner"
  class_path=$root/tools/target/mpxy-tools.jar
  jars=$(tr : ' ' <"$jar_list")
  for jar in $jars; do
    class_path=$class_path:$root/tools/target/$jar
  done
}

# Whether these arguments of mpxyd make this very process the daemon.
stays_in_foreground() {
  foreground=1
  for argument; do
    case ${argument%%O*} in
      --check | --kill | --reload | --status | --help | --version) return 1 ;;
      --foreground | --debug) foreground=0 ;;
      --*) ;;
      -*[khV]*) return 1 ;;
      -*[Pd]*) foreground=0 ;;
    esac
  done
  return $foreground
}

# Some options claim a port, a file or much memory, so that only one process can have them: the
# daemon. A command that detaches hands them on to it.
withhold_daemons_options() {
  shared='' withheld=''
  for option in $options; do
    case $program:$option in
      *:-Dcom.sun.management.* | *:-agentlib:jdwp* | *:-Xrunjdwp* | *:-javaagent:* | \
        mpxyd:-agent* | mpxyd:-Xlog* | mpxyd:-verbose* | mpxyd:-XX:StartFlightRecording* | \
        mpxyd:-Xms* | mpxyd:-XX:+AlwaysPreTouch) withheld="$withheld $option" ;;
      *) shared="$shared $option" ;;
    esac
  done
  options=$shared
}

# Usage: launch BIN_FOLDER PROGRAM MAIN_CLASS [ARGUMENT...]
launch() {
  root=$(dirname -- "$1")
  program=$2
  main_class=$3
  shift 3
  set -f

  find_java
  case $root in
    *:*) fail "Java cannot run from a path with a colon in it: move or rename $root" ;;
  esac
  if [ -d "$root/lib" ]; then
    class_path=$root/lib/'*'
  elif [ -f "$root/pom.xml" ]; then
    use_checkout
  else
    fail "there is no lib folder in $root: install again, and keep bin and lib together"
  fi

  # In the C locale Java cannot open a file whose name is not ASCII.
  if [ "$(locale charmap 2>/dev/null)" = ANSI_X3.4-1968 ]; then
    export LC_ALL=C.UTF-8
  fi

  # The JVM refuses to start with two collectors.
  case "${MPXYD_JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" in
    *-XX:+UseG1GC* | *-XX:+UseParallelGC* | *-XX:+UseZGC* | *-XX:+UseShenandoahGC*) collector= ;;
    *) collector=-XX:+UseSerialGC ;;
  esac

  # The JVM and malloc reserve gigabytes that they never use, and regions need the room.
  # shellcheck disable=SC3045 # Every Linux shell's ulimit has this flag.
  if [ "$(ulimit -v)" != unlimited ]; then
    thrift='-XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=64m'
    export MALLOC_ARENA_MAX="${MALLOC_ARENA_MAX:-2}"
  else
    thrift=
  fi

  # These are over before the optimising compiler could repay its time.
  case $program:${1:-} in
    mpxy:stat | mpxy:top | mpxy:ping | mpxy:keygen | mpxy:evict | mpxy:drain)
      thrift="$thrift -XX:TieredStopAtLevel=1"
      ;;
  esac

  # Polling makes every method of the daemon look hot at once, and optimising them all takes the
  # first second's cores. So they wait four times as long, but for the cipher, which needs it most.
  if [ "$program" = mpxyd ]; then
    thrift="$thrift -XX:Tier4InvocationThreshold=20000 -XX:Tier4MinInvocationThreshold=2400
      -XX:Tier4CompileThreshold=60000 -XX:Tier4BackEdgeThreshold=160000 -XX:CompileCommand=quiet
      -XX:CompileCommand=CompileThresholdScaling,com.sun.crypto.provider.*::*,0.25"
  fi

  options=${MPXYD_JAVA_OPTS:-} withheld=''
  if [ "$program" != mpxyd ] || ! stays_in_foreground "$@"; then
    withhold_daemons_options
  fi

  # shellcheck disable=SC2086 # The options are meant to be split into words.
  exec "$java" $collector $thrift -Xms16m -XX:-UsePerfData --enable-native-access=ALL-UNNAMED \
    $options ${withheld:+"-Dmpxyd.options=$withheld"} -Dmpxyd.home="$root" -cp "$class_path" \
    "$main_class" "$@"
}
