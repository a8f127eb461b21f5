package io.mpxyd.bench.client;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.FrameDescriptor;
import io.aeron.logbuffer.Header;
import java.util.concurrent.locks.LockSupport;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Aeron. Its own samples spin, which cannot work on a shared core; unless told to, this yields. */
@SuppressWarnings("ThreadPriorityCheck")
final class AeronTransport implements Transport, FragmentHandler {
  private static final int FIRST_PORT = 20121;
  private static final int FRAGMENT_LIMIT = 256;

  private final UnsafeBuffer source;
  private final UnsafeBuffer target;
  private final ExclusivePublication out;
  private final Image in;
  private final boolean spins;
  private int filledBytes;
  private int arrived;

  /** The way is udp, ipc or spinning-ipc, and the side 0 or 1. */
  AeronTransport(String way, int side, int largestBytes) {
    spins = way.startsWith("spinning");
    source = new UnsafeBuffer(BufferUtil.allocateDirectAligned(largestBytes, 64));
    target = new UnsafeBuffer(BufferUtil.allocateDirectAligned(largestBytes, 64));
    Aeron aeron = Aeron.connect();
    Subscription subscription = aeron.addSubscription(channel(way, side), 1 + side);
    out = aeron.addExclusivePublication(channel(way, 1 - side), 2 - side);
    while (!out.isConnected() || subscription.imageCount() == 0) {
      LockSupport.parkNanos(1_000_000);
    }
    in = subscription.imageAtIndex(0);
  }

  private static String channel(String way, int side) {
    return way.equals("udp") ? "aeron:udp?endpoint=127.0.0.1:" + (FIRST_PORT + side) : "aeron:ipc";
  }

  @Override
  public void send(int bytes) {
    for (long result; (result = out.offer(source, 0, bytes)) < 0; ) {
      if (result != Publication.BACK_PRESSURED && result != Publication.ADMIN_ACTION) {
        throw new IllegalStateException(Publication.errorString(result));
      }
      Thread.yield();
    }
  }

  @Override
  public int poll() {
    arrived = 0;
    in.poll(this, FRAGMENT_LIMIT);
    return arrived;
  }

  @Override
  public int await() {
    arrived = 0;
    if (in.poll(this, FRAGMENT_LIMIT) == 0 && !spins) {
      Thread.yield();
    }
    return arrived;
  }

  @Override
  public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
    target.putBytes(filledBytes, buffer, offset, length);
    filledBytes += length;
    if ((header.flags() & FrameDescriptor.END_FRAG_FLAG) != 0) {
      filledBytes = 0;
      arrived++;
    }
  }
}
