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
cp test/packages/consumer/Hello.java $project/src/main/java
tar -xzf packaging/target/mpxyd-*.tar.gz -C $scratch
cd $project
maven -Dmpxyd.version="$version" compile

printf 'socket_path mpxyd.sock\nlog_file mpxyd.log\n' >mpxyd.conf
"$scratch/mpxyd-$version/bin/mpxyd" -O mpxyd.conf
export MPXYD_SOCKET=$project/mpxyd.sock
expect ello "$jdk/bin/java" -cp "target/classes:$(<target/class-path)" io.mpxyd.examples.Hello
expect ello "$jdk/bin/java" -p "$(<target/class-path)" --add-modules ALL-MODULE-PATH \
  -cp target/classes io.mpxyd.examples.Hello
echo "$0: passed"
