package io.mpxyd.test.conformance;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.UnixSockets;
import io.mpxyd.channel.UnixTransfer;
import io.mpxyd.conformance.OwnDaemon;
import io.mpxyd.conformance.link.Frame;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Wire;
import io.mpxyd.conformance.run.Subject;
import io.mpxyd.protocol.link.LinkHello;
import io.mpxyd.protocol.link.LinkProof;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.test.system.Background;
import io.mpxyd.test.tools.Program;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Stands before a daemon's link port and its socket, and changes what the daemon says. */
final class CorruptingRelay implements AutoCloseable {
  /** Each is given what the daemon sent, and returns what goes in its place. */
  volatile Function<Frame, List<Frame>> onFrame = List::of;

  volatile Function<Message, List<Message>> onMessage = List::of;

  private final ServerSocket port = new ServerSocket(0, 16, InetAddress.getLoopbackAddress());
  private final Path socket;
  private final int listener;
  private final Background<?> accepting;
  private final OwnDaemon daemon;

  CorruptingRelay(Path folder) throws IOException {
    socket = folder.resolve("relay.sock");
    listener = UnixSockets.listen(socket, 16);
    daemon =
        OwnDaemon.start("fabric_alias 127.0.0.1:" + port.getLocalPort(), "fabric_encryption off");
    accepting = Background.run(this::acceptClients);
    Background.call(this::acceptPeers);
  }

  Subject subject() {
    InetSocketAddress address = (InetSocketAddress) port.getLocalSocketAddress();
    return new Subject(
        socket, new Subject.Peer(address, daemon.subject().peer().key()), null, null);
  }

  @Override
  public void close() throws IOException {
    port.close();
    accepting.result();
    C.close(listener);
    daemon.close();
  }

  private Void acceptPeers() throws IOException {
    while (true) {
      Socket suite = port.accept();
      Socket real = new Socket();
      real.connect(daemon.subject().peer().address());
      suite.setTcpNoDelay(true);
      real.setTcpNoDelay(true);
      Background.call(() -> passOn(suite, real));
      Background.call(() -> carryFrames(real, suite));
    }
  }

  private static Void passOn(Socket from, Socket to) throws IOException {
    try (Closeable end = to::shutdownOutput) {
      from.getInputStream().transferTo(to.getOutputStream());
    }
    return null;
  }

  /** The suite's incarnation must be the greater, so that frames follow the daemon's proof. */
  private Void carryFrames(Socket from, Socket to) throws IOException {
    try (from;
        to) {
      InputStream in = from.getInputStream();
      send(Frame.read(in, LinkHello.LAYOUT), to);
      send(Frame.read(in, LinkProof.LAYOUT), to);
      while (true) {
        for (Frame frame : Frame.read(in).spelledOut()) {
          send(frame, to);
        }
      }
    }
  }

  private void send(Frame frame, Socket to) throws IOException {
    for (Frame each : onFrame.apply(frame)) {
      to.getOutputStream().write(each.bytes());
    }
  }

  private void acceptClients() {
    while (!port.isClosed()) {
      UnixSockets.awaitReadable(listener, 50);
      int accepted = C.accept4(listener, new byte[2], new int[1], UnixSockets.NONBLOCK_CLOEXEC);
      if (accepted >= 0) {
        Background.run(() -> carryMessages(accepted));
      }
    }
  }

  private void carryMessages(int accepted) {
    try (Wire suite = new Wire(accepted);
        Wire real = Wire.connect(daemon.subject().socket(), Program.DEADLINE)) {
      while (!suite.hasEnded() && !real.hasEnded()) {
        carry(suite, real, List::of, MixOp.REGION_MAP);
        carry(real, suite, onMessage, MixOp.DOORBELL_OPEN);
        UnixSockets.awaitReadable(accepted, 1);
      }
    }
  }

  private static void carry(
      Wire from, Wire to, Function<Message, List<Message>> change, MixOp withDescriptor) {
    for (Optional<Message> next = from.poll(); next.isPresent(); next = from.poll()) {
      int descriptor =
          next.get().is(withDescriptor) ? from.takeDescriptor() : UnixTransfer.NO_DESCRIPTOR;
      for (Message each : change.apply(next.get())) {
        to.write(ByteBuffer.wrap(each.framed()), descriptor);
      }
      if (descriptor != UnixTransfer.NO_DESCRIPTOR) {
        C.close(descriptor);
      }
    }
  }
}
