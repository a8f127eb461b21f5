package io.mpxyd.tools;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the port to listen on. */
final class PortConverter implements ITypeConverter<Integer> {
  @Override
  public Integer convert(String text) {
    if (!text.matches("\\d{1,5}") || Integer.parseInt(text) > 65535) {
      throw new TypeConversionException(
          "'" + text + "' is not a port: write 1 to 65535, or 0 for a free one");
    }
    return Integer.valueOf(text);
  }
}
