package io.mpxyd.protocol;

/** Keeps text from another party from acting on a terminal or forging a log line. */
public final class Text {
  private Text() {}

  /** Replaces control, format and line-breaking characters with visible escapes. */
  public static String printable(String text) {
    StringBuilder safe = new StringBuilder();
    text.codePoints()
        .forEach(
            point -> {
              switch (Character.getType(point)) {
                case Character.CONTROL,
                    Character.FORMAT,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR ->
                    safe.append("\\u%04x".formatted(point));
                default -> safe.appendCodePoint(point);
              }
            });
    return safe.toString();
  }
}
