package io.mpxyd.test.sim;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Keeps the daemons' log quiet for a while: a lost link is news to them, but not to us. */
record DaemonLog(Logger logger, @Nullable Level before) implements AutoCloseable {
  static DaemonLog silence() {
    Logger logger = (Logger) LoggerFactory.getLogger("io.mpxyd.daemon");
    DaemonLog log = new DaemonLog(logger, logger.getLevel());
    logger.setLevel(Level.OFF);
    return log;
  }

  @Override
  public void close() {
    logger.setLevel(before);
  }
}
