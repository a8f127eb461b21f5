# shellcheck shell=sh
# Sourced by the scripts whose code is among the tests. They set root and program first.
# shellcheck source=bin/launch.sh
. "${root:?}/bin/launch.sh"

# Usage: launch_from_tests MAIN_CLASS [ARGUMENT...]
launch_from_tests() {
  stamp=$root/test/target/scripts-built
  jar_list=$stamp
  if [ -z "${MPXYD_NO_BUILD:-}" ] && { is_stale || [ -n "$(find "$root/test/src" -newer "$stamp")" ]; }; then
    note "building in $root"
    (cd "$root" && mvn --batch-mode --quiet -Dquick --projects test --also-make test-compile) \
      </dev/null >&2 || fail "the build failed: see Maven's messages above"
    touch "$stamp"
  fi

  find_java
  export MPXYD_NO_BUILD=1
  use_checkout
  exec "$java" -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED -Dproject.root="$root" \
    -cp "$root/test/target/test-classes:$class_path:$(cat "$root/test/target/class-path")" "$@"
}
