package io.mpxyd.test.soak;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.CompletionQueue;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ListenOptions;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.RemoteRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** One of the soak's programs. It holds conversations, and outlives its daemon. */
final class Client implements CompletionHandler {
  private static final int FIRST_PORT = 7000;
  private static final int TICK_MS = 200;
  private static final int MOST_ROUNDS = 400;
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final Duration STALL = Duration.ofSeconds(45);
  private static final Duration REDIAL_PAUSE = Duration.ofSeconds(1);

  private static final int ONE_FILE_CUT_IN = 4;

  /**
   * A connection's private data. The time is System.nanoTime, which all processes share. Unless
   * cutAt is 0, the dialler cuts its file short once it has received so many messages.
   */
  private record Terms(RemoteRegion granted, int client, long dialledAt, int rounds, int cutAt) {
    static Terms of(byte[] bytes) {
      ByteBuffer in = ByteBuffer.wrap(bytes);
      return new Terms(
          RemoteRegion.readFrom(in), in.getInt(), in.getLong(), in.getInt(), in.getInt());
    }

    byte[] toBytes() {
      ByteBuffer out = ByteBuffer.allocate(RemoteRegion.BYTES + 20).put(granted.toBytes());
      return out.putInt(client).putLong(dialledAt).putInt(rounds).putInt(cutAt).array();
    }
  }

  /** The dialling of one daemon's clients, one at a time. */
  private static final class Line {
    boolean busy;
    boolean finished;
    long nextDial = System.nanoTime();
  }

  /** A connection. The line is null if we accepted it. */
  private static final class Call {
    Line line;
    Conversation conversation;
    Terms terms;
    Endpoint endpoint;
    int peer;
    boolean last;
    boolean connected;
    boolean ending;
    long lastProgress = System.nanoTime();
  }

  private final int number;
  private final Adapter adapter;
  private final List<String> daemons;
  private final CompletionQueue queue;
  private final List<Line> lines;
  private final List<Call> calls = new ArrayList<>();
  private final Random random = new Random();
  private long requests;

  private Client(int number, Adapter adapter, List<String> daemons) {
    this.number = number;
    this.adapter = adapter;
    this.daemons = daemons;
    lines = daemons.stream().map(daemon -> new Line()).toList();
    queue = adapter.createCompletionQueue(4096);
    adapter.listen(FIRST_PORT + number, ListenOptions.defaults().completions(queue));
  }

