package io.mpxyd.daemon.config;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The value of verbs_device.
 *
 * @param name a device's, or auto or none
 * @param port 0 for the device's first that works
 */
public record DeviceChoice(String name, int port) {
  public static final DeviceChoice AUTO = new DeviceChoice("auto", 0);
  public static final DeviceChoice NONE = new DeviceChoice("none", 0);

  private static final Pattern FORM = Pattern.compile("([\\w.-]{1,63})(?::(\\d{1,3}))?");

  static DeviceChoice parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw new BadValue("is not a device such as mlx5_0 or mlx5_0:1");
    }
    String name = parts.group(1);
    String port = parts.group(2);
    for (DeviceChoice word : List.of(AUTO, NONE)) {
      if (word.name.equalsIgnoreCase(name)) {
        if (port != null) {
          throw new BadValue("has a port but no device's name");
        }
        return word;
      }
    }
    int number = port == null ? 0 : Integer.parseInt(port);
    if (port != null && (number < 1 || number > 255)) {
      throw new BadValue("has a port that is not from 1 to 255");
    }
    return new DeviceChoice(name, number);
  }

  public boolean isNamed() {
    return !equals(AUTO) && !equals(NONE);
  }

  public boolean covers(String device, int number) {
    return equals(AUTO) || (name.equals(device) && (port == 0 || port == number));
  }

  @Override
  public String toString() {
    return port == 0 ? name : name + ":" + port;
  }
}
