package io.mpxyd.test.isolation;

import static io.mpxyd.test.tools.Program.soon;

import io.mpxyd.channel.SocketPaths;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.test.service.Installation;
import io.mpxyd.test.service.ServiceTestBase;
import io.mpxyd.test.system.Holdings;
import io.mpxyd.test.system.SystemTestBase;
import io.mpxyd.test.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A daemon that may start no more threads. The limit does not bind root, so it is another user's.
 */
@Tag("slow")
class NoThreadsTest extends SystemTestBase {
  private static final String UID = "54323";

  @TempDir private Path folder;

  @Test
  void aNewClientIsRefusedInWordsAndIsServedOnceThereAreThreadsAgain() throws Exception {
    need(SocketPaths.ownUid() == 0, "root");
    ServiceTestBase.requireProgram("setpriv");
    ServiceTestBase.requireProgram("prlimit");
    Installation.openToAll(Installation.at(folder));
    Path own = Files.createDirectory(folder.resolve("run"));
    Files.setAttribute(own, "unix:uid", Integer.valueOf(UID));
    Path socket = own.resolve("socket");
    Path file = Files.writeString(folder.resolve("file"), "socket_path " + socket);
    Program daemon = closeLater(asItsUser(folder.resolve("bin/mpxyd"), "-P", "-O", file));
    daemon.awaitErr("ready for clients");
    Holdings before = Holdings.of(daemon.pid());
    AdapterOptions options = AdapterOptions.defaults().socket(socket);
    limitThreads(daemon, 1);

    for (int i = 0; i < 20; i++) {
      assertFails(
          ErrorCode.NO_RESOURCES, () -> Adapter.open(options), "no more threads", "TasksMax");
    }

    before.awaitNoMoreIn(daemon.pid());
    daemon.awaitErr("can start no more threads");
    limitThreads(daemon, 1000);
    Adapter served =
        soon().ignoreExceptions().until(() -> closeLater(Adapter.open(options)), any -> true);
    assertWorks(connect(served, PLAIN, served, PLAIN));
  }

  private static void limitThreads(Program daemon, int most) throws Exception {
    try (Program prlimit = asItsUser("prlimit", "--pid", daemon.pid(), "--nproc=" + most + ":")) {
      prlimit.exits(0);
    }
  }

  private static Program asItsUser(Object... command) throws IOException {
    Stream<Object> prefix =
        Stream.of("setpriv", "--reuid=" + UID, "--regid=" + UID, "--clear-groups");
    return Program.start(Stream.concat(prefix, Stream.of(command)).toArray());
  }
}
