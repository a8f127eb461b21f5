package io.mpxyd.test.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** Carries TCP streams between two daemons, until it is told to fall silent or to cut them. */
public final class Relay implements AutoCloseable {
  private static final long NEVER = Long.MAX_VALUE;

  /** What can befall the bytes of one read. While traffic is light those are whole records. */
  public enum Harm {
    FLIP,
    DROP,
    REPEAT,
    SWAP,
    CUT_SHORT
  }

  private record Meddling(Harm harm, int seed) {}

  private final AtomicReference<Meddling> meddling = new AtomicReference<>();
  private volatile OutputStream listener = OutputStream.nullOutputStream();
  private final ServerSocket entrance = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final AtomicLong carried = new AtomicLong();
  private final AtomicLong cutAt = new AtomicLong(NEVER);
  private volatile boolean silent;
  private boolean refusing;
  private volatile CountDownLatch gate = new CountDownLatch(0);

  public Relay() throws IOException {}

  public int port() {
    return entrance.getLocalPort();
  }

  /** That listener's port, on whatever daemon this leads to. */
  public Address addressOf(Listener listener) {
    return Address.parse(address() + "/" + listener.address().port());
  }

  public String address() {
    return "127.0.0.1:" + port();
  }

  /** Until this is called, streams connect and nothing answers. */
  public Relay leadTo(int daemonPort) {
    return leadTo(new InetSocketAddress(InetAddress.getLoopbackAddress(), daemonPort));
  }

  public Relay leadTo(InetSocketAddress daemon) {
    Background.call(
        () -> {
          while (true) {
            Socket in = entrance.accept();
            Background.call(() -> carry(in, daemon));
          }
        });
    return this;
  }

  /** How many bytes have passed, in both directions. */
  public long carried() {
    return carried.get();
  }

  /** From now on it keeps a copy of all that passes. */
  public ByteArrayOutputStream overhear() {
    ByteArrayOutputStream heard = new ByteArrayOutputStream();
    listener = heard;
    return heard;
  }

  /** Does that to the next bytes that come, on whichever stream. */
  public void meddle(Harm harm, Random random) {
    meddling.set(new Meddling(harm, random.nextInt(Integer.MAX_VALUE)));
  }

  /** Answers one stream as a program that is not mpxyd. */
  void answerWith(String greeting) {
    Background.call(
        () -> {
          keep(entrance.accept()).getOutputStream().write(greeting.getBytes(UTF_8));
          return null;
        });
  }

  /** Stops reading until the result is closed, so that the daemons' sockets fill. */
  AutoCloseable hold() {
    gate = new CountDownLatch(1);
    return gate::countDown;
  }

  /** From now on no byte passes, nor does a hang-up. */
  public void fallSilent() {
    silent = true;
  }

  /** Ends the present streams. New ones are carried. */
  public synchronized void cut() throws IOException {
    drop(sockets.toArray(Socket[]::new));
    silent = false;
    refusing = false;
  }

  /** Ends the stream that would carry more than that many further bytes, at that very byte. */
  public void cutAfter(int bytes) {
    cutAt.set(carried.get() + bytes);
  }

  public boolean isCutDue() {
    return cutAt.get() != NEVER;
  }

  /** Ends the present streams, and all new ones until the next cut. */
  public synchronized void refuse() throws IOException {
    cut();
    refusing = true;
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    cut();
  }

  private Socket keep(Socket socket) throws IOException {
    sockets.add(socket);
    socket.setTcpNoDelay(true);
    return socket;
  }

  private synchronized boolean admit(Socket in) throws IOException {
    keep(in);
    return !refusing;
  }

  private Void carry(Socket in, InetSocketAddress daemon) throws IOException, InterruptedException {
    Socket out = new Socket();
    try {
      if (!admit(in)) {
        drop(in, out);
        return null;
      }
      keep(out).connect(daemon);
    } catch (IOException refused) {
      drop(in, out);
      return null;
    }
    Background.call(() -> copy(out, in));
    return copy(in, out);
  }

  private Void copy(Socket from, Socket to) throws IOException, InterruptedException {
    byte[] buffer = new byte[64 << 10];
    try {
      for (int bytes = from.getInputStream().read(buffer);
          bytes >= 0 && !silent;
          bytes = from.getInputStream().read(buffer)) {
        gate.await();
        listener.write(buffer, 0, bytes);
        if (meddled(buffer, bytes, from, to.getOutputStream())) {
          continue;
        }
        long before = carried.getAndAdd(bytes);
        long limit = cutAt.get();
        to.getOutputStream().write(buffer, 0, (int) Math.max(0, Math.min(bytes, limit - before)));
        if (before + bytes > limit) {
          cutAt.compareAndSet(limit, NEVER);
          break;
        }
      }
    } finally {
      synchronized (this) {
        if (!silent) {
          drop(from, to);
        }
      }
    }
    return null;
  }

  private boolean meddled(byte[] buffer, int bytes, Socket from, OutputStream out)
      throws IOException {
    Meddling due = meddling.getAndSet(null);
    if (due == null) {
      return false;
    }
    int at = due.seed() / Byte.SIZE % bytes;
    switch (due.harm()) {
      case FLIP -> buffer[at] ^= (byte) (1 << (due.seed() % Byte.SIZE));
      case REPEAT -> out.write(buffer, 0, bytes);
      case SWAP -> {
        byte[] next = new byte[buffer.length];
        out.write(next, 0, Math.max(0, from.getInputStream().read(next)));
      }
      default -> {}
    }
    out.write(buffer, 0, due.harm() == Harm.DROP ? 0 : due.harm() == Harm.CUT_SHORT ? at : bytes);
    return true;
  }

  private void drop(Socket... ended) throws IOException {
    for (Socket socket : ended) {
      sockets.remove(socket);
      socket.close();
    }
  }
}
