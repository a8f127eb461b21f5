package io.mpxyd.provider;

import static io.mpxyd.channel.Libc.C;

import io.mpxyd.channel.EventFd;
import io.mpxyd.channel.Futex;
import io.mpxyd.channel.Memory;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.channel.SealedMemory;
import io.mpxyd.channel.UnixSockets;
import io.mpxyd.daemon.client.ClientSocket;
import io.mpxyd.daemon.config.FabricSettings;
import io.mpxyd.daemon.config.PeerPolicy;
import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.engine.Engine;
import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;

/** The production engine, stepped by a {@link SeededScheduler}, with sockets in memory. */
final class PlayedHost implements SeededScheduler.Background {
  final Engine engine =
      new Engine(
          new ProxySettings(8, 8, 4096, 4000, 2000, 3, false),
          new FabricSettings(List.of(), List.of(), List.of(), true, PeerPolicy.DEFAULT, 60_000),
          new LinkSizes(2048, 8192, 256),
          new SplittableRandom(1),
          path -> {
            throw new IOException("there is no network");
          });

  /** The sizes of the regions that the daemon has mapped. */
  final List<Long> mappedSizes = new ArrayList<>();

  /** The words with which it has refused requests. */
  final List<String> refusals = new ArrayList<>();

  long pausedUntil;
  long turns;
  boolean refusesNextMapping;
  boolean failsNextDescriptor;
  private final SeededScheduler scheduler;
  private final List<Socket> sockets = new ArrayList<>();
  private final List<Runnable> mappings = new ArrayList<>();
  private boolean busy;
  private boolean dead;

  PlayedHost(SeededScheduler scheduler) {
    this.scheduler = scheduler;
    scheduler.background = this;
  }

  Wire connect() {
    Socket socket = new Socket();
    sockets.add(socket);
    engine.clients().admit(socket);
    return socket.new ClientEnd();
  }

  void kill() {
    dead = true;
  }

  /** Frees what a killed or stopped daemon still has. */
  void close() {
    engine.close();
    List.copyOf(mappings).forEach(Runnable::run);
    engine.settle();
  }

  @Override
  public long dueAt() {
    if (dead) {
      return SeededScheduler.NEVER;
    }
    boolean work = busy || !mappings.isEmpty() || sockets.stream().anyMatch(Socket::hasNews);
    return Math.max(pausedUntil, work ? 0 : engine.timers().nextDeadline());
  }

  @Override
  public void step() {
    turns++;
    engine.timers().advanceTo(scheduler.now());
    busy = engine.transmit();
    if (!mappings.isEmpty() && scheduler.random.nextBoolean()) {
      mappings.remove(scheduler.random.nextInt(mappings.size())).run();
    }
    sockets.forEach(Socket::dispatch);
    busy |= engine.settle();
    busy = busy || !engine.prepareToSleep();
  }

  private static int duplicate(int descriptor) {
    int dupFdCloexec = 1030;
    return C.fcntl(descriptor, dupFdCloexec, 0);
  }

  /** Moves what fits, or now and then only a part. */
  private int move(ByteBuffer from, ByteBuffer to) {
    int count = Math.min(from.remaining(), to.remaining());
    count = count > 1 && scheduler.random.nextInt(8) == 0 ? count / 2 : count;
    to.put(from.slice(from.position(), count));
    from.position(from.position() + count);
    return count;
  }

  private int drain(ByteBuffer queue, ByteBuffer to) {
    int count = move(queue.flip(), to);
    queue.compact();
    return count;
  }

  private final class Socket implements ClientSocket {
    private record Passed(long afterBytes, int descriptor) {}

    private final ByteBuffer toDaemon = ByteBuffer.allocate(capacity());
    private final ByteBuffer toClient = ByteBuffer.allocate(capacity());
    private final Queue<Passed> passed = new ArrayDeque<>();
    private final NativeStruct count = new NativeStruct(Long.BYTES);
    private ClientSocket.Events events;
    private long bytesRead;
    private int doorbell = -1;
    private int doorbellOnItsWay = -1;
    private boolean rung;
    private boolean wantsRead = true;
    private boolean wantsWrite;
    private boolean hungUp;

    private int capacity() {
      return scheduler.random.nextInt(4) == 0 ? 100 : 1 << 14;
    }

    boolean hasNews() {
      rung = rung || (doorbell >= 0 && C.read(doorbell, count.address, Long.BYTES) > 0);
      return events != null && (rung || isReadable() || isWritable());
    }

