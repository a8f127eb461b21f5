package io.mpxyd.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Netty's common options, and those of sockets that programs set. */
final class Options extends DefaultChannelConfig {
  /**
   * The last three have no effect: nothing is delayed, links are watched, ports are free at once.
   */
  private final Map<ChannelOption<?>, Object> own =
      new ConcurrentHashMap<>(
          Map.of(
              ChannelOption.ALLOW_HALF_CLOSURE, false,
              ChannelOption.SO_BACKLOG, 1024,
              ChannelOption.TCP_NODELAY, true,
              ChannelOption.SO_KEEPALIVE, true,
              ChannelOption.SO_REUSEADDR, true));

  private final Runnable onAutoReadCleared;

  Options(Channel channel, Runnable onAutoReadCleared) {
    super(channel);
    this.onAutoReadCleared = onAutoReadCleared;
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return getOptions(super.getOptions(), own.keySet().toArray(ChannelOption<?>[]::new));
  }

  @Override
  @SuppressWarnings("unchecked") // Each was set with its own type.
  public <T> T getOption(ChannelOption<T> option) {
    Object value = own.get(option);
    return value != null ? (T) value : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    validate(option, value);
    return own.replace(option, value) != null || super.setOption(option, value);
  }

  @Override
  protected void autoReadCleared() {
    onAutoReadCleared.run();
  }
}