  /** Takes its number, its daemon's socket, the file of orders and every daemon's address. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    int number = Integer.parseInt(arguments[0]);
    AdapterOptions options =
        AdapterOptions.defaults().socket(Path.of(arguments[1])).timeout(PATIENCE);
    Orders orders = new Orders(Path.of(arguments[2]));
    List<String> daemons = List.of(arguments).subList(3, arguments.length);
    while (true) {
      if (orders.next() == Order.LEAVE) {
        orders.obeyed();
        continue;
      }
      try (Adapter adapter = Adapter.open(options)) {
        new Client(number, adapter, daemons).serve(orders);
      } catch (ProxyException failure) {
        if (failure.code() != ErrorCode.NO_DAEMON && failure.code() != ErrorCode.DAEMON_LOST) {
          throw failure;
        }
      }
    }
  }

  private void serve(Orders orders) throws IOException, InterruptedException {
    for (Order order = orders.next(); order != Order.LEAVE; order = orders.next()) {
      queue.poll(this);
      List.copyOf(calls).forEach(this::advance);
      for (int daemon = 0; daemon < lines.size(); daemon++) {
        dial(daemon, order == Order.FINISH);
      }
      if (order == Order.TALK
          || (calls.isEmpty() && lines.stream().allMatch(line -> line.finished))) {
        orders.obeyed();
      }
      if (requests > 0) {
        Tally.REQUESTS.report(requests);
        requests = 0;
      }
    }
  }

  private void dial(int daemon, boolean last) {
    Line line = lines.get(daemon);
    if (line.busy || line.finished || System.nanoTime() - line.nextDial < 0) {
      return;
    }
    Call call = new Call();
    call.line = line;
    call.last = last;
    call.peer = daemon + Cluster.DAEMONS * random.nextInt(Cluster.CLIENTS / Cluster.DAEMONS);
    Backing.Kind kind = anyBacking();
    call.conversation = new Conversation(adapter, kind, true, Tally::report);
    int rounds = last ? Conversation.WINDOW : 1 + random.nextInt(MOST_ROUNDS);
    boolean cuts =
        kind == Backing.Kind.MAPPED_FILE
            && rounds > 4 * Conversation.WINDOW
            && random.nextInt(ONE_FILE_CUT_IN) == 0;
    int cutAt = cuts ? 1 + random.nextInt(rounds / 4) : 0;
    call.terms = new Terms(call.conversation.granted(), number, System.nanoTime(), rounds, cutAt);
    String host = daemon == Cluster.daemonOf(number) ? "local" : daemons.get(daemon);
    Address address = Address.parse(host + "/" + (FIRST_PORT + call.peer));
    call.endpoint = adapter.startConnect(address, PATIENCE, optionsOf(call));
    line.busy = true;
    calls.add(call);
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    Terms theirs = Terms.of(request.privateData());
    Call call = new Call();
    call.peer = theirs.client;
    call.conversation = new Conversation(adapter, anyBacking(), false, Tally::report);
    call.terms =
        new Terms(
            call.conversation.granted(), number, theirs.dialledAt, theirs.rounds, theirs.cutAt);
    try {
      call.endpoint = request.startAccept(optionsOf(call));
      calls.add(call);
    } catch (ProxyException diallerLeft) {
      call.conversation.close();
    }
  }

  @Override
  public void onConnect(Endpoint endpoint) {
    Call call = (Call) endpoint.attachment();
    call.conversation.begin(endpoint, Terms.of(endpoint.peerPrivateData()).granted);
    call.connected = true;
  }

  @Override
  public void onCompletion(Completion completion) {
    Call call = (Call) completion.endpoint().attachment();
    call.conversation.check(completion);
    call.lastProgress = System.nanoTime();
    requests += completion.succeeded() ? 1 : 0;
  }

  @Override
  public void onDisconnect(Endpoint endpoint, Disconnect disconnect) {
    Call call = (Call) endpoint.attachment();
    boolean orderly = call.connected && disconnect.reason() == Disconnect.Reason.ORDERLY;
    String cause = disconnect.cause().getMessage();
    call.conversation.checkAllEnded();
    if (!call.connected) {
      Tally.FAILED_DIAL.report(cause);
    } else if (call.terms.cutAt > 0 && disconnect.cause().code() == ErrorCode.REGION_CLOSED) {
      Tally.FAILED_COPY.report(cause);
    } else if (!orderly) {
      Tally.BREAK.report(
          call.peer + " " + call.terms.dialledAt + " " + System.nanoTime() + " " + cause);
    } else if (call.terms.cutAt > 0) {
      Tally.CORRUPT.report(call.conversation + ": it ended in order, though its file was cut");
    } else if (call.conversation.received() != call.terms.rounds) {
      Tally.LOST.report(call.conversation + ": it ended in order, without its last messages");
    } else if (call.line != null) {
      Tally.CONVERSATION.report(call.terms.rounds);
    }
    if (call.line != null) {
      call.line.busy = false;
      call.line.finished = orderly && call.last;
      call.line.nextDial = System.nanoTime() + (orderly ? 0 : REDIAL_PAUSE.toNanos());
    }
    calls.remove(call);
    endpoint.close();
    call.conversation.close();
  }

  private void advance(Call call) {
    if (call.ending) {
      return;
    }
    if (System.nanoTime() - call.lastProgress > STALL.toNanos()) {
      Tally.LOST.report(call.conversation + ": it has stalled, with client " + call.peer);
      call.ending = true;
      call.endpoint.abort();
    } else if (call.line != null && call.conversation.hasDone(call.terms.rounds)) {
      call.ending = true;
      call.endpoint.disconnect(PATIENCE);
    } else if (call.connected) {
      call.conversation.advance(call.terms.rounds);
      if (call.line != null
          && call.terms.cutAt > 0
          && call.conversation.received() >= call.terms.cutAt) {
        call.conversation.cutFile();
      }
    }
  }

  private Backing.Kind anyBacking() {
    return Backing.Kind.values()[random.nextInt(Backing.Kind.values().length)];
  }

  private EndpointOptions optionsOf(Call call) {
    return EndpointOptions.defaults()
        .completions(queue)
        .attachment(call)
        .privateData(call.terms.toBytes());
  }

  /** Reading the file of orders sets the pace. It ends the program if the soak has gone. */
  private static final class Orders {
    private final Path file;
    private final ProcessHandle soak = ProcessHandle.current().parent().orElseThrow();
    private String line = "";
    private String obeyed = "";

    Orders(Path file) {
      this.file = file;
    }

    Order next() throws IOException, InterruptedException {
      Thread.sleep(TICK_MS);
      if (!soak.isAlive()) {
        System.exit(1);
      }
      line = Files.readString(file);
      return Order.valueOf(line.substring(0, line.indexOf(' ')));
    }

    void obeyed() {
      if (!line.equals(obeyed)) {
        obeyed = line;
        Tally.OBEYED.report(line);
      }
    }
  }
}
