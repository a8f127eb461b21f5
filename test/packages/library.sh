#!/usr/bin/env bash
# After 'mvn install', a separate Maven project builds and runs the README's program:
# on the class path, as a module, and shaded as the manual shows.
set --
# shellcheck source=test/packages/common.sh
. "$(dirname "$0")/common.sh"

# A repository that shares all of the user's but our own group, which must come from this install.
repository=$scratch/repository
mkdir -p $repository/io
for entry in "$HOME"/.m2/repository/{,io/}*; do
  name=${entry#"$HOME"/.m2/repository/}
  [[ $name == io || $name == io/mpxyd || ! -e $entry ]] || ln -s "$entry" "$repository/$name"
done
maven() { mvn --batch-mode --quiet -Dstyle.color=never -Dmaven.repo.local=$repository "$@"; }

maven -DskipTests --projects mcm-provider --also-make install
version=$(basename "$repository"/io/mpxyd/mcm-provider/*/)
jar=$repository/io/mpxyd/mcm-provider/$version/mcm-provider-$version
expect io/mpxyd/provider/Adapter.java "$jdk/bin/jar" --list --file "$jar-sources.jar"
expect io/mpxyd/provider/Adapter.html "$jdk/bin/jar" --list --file "$jar-javadoc.jar"
expect io.mpxyd.provider@ "$jdk/bin/jar" --describe-module --file "$jar.jar"

project=$scratch/project
mkdir -p $project/src/main/java
cp test/packages/consumer/pom.xml $project
for example in Hello EchoServer; do
  sed 's/^package .*/package org.example;/' examples/src/main/java/io/mpxyd/examples/$example.java \
    >$project/src/main/java/$example.java
done
tar -xzf packaging/target/mpxyd-*.tar.gz -C $scratch
cd $project
maven -Dmpxyd.version="$version" compile

printf 'socket_path mpxyd.sock\nlog_file mpxyd.log\n' >mpxyd.conf
"$scratch/mpxyd-$version/bin/mpxyd" -O mpxyd.conf
export MPXYD_SOCKET=$project/mpxyd.sock
jars=$(<target/class-path)
"$jdk/bin/java" -cp "target/classes:$jars" org.example.EchoServer 7000 >server.out &
eventually grep -qs listening server.out
hello=(org.example.Hello local/7000)
expect "Hello, world" "$jdk/bin/java" -cp "target/classes:$jars" "${hello[@]}"
expect "Hello, world" "$jdk/bin/java" -cp target/classes -p "$jars" \
  --add-modules ALL-MODULE-PATH "${hello[@]}"

echo 'module org.example { requires io.mpxyd.provider; }' >module-info.java
"$jdk/bin/javac" -p "$jars" -d module module-info.java src/main/java/*.java
expect "Hello, world" "$jdk/bin/java" -p "module:$jars" -m "org.example/${hello[0]}" "${hello[1]}"
# Gradle leaves the jars that have no module name on the class path.
unnamed='/jffi-[0-9.]+\.jar$'
expect "Hello, world" "$jdk/bin/java" -cp "$(tr : '\n' <<<"$jars" | grep -E "$unnamed" | paste -sd:)" \
  -p "module:$(tr : '\n' <<<"$jars" | grep -Ev "$unnamed" | paste -sd:)" \
  -m "org.example/${hello[0]}" "${hello[1]}"

# Usage: shade SED_SCRIPT   Builds with the manual's recipe, as changed by the script.
shade() {
  sed -n '/^<plugin>$/,/^<\/plugin>$/p' "$checkout/docs/programming.md" | sed "$1" >recipe
  sed '/<plugins>/r recipe' "$checkout/test/packages/consumer/pom.xml" >pom.xml
  rm -f target/*.jar
  maven -Dmpxyd.version="$version" package
}
shaded=("$jdk/bin/java" -cp target/consumer-1.jar "${hello[@]}")
shade ''
expect org/example/shaded/mpxyd/provider/Adapter.class "$jdk/bin/jar" --list --file target/consumer-1.jar
expect "Hello, world" "${shaded[@]}"
shade 's|</relocations>|<relocation><pattern>com.kenai</pattern><shadedPattern>moved</shadedPattern></relocation>&|'
expect_failure "exclude that package from relocation" "${shaded[@]}"
echo "$0: passed"
