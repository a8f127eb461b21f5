package io.mpxyd.test.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * A Java block in the manual follows a line {@code <!-- example: NAME -->}, and must then be
 * consecutive lines of that example. Indentation and blank lines are free.
 */
class QuotedExamplesTest {
  private static final Path SOURCES =
      Example.ROOT.resolve("examples/src/main/java/io/mpxyd/examples");
  private static final Pattern QUOTATION =
      Pattern.compile("<!-- example: (\\w+) -->\\s*```java\n(.+?)```", Pattern.DOTALL);
  private static final Pattern MARKER = Pattern.compile("<!--\\s*example");

  @Test
  void everyMarkedBlockMatchesItsExample() throws IOException {
    String manual = read("README.md") + read("docs/programming.md") + read("docs/streams.md");
    int blocks = 0;
    for (Matcher quotation = QUOTATION.matcher(manual); quotation.find(); blocks++) {
      assertThat(lines(Files.readString(SOURCES.resolve(quotation.group(1) + ".java"))))
          .as(quotation.group(1))
          .containsSequence(lines(quotation.group(2)));
    }
    assertThat(MARKER.matcher(manual).results())
        .as("well-formed markers")
        .isNotEmpty()
        .hasSize(blocks);
  }

  @Test
  void theGuideNamesEveryExampleAndTheClassPathThatTheyAreTestedOn() throws IOException {
    String guide = read("docs/programming.md");
    assertThat(guide).contains("export CLASSPATH='" + Example.CLASS_PATH + "'");
    assertThat(SOURCES.toFile().list((folder, name) -> !name.equals("package-info.java")))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(guide).contains(name.replace(".java", "")));
  }

  private static String read(String page) throws IOException {
    Path file = Example.ROOT.resolve(page);
    return Files.exists(file) ? Files.readString(file) : "";
  }

  private static List<String> lines(String text) {
    return text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
  }
}
