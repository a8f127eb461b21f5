package io.mpxyd.test.system;

import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Javas that are installed beside the one that runs the tests. */
final class Jvms {
  private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"(\\d+)");

  /** One of them. */
  record Jvm(int version, Path home) {
    /** Runs a class of the tests, behind a command. Later options override earlier ones. */
    Program run(List<String> prefix, List<String> options, Class<?> main, Object... arguments)
        throws IOException {
      List<Object> command = new ArrayList<>(prefix);
      command.addAll(List.of(home.resolve("bin/java"), "-XX:+UseSerialGC", "-XX:-UsePerfData"));
      command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Xmx256m"));
      command.addAll(List.of("-cp", System.getProperty("java.class.path")));
      command.addAll(options);
      command.add(main.getName());
      command.addAll(List.of(arguments));
      return Program.start(command.toArray());
    }

    @Override
    public String toString() {
      return "Java " + version;
    }
  }

  private Jvms() {}

  static Jvm own() {
    return new Jvm(Runtime.version().feature(), Path.of(System.getProperty("java.home")));
  }

  /** Oldest first. Those from 18 to 21 have arenas only as a preview, and are left out. */
  static List<Jvm> all() throws IOException {
    Map<Integer, Jvm> found = new TreeMap<>(Map.of(own().version(), own()));
    try (Stream<Path> homes = Files.list(own().home().getParent())) {
      for (Path home : homes.filter(each -> Files.isReadable(each.resolve("release"))).toList()) {
        Matcher version = VERSION.matcher(Files.readString(home.resolve("release")));
        if (version.find()) {
          int number = Integer.parseInt(version.group(1));
          found.putIfAbsent(number, new Jvm(number, home));
        }
      }
    }
    return found.values().stream()
        .filter(jvm -> jvm.version() == 17 || jvm.version() >= 22)
        .toList();
  }

  /** A command after which that folder is a new tmpfs, for the one program that follows. */
  static List<String> withTmpfs(Path folder, String options) {
    String script = "mount -t tmpfs -o \"$0\" small \"$1\" && shift && exec \"$@\"";
    return List.of("unshare", "--mount", "sh", "-c", script, options, folder.toString());
  }
}
