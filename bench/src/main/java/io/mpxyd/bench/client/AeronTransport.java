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

/** Aeron over UDP. Its own samples spin, which cannot work on a shared core; this yields. */
@SuppressWarnings("ThreadPriorityCheck")
final class AeronTransport implements Transport, FragmentHandler {
  private static final int STREAM = 1;
  private static final int FRAGMENT_LIMIT = 256;

  private final UnsafeBuffer source;
  private final UnsafeBuffer target;
  private final ExclusivePublication out;
  private final Image in;
  private int filledBytes;
  private int arrived;

  AeronTransport(int ourPort, int theirPort, int largestBytes) {
    source = new UnsafeBuffer(BufferUtil.allocateDirectAligned(largestBytes, 64));
    target = new UnsafeBuffer(BufferUtil.allocateDirectAligned(largestBytes, 64));
    Aeron aeron = Aeron.connect();
    Subscription subscription = aeron.addSubscription(channel(ourPort), STREAM);
    out = aeron.addExclusivePublication(channel(theirPort), STREAM);
    while (!out.isConnected() || subscription.imageCount() == 0) {
      LockSupport.parkNanos(1_000_000);
    }
    in = subscription.imageAtIndex(0);
  }

  private static String channel(int port) {
    return "aeron:udp?endpoint=127.0.0.1:" + port;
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
    if (in.poll(this, FRAGMENT_LIMIT) == 0) {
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