    void dispatch() {
      if (events != null && rung) {
        rung = false;
        events.onDoorbell();
      }
      if (events != null && isWritable()) {
        events.onWritable();
      }
      if (events != null && isReadable()) {
        events.onReadable();
      }
    }

    private boolean isReadable() {
      return hungUp || (wantsRead && toDaemon.position() > 0);
    }

    private boolean isWritable() {
      return wantsWrite && (hungUp || toClient.hasRemaining());
    }

    @Override
    public UnixSockets.Credentials credentials() {
      return new UnixSockets.Credentials(1, 1000, 1000);
    }

    @Override
    public void setEvents(ClientSocket.Events session) {
      events = session;
    }

    @Override
    public void watch(boolean readable, boolean writable) {
      wantsRead = readable;
      wantsWrite = writable;
    }

    @Override
    public int read(ByteBuffer target) {
      int read = drain(toDaemon, target);
      bytesRead += read;
      return read == 0 && hungUp ? -1 : read;
    }

    @Override
    public int write(ByteBuffer source, boolean withDoorbell) {
      boolean starts = source.position() == 0;
      int written = hungUp ? -1 : move(source, toClient);
      if (written > 0 && withDoorbell) {
        doorbellOnItsWay = duplicate(doorbell);
      }
      if (written > 0 && starts && MixHdr.OP.get(source, 4) == MixOp.ERROR_TEXT.code) {
        refusals.add(MixText.TEXT.get(source, 4));
      }
      return written;
    }

    @Override
    public int descriptors() {
      return (int) passed.stream().filter(each -> each.afterBytes() < bytesRead).count();
    }

    @Override
    public void map(long size, ClientSocket.Mapping outcome) {
      int descriptor = passed.remove().descriptor();
      mappings.add(
          () -> {
            try {
              if (refusesNextMapping) {
                refusesNextMapping = false;
                throw new IOException("planted");
              }
              Memory memory = SealedMemory.adopt(descriptor, size);
              mappedSizes.add(size);
              outcome.onMapped(memory);
            } catch (IOException refused) {
              outcome.onRefused(refused.getMessage());
            } finally {
              C.close(descriptor);
            }
          });
    }

    @Override
    public Memory allocate(int size) {
      throw new UnsupportedOperationException("the library uses rings");
    }

    @Override
    public void unmap(Memory memory) {
      mappedSizes.remove((Long) memory.size());
      SealedMemory.unmap(memory);
    }

    @Override
    public void openDoorbell() throws IOException {
      doorbell = EventFd.create();
    }

    @Override
    public void wake(long address) {
      Futex.wakeAll(address);
    }

    @Override
    public void close() {
      events = null;
      passed.forEach(each -> C.close(each.descriptor()));
      passed.clear();
      if (doorbell >= 0) {
        C.close(doorbell);
        doorbell = -1;
      }
    }

    private final class ClientEnd implements Wire {
      private boolean woken;

      private boolean hasEnded() {
        return dead || hungUp || events == null;
      }

      @Override
      public Path path() {
        return Path.of("played");
      }

      @Override
      public int send(ByteBuffer bytes, int descriptor) throws IOException {
        scheduler.step();
        if (descriptor >= 0 && failsNextDescriptor) {
          failsNextDescriptor = false;
          throw new IOException("planted");
        }
        long before = bytesRead + toDaemon.position();
        int sent = hasEnded() ? -1 : move(bytes, toDaemon);
        if (sent > 0 && descriptor >= 0) {
          passed.add(new Passed(before, duplicate(descriptor)));
        }
        return sent;
      }

      @Override
      public int receive(ByteBuffer bytes, IntConsumer descriptors) {
        if (doorbellOnItsWay >= 0) {
          descriptors.accept(doorbellOnItsWay);
          doorbellOnItsWay = -1;
        }
        int received = drain(toClient, bytes);
        return received == 0 && hasEnded() ? -1 : received;
      }

      @Override
      public void await(boolean room) {
        scheduler.block(
            () ->
                woken || hasEnded() || toClient.position() > 0 || (room && toDaemon.hasRemaining()),
            SeededScheduler.NEVER);
        woken = false;
      }

      @Override
      public void wakeUp() {
        woken = true;
      }

      @Override
      public void hangUp() {
        hungUp = true;
      }

      @Override
      public void close() {
        hungUp = true;
      }
    }
  }
}
