#!/usr/bin/env bash
# After 'mvn install', a separate Maven project builds and runs the README's program.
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
cp examples/src/main/java/io/mpxyd/examples/{Hello,EchoServer}.java $project/src/main/java
tar -xzf packaging/target/mpxyd-*.tar.gz -C $scratch
cd $project
maven -Dmpxyd.version="$version" compile

printf 'socket_path mpxyd.sock\nlog_file mpxyd.log\n' >mpxyd.conf
"$scratch/mpxyd-$version/bin/mpxyd" -O mpxyd.conf
export MPXYD_SOCKET=$project/mpxyd.sock
jars=$(<target/class-path)
"$jdk/bin/java" -cp "target/classes:$jars" io.mpxyd.examples.EchoServer 7000 >server.out &
eventually grep -qs listening server.out
hello=(io.mpxyd.examples.Hello local/7000)
expect "Hello, world" "$jdk/bin/java" -cp "target/classes:$jars" "${hello[@]}"
expect "Hello, world" "$jdk/bin/java" -cp target/classes -p "$jars" \
  --add-modules ALL-MODULE-PATH "${hello[@]}"
echo "$0: passed"
