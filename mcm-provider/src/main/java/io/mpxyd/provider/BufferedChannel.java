package io.mpxyd.provider;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Cuts messages into {@link Fragments} and joins them again. */
final class BufferedChannel implements MessageChannel {
  private final Fragments fragments;
  private final int limitBytes;

  private final ReentrantLock sending = new ReentrantLock();
  private boolean cutShort;

  private final ReentrantLock receiving = new ReentrantLock();
  private byte @Nullable [] partial;
  private int partialBytes;

  BufferedChannel(Fragments fragments, int limitBytes) {
    this.fragments = fragments;
    this.limitBytes = limitBytes;
  }

  @Override
  public void send(byte[] message) {
    if (message.length > limitBytes) {
      throw Checks.invalid(
          ("a message of %d bytes is over this channel's limit of %d bytes: split it, or give both"
                  + " connect and accept a higher limit")
              .formatted(message.length, limitBytes));
    }
    try {
      sending.lockInterruptibly();
      try {
        sendFragments(message);
      } finally {
        sending.unlock();
      }
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  private void sendFragments(byte[] message) throws InterruptedException {
    fragments.requireConnected();
    if (cutShort) {
      throw new ProxyException(
          ErrorCode.ABORTED, "an earlier send was interrupted in mid-message: close this channel");
    }
    int sent = 0;
    do {
      sent += fragments.send(message, sent);
      cutShort = sent < message.length;
    } while (cutShort);
  }

  @Override
  public byte[] receive(Duration timeout) {
    long start = System.nanoTime();
    long nanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    try {
      if (receiving.tryLock(nanos, TimeUnit.NANOSECONDS)) {
        try {
          while (fragments.awaitArrival(nanos - (System.nanoTime() - start))) {
            byte[] message = join();
            if (message != null) {
              return message;
            }
          }
        } finally {
          receiving.unlock();
        }
      }
    } catch (InterruptedException e) {
      throw interrupted();
    }
    throw new ProxyException(
        ErrorCode.TIMED_OUT,
        "no whole message came within %d ms; nothing is lost, so receive may be called again"
            .formatted(TimeUnit.NANOSECONDS.toMillis(nanos)));
  }

  /** Adds the oldest fragment, and returns the message if that made it whole. */
  private byte @Nullable [] join() {
    if (partial == null) {
      partial = new byte[fragments.announcedBytes(limitBytes)];
      partialBytes = 0;
    }
    byte[] message = partial;
    partialBytes += fragments.take(message, partialBytes);
    if (partialBytes < message.length) {
      return null;
    }
    partial = null;
    return message;
  }

  private static ProxyException interrupted() {
    Thread.currentThread().interrupt();
    return new ProxyException(ErrorCode.INTERRUPTED, "interrupted while waiting on a channel");
  }

  @Override
  public void close() {
    fragments.close();
  }
}
