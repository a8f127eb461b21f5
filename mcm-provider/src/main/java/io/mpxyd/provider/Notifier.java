package io.mpxyd.provider;

import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixNotifier;
import io.mpxyd.protocol.mix.MixOp;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.function.IntConsumer;

/** A further connection to the daemon, on which it says that rings have moved. */
final class Notifier {
  final SocketChannel channel;
  private final ByteBuffer inbox = ByteBuffer.allocateDirect(Mix.MAX_MESSAGE_BYTES);
  private int id;

  private Notifier(SocketChannel channel) {
    this.channel = channel;
  }

  /** Its channel does not block. A daemon that is late keeps its session. */
  static Notifier open(DaemonAdapter adapter, long deadline) {
    Session session = adapter.session;
    if (!adapter.daemonCan(Mix.CAN_NOTIFY)) {
      throw new ProxyException(
          ErrorCode.UNSUPPORTED, session + " cannot wake a selector: upgrade it");
    }
    Monitor monitor = session.monitor;
    Outcome<ByteBuffer> key = monitor.get(() -> session.send(Mix.message(MixOp.NOTIFIER_KEY)));
    ByteBuffer request = Mix.message(MixOp.NOTIFIER_OPEN);
    MixNotifier.KEY.put(
        request, MixNotifier.KEY.getLong(monitor.take(key, deadline, session::late)));
    Notifier notifier = null;
    try {
      notifier = new Notifier(SocketChannel.open(StandardProtocolFamily.UNIX));
      notifier.join(session, request, deadline);
      return notifier;
    } catch (IOException failure) {
      session.requireAlive();
      throw new ProxyException(
          ErrorCode.NO_RESOURCES,
          "cannot connect to %s once more (%s): check this program's limit on open files, and that it can still reach the socket"
              .formatted(session, failure.getMessage()));
    } finally {
      if (notifier != null && notifier.id == 0) {
        notifier.close();
      }
    }
  }

  /** The caller must then check its condition once more. */
  void arm(Rings.Awaited placed) {
    placed.ring().askForNotice(id, placed.tag());
  }

  /** Reads once, and reports each notice's tag. False at the end. Makes no garbage. */
  boolean read(IntConsumer tags) throws IOException {
    boolean open = channel.read(inbox) >= 0;
    inbox.flip();
    while (inbox.remaining() >= Mix.LENGTH_BYTES
        && inbox.remaining() - Mix.LENGTH_BYTES >= inbox.getInt(inbox.position())) {
      int at = inbox.position() + Mix.LENGTH_BYTES;
      if (MixHdr.OP.get(inbox, at) == MixOp.NOTICE.code) {
        tags.accept(MixHdr.REQ_ID.get(inbox, at));
      }
      inbox.position(at + inbox.getInt(inbox.position()));
    }
    inbox.compact();
    return open;
  }

  void close() {
    try {
      channel.close();
    } catch (IOException ignored) {
      // The descriptor is closed all the same.
    }
  }

  private void join(Session session, ByteBuffer request, long deadline) throws IOException {
    channel.configureBlocking(false);
    channel.connect(UnixDomainSocketAddress.of(session.path()));
    try {
      channel.write(Mix.framed(request));
    } catch (IOException turnedAway) {
      // The daemon's words are still there to read.
    }
    try (Selector selector = Selector.open()) {
      channel.register(selector, SelectionKey.OP_READ);
      Optional<ByteBuffer> answer = Optional.empty();
      while (answer.isEmpty()) {
        long left = deadline - session.monitor.now();
        if (left <= 0 || Thread.currentThread().isInterrupted()) {
          throw left <= 0 ? session.late().exception() : Checks.interrupted();
        }
        // The session's end is not selectable, so it is looked for now and then.
        selector.select(Math.min(Deadlines.millis(left), 100));
        session.monitor.run(session::requireOpen);
        if (channel.read(inbox) < 0) {
          throw new IOException("it hung up");
        }
        answer = Mix.unframe(inbox.flip());
        inbox.compact();
      }
      if (MixHdr.OP.get(answer.get()) == MixOp.ERROR_TEXT.code) {
        throw Failure.ofText(answer.get()).exception();
      }
      id = MixNotifier.ID.get(answer.get());
    }
  }
}
