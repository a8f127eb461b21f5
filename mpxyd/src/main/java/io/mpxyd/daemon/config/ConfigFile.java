package io.mpxyd.daemon.config;

import io.mpxyd.protocol.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The syntax of the configuration file: lines of {@code key value}, or {@code key = value}. */
final class ConfigFile {
  private static final int MAX_LINE_LENGTH = 4096;
  private static final int MAX_QUOTED_LENGTH = 60;
  private static final Pattern LINE = Pattern.compile("(?s)([^ =#:;,]*) *=? *(.*)");
  private static final Pattern QUOTED = Pattern.compile("(?s)([\"'])(.*?)\\1 *(?:#.*)?");

  private final Path folder;
  private final Values values = new Values();

  private ConfigFile(Path file) {
    folder = Objects.requireNonNullElse(file.toAbsolutePath().getParent(), file);
  }

  /** Reads every line, whatever is wrong with earlier ones. Throws only if it cannot read. */
  static Values read(Path file) throws ConfigurationException {
    List<String> lines;
    try {
      lines = TextFile.lines(file);
    } catch (IOException fault) {
      throw new ConfigurationException(
          List.of(
              "cannot read the configuration file %s: %s"
                  .formatted(
                      Text.printable(file.toString()),
                      FileFaults.explain(fault, "Name it with -O", "Let this user read it"))));
    }
    ConfigFile reader = new ConfigFile(file);
    for (int index = 0; index < lines.size(); index++) {
      String line = lines.get(index);
      if (!line.isEmpty() && !line.startsWith("#")) {
        reader.readLine(line, file + ":" + (index + 1));
      }
    }
    return reader.values;
  }

  private void readLine(String line, String place) {
    Matcher parts = LINE.matcher(line);
    String name = parts.matches() ? parts.group(1).toLowerCase(Locale.ROOT) : "";
    Optional<Key<?>> key = Keys.named(name);
    if (line.length() > MAX_LINE_LENGTH) {
      values.fault(
          "%s: %s: the line is too long. Allowed: %s characters"
              .formatted(place, shortened(name), MAX_LINE_LENGTH));
    } else if (key.isPresent()) {
      assign(key.get(), parts.group(2), place);
    } else if (name.matches("\\p{XDigit}{32,}")) {
      values.fault(place + ": this looks like a cluster key. Name its file with fabric_key_file");
    } else if (name.isEmpty()) {
      values.fault(place + ": the line starts with no key. A comment starts with #");
    } else {
      values.fault(
          "%s: unknown key '%s'. The nearest is %s. Correct it, or put # before the line"
              .formatted(place, shortened(name), Keys.nearest(shortened(name))));
    }
  }

  private <T> void assign(Key<T> key, String rest, String place) {
    Optional<String> earlierPlace = values.place(key);
    values.locate(key, place);
    String shown = rest;
    try {
      String text = value(rest, key.type().freeText());
      shown = text;
      T value = key.type().parser().apply(text, folder);
      if (earlierPlace.isPresent() && !values.find(key).equals(Optional.of(value))) {
        if (value instanceof List) {
          // It could be meant to add to the list as well as to replace it.
          values.fault(
              key, "is also set at " + earlierPlace.get() + ". Give the whole list on one line");
        } else {
          values.warn(values.about(key, "replaces the value at " + earlierPlace.get()));
        }
      }
      values.set(key, value);
      // As upstream's does; a later line can undo it.
      if (key.equals(Keys.AFFINITY) && value.equals(2)) {
        values.set(Keys.POLL, true);
      }
    } catch (BadValue bad) {
      String subject = shown.isEmpty() ? "the value" : "'" + shortened(shown) + "'";
      values.fault(key, subject + " " + bad.getMessage() + ". Allowed: " + key.type().allowed());
    }
  }

  /** What follows the key, without quotes and comment. */
  private static String value(String rest, boolean freeText) {
    Matcher quoted = QUOTED.matcher(rest);
    String text = quoted.matches() ? quoted.group(2) : bare(rest, freeText);
    if (text.isBlank()) {
      throw new BadValue("is missing");
    }
    if (text.indexOf(0xFFFD) >= 0 || !Text.printable(text).equals(text)) {
      throw new BadValue("has a control character, or bytes that are not UTF-8");
    }
    return text;
  }

  private static String bare(String rest, boolean freeText) {
    if (rest.matches("(?s)[\"'\\p{Pi}\\p{Pf}`].*")) {
      throw new BadValue("needs a pair of plain quotes around all of it, or none");
    }
    if (rest.matches("(?s)(?:[;,=]|:(?![:\\d])).*")) {
      throw new BadValue("must follow the key after a space or one =");
    }
    String[] valueAndComment = rest.split("#", 2);
    String text = valueAndComment[0].strip();
    boolean touchesComment = valueAndComment.length == 2 && valueAndComment[0].equals(text);
    if (freeText
        && !text.isEmpty()
        && (text.contains(" ") || touchesComment || text.endsWith(";"))) {
      throw new BadValue("is ambiguous: put it in quotes if it has a space, a # or a final ;");
    }
    return text;
  }

  private static String shortened(String text) {
    return text.length() <= MAX_QUOTED_LENGTH ? text : text.substring(0, MAX_QUOTED_LENGTH) + "...";
  }
}
