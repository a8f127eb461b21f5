package io.mpxyd.tools;

import io.mpxyd.tools.console.Units;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;

/** For the options that take a DURATION. */
final class DurationConverter implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String text) throws Exception {
    return Mpxy.converter(Units::parseDuration).convert(text);
  }
}
