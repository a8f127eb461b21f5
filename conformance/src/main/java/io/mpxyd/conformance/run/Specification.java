package io.mpxyd.conformance.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The files of docs/protocol, which the build copies into the jar. */
public final class Specification {
  /** A paragraph or list item that begins with its number in bold. */
  private static final Pattern REQUIREMENT =
      Pattern.compile(
          "^ *(?:[-*] |\\d+\\. )?\\*\\*([A-Z]+-\\d+)\\*\\*(.*?)"
              + "(?=\\n\\n|\\n *(?:[-*] |\\d+\\. )?\\*\\*[A-Z]+-\\d|\\z)",
          Pattern.MULTILINE | Pattern.DOTALL);

  /** A row of the table of pages. */
  private static final Pattern PAGE =
      Pattern.compile("^\\| \\[[^]]+]\\(([\\w-]+\\.md)\\)", Pattern.MULTILINE);

  private static final List<Requirement> REQUIREMENTS =
      file("README.md").stream()
          .flatMap(contents -> PAGE.matcher(contents).results())
          .flatMap(page -> file(page.group(1)).stream())
          .flatMap(text -> parse(text).stream())
          .toList();

  public record Requirement(String id, String text) {}

  private Specification() {}

  public static List<Requirement> requirements() {
    return REQUIREMENTS;
  }

  public static Optional<Requirement> find(String id) {
    return REQUIREMENTS.stream().filter(each -> each.id().equals(id)).findAny();
  }

  public static List<Requirement> parse(String page) {
    return REQUIREMENT
        .matcher(page)
        .results()
        .map(
            found ->
                new Requirement(found.group(1), found.group(2).strip().replaceAll("\\s+", " ")))
        .toList();
  }

  /** The text of a file, by its path under docs/protocol. */
  public static Optional<String> file(String path) {
    try (InputStream in =
        Specification.class.getResourceAsStream("/io/mpxyd/conformance/specification/" + path)) {
      return in == null ? Optional.empty() : Optional.of(new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
