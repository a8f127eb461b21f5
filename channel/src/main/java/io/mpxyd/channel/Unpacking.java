package io.mpxyd.channel;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Repeats how jffi unpacks its native library, to see why that failed. It makes no native call. */
final class Unpacking {
  private static final String ELSEWHERE = "name another folder with -Djffi.extract.dir=FOLDER";

  private record Fault(String cause, String remedy) {}

  private Unpacking() {}

  /** Empty if one of the folders that jffi tries would do. */
  static Optional<String> problem(URL library) {
    String named = System.getProperty("jffi.extract.dir");
    List<String> folders =
        named != null
            ? List.of(named)
            : Stream.of("java.io.tmpdir", "user.dir").map(System::getProperty).distinct().toList();
    List<Fault> faults = new ArrayList<>();
    for (String folder : folders) {
      Optional<Fault> fault = attempt(library, new File(folder));
      if (fault.isEmpty()) {
        return Optional.empty();
      }
      faults.add(fault.get());
    }
    return Optional.of(
        "they must be unpacked into a folder, but %s: %s"
            .formatted(
                String.join(", and ", faults.stream().map(Fault::cause).distinct().toList()),
                faults.get(0).remedy()));
  }

  private static Optional<Fault> attempt(URL library, File folder) {
    if (!folder.isDirectory()) {
      return Optional.of(new Fault(folder + " is not a folder", "create it, or " + ELSEWHERE));
    }
    File copy = null;
    try {
      copy = File.createTempFile("mpxyd", ".so", folder);
      try (InputStream source = library.openStream();
          OutputStream target = new FileOutputStream(copy)) {
        source.transferTo(target);
      }
      return copy.setExecutable(true) && !copy.canExecute()
          ? Optional.of(
              new Fault(folder + " is mounted noexec", "mount it with exec, or " + ELSEWHERE))
          : Optional.empty();
    } catch (IOException failure) {
      return Optional.of(explain(folder, String.valueOf(failure.getMessage())));
    } finally {
      if (copy != null) {
        var unused = copy.delete();
      }
    }
  }

  /** The JDK gives an errno only in words. */
  private static Fault explain(File folder, String error) {
    if (error.contains("File too large")) {
      return new Fault(
          "they are larger than the file size limit", "raise " + ResourceLimit.FILE_SIZE.setting);
    }
    if (error.contains("Too many open files")) {
      return new Fault(
          "no more files can be opened",
          "close some, or raise " + ResourceLimit.OPEN_FILES.setting);
    }
    return error.contains("No space left") || error.contains("quota exceeded")
        ? new Fault("the disk of " + folder + " is full", "free some space, or " + ELSEWHERE)
        : new Fault("%s cannot be written (%s)".formatted(folder, error), ELSEWHERE);
  }
}
