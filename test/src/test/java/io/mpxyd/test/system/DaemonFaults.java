package io.mpxyd.test.system;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** Takes over the log of the daemons in this JVM, and keeps what they log with a stack trace. */
final class DaemonFaults extends AppenderBase<ILoggingEvent> implements AutoCloseable {
  private final Logger logger = (Logger) LoggerFactory.getLogger("io.mpxyd.daemon");
  private final Level levelBefore = logger.getLevel();
  private final List<String> faults = new CopyOnWriteArrayList<>();

  DaemonFaults() {
    start();
    logger.setLevel(Level.WARN);
    logger.setAdditive(false);
    logger.addAppender(this);
  }

  @Override
  protected void append(ILoggingEvent event) {
    if (event.getThrowableProxy() != null
        || event.getFormattedMessage().contains("internal error")) {
      faults.add(
          event.getFormattedMessage()
              + "\n"
              + ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }
  }

  @Override
  public void close() {
    logger.detachAppender(this);
    logger.setAdditive(true);
    logger.setLevel(levelBefore);
    assertThat(faults).as("the daemons' internal errors").isEmpty();
  }
}
