package io.mpxyd.tools.doctor;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.daemon.config.ConfigSource;
import io.mpxyd.daemon.config.Configuration;
import io.mpxyd.daemon.config.ConfigurationException;
import io.mpxyd.protocol.stat.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;

/** The daemon's configuration and key, in its files and in the running daemon. */
final class FileChecks {
  private static final String SERVICE_USER = "mpxyd";
  private static final String NO_KEY = "none, and none is needed without fabric_listen";

  private final Findings findings;
  private Optional<Configuration> loaded = Optional.empty();

  FileChecks(Findings findings) {
    this.findings = findings;
  }

  /** A socket that was named may be that of any daemon, so the default file says nothing of it. */
  void check(Optional<Path> given, boolean socketNamed) {
    Path file = given.orElse(ConfigSource.DEFAULT_FILE);
    if (given.isEmpty() && (socketNamed || Files.notExists(file))) {
      findings.skip(
          "configuration",
          (socketNamed ? "a socket was named" : "there is no " + file)
              + ": name the daemon's file with -O, if it has one");
      return;
    }
    try {
      Configuration configuration = ConfigSource.of(Optional.of(file)).load();
      loaded = Optional.of(configuration);
      findings.ok("configuration", file.toString());
      configuration.warnings().forEach(warning -> findings.note("configuration", warning));
    } catch (ConfigurationException faults) {
      String.valueOf(faults.getMessage()).lines().forEach(this::report);
    }
  }

  Optional<Path> socket() {
    return loaded.map(configuration -> configuration.settings().host().socket());
  }

  void checkKey(Row.Daemon daemon) {
    long keys = daemon.clusterKeys();
    if (keys > 1) {
      findings.note(
          "key",
          "the daemon has %d keys: remove the old ones once every host signs with the new"
              .formatted(keys));
    } else {
      findings.ok("key", keys == 0 ? NO_KEY : "the daemon has a cluster key");
    }
  }

  /** For when no daemon runs, which a key that it cannot read would explain. */
  void checkKeyFile() {
    if (loaded.isEmpty()) {
      findings.skip("key", "needs the daemon or its configuration");
      return;
    }
    String named = loaded.get().effective().get("fabric_key_file");
    if (named == null) {
      findings.ok("key", NO_KEY);
    } else if (isClosedToService(Path.of(named.replaceAll("^\"|\"$", "")))) {
      findings.note(
          "key",
          "the service runs as %s, who cannot read %s: run 'chown %1$s %2$s'"
              .formatted(SERVICE_USER, named));
    } else {
      findings.ok("key", named + " is well formed");
    }
  }

  void checkTcp(Row.Daemon daemon) {
    if (!daemon.listen().isEmpty()) {
      findings.ok("fabric tcp", "listening on " + daemon.listen());
    } else if (loaded.isPresent() && !loaded.get().settings().fabric().listen().isEmpty()) {
      findings.fail(
          "fabric tcp",
          "the file sets fabric_listen, but the daemon was started without it: restart the daemon");
    } else {
      findings.note(
          "fabric tcp",
          "off, so only programs on this host can connect. For other hosts, set fabric_listen and fabric_key_file, and restart");
    }
  }

  private void report(String fault) {
    if (fault.contains("permission denied") && SocketPaths.ownUid() != 0) {
      findings.skip(
          "configuration",
          "this user cannot read all of it, as is right for a key: run as root to check it");
    } else {
      findings.fail("configuration", fault);
    }
  }

  private static boolean isClosedToService(Path key) {
    try {
      key.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(SERVICE_USER);
      PosixFileAttributes facts = Files.readAttributes(key, PosixFileAttributes.class);
      return !facts.owner().getName().equals(SERVICE_USER)
          && !(facts.group().getName().equals(SERVICE_USER)
              && facts.permissions().contains(PosixFilePermission.GROUP_READ));
    } catch (IOException noSuchUser) {
      return false;
    }
  }
}
