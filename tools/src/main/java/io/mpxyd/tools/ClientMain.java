package io.mpxyd.tools;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.AdapterOptions;
import io.mpxyd.provider.Address;
import io.mpxyd.provider.Listener;
import io.mpxyd.tools.perf.Mode;
import io.mpxyd.tools.perf.Op;
import io.mpxyd.tools.perf.PerfClient;
import io.mpxyd.tools.perf.PerfServer;
import io.mpxyd.tools.perf.Plan;
import io.mpxyd.tools.perf.Result;
import io.mpxyd.tools.process.Child;
import io.mpxyd.tools.process.Cluster;
import io.mpxyd.tools.process.Parent;
import io.mpxyd.tools.transfer.GeneratedSource;
import io.mpxyd.tools.transfer.InputFile;
import io.mpxyd.tools.transfer.Receipt;
import io.mpxyd.tools.transfer.Receiver;
import io.mpxyd.tools.transfer.Sender;
import io.mpxyd.tools.transfer.Sink;
import io.mpxyd.tools.transfer.Source;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The client processes that demo and perf start. They report in labelled lines. */
public final class ClientMain {
  static final String ADDRESS = "address=";
  static final String SHA256 = "sha256=";
  static final String FIGURES = "figures=";
  static final String RESULT = "result=";
  static final String BULK = "bulk=";

  private static final int FILE_PORT = 7000;
  private static final int PERF_PORT = 7001;
  private static final int BULK_PORT = 7002;
  private static final Duration WARM_UP = Duration.ofMillis(2500);
  private static final Duration BRIEFLY = Duration.ofMillis(500);

  /** What the demo measures after its file, in this order. */
  static final Plan BANDWIDTH = new Plan(Mode.BW, Op.WRITE, Mode.BW.defaultSize(), false, false);

  private static final Plan LATENCY =
      new Plan(Mode.LAT, Op.SEND, Mode.LAT.defaultSize(), false, false);

  /** A dialling role learns the address of its listener from the parent. */
  enum Role {
    /** Takes the output's path. Responds afterwards. */
    RECEIVER,
    /** Takes the input's path, or nothing for generated data. Measures afterwards. */
    SENDER,
    /** Takes nothing. */
    RESPONDER,
    /** Takes the plan, the warm-up and the duration. */
    MEASURER
  }

  private ClientMain() {}

  static Child start(
      Cluster cluster, Role role, Cluster.Node node, List<String> binding, List<String> inputs) {
    List<String> arguments = new ArrayList<>(List.of(role.name(), node.socket().toString()));
    arguments.addAll(inputs);
    return cluster.start("the " + label(role), binding, ClientMain.class, arguments);
  }

  private static String label(Role role) {
    return role.name().toLowerCase(Locale.ROOT);
  }

  public static void main(String[] args) {
    Role role = Role.valueOf(args[0]);
    AdapterOptions options =
        AdapterOptions.defaults().socket(Path.of(args[1])).name("mpxy " + label(role));
    List<String> inputs = List.of(args).subList(2, args.length);
    Parent.serve(
        parent -> {
          try (Adapter adapter = Adapter.open(options)) {
            switch (role) {
              case RECEIVER -> receive(parent, adapter, inputs);
              case SENDER -> send(parent, adapter, inputs);
              case RESPONDER -> PerfServer.serve(adapter, listen(parent, adapter, PERF_PORT));
              case MEASURER -> measure(parent, adapter, inputs);
            }
          }
        });
  }

  private static Listener listen(Parent parent, Adapter adapter, int port) {
    Listener listener = adapter.listen(port);
    parent.report(ADDRESS, listener.address().toString());
    return listener;
  }

  private static void receive(Parent parent, Adapter adapter, List<String> inputs) {
    Listener forBulk = adapter.listen(BULK_PORT);
    Listener forRoundTrips = adapter.listen(PERF_PORT);
    try (Sink sink = Sink.at(Path.of(inputs.get(0)))) {
      Receipt receipt = Receiver.receive(adapter, listen(parent, adapter, FILE_PORT), sink);
      parent.report(SHA256, receipt.sha256());
    }
    PerfServer.serve(adapter, forBulk);
    PerfServer.serve(adapter, forRoundTrips);
  }

  private static void send(Parent parent, Adapter adapter, List<String> inputs) {
    Address address = Address.parse(parent.awaitLine());
    try (Source source =
        inputs.isEmpty() ? new GeneratedSource() : new InputFile(Path.of(inputs.get(0)))) {
      Receipt receipt = Sender.send(adapter, address, source);
      parent.report(SHA256, receipt.sha256());
      parent.report(FIGURES, receipt.figures());
    }
    String daemon = address.host() + ":" + address.daemonPort() + "/";
    parent.report(
        BULK,
        PerfClient.run(adapter, Address.parse(daemon + BULK_PORT), BANDWIDTH, WARM_UP, BRIEFLY)
            .encode());
    parent.report(
        RESULT,
        PerfClient.run(adapter, Address.parse(daemon + PERF_PORT), LATENCY, WARM_UP, BRIEFLY)
            .encode());
  }

  private static void measure(Parent parent, Adapter adapter, List<String> inputs) {
    Result result =
        PerfClient.run(
            adapter,
            Address.parse(parent.awaitLine()),
            Plan.decode(inputs.get(0)).orElseThrow(),
            Duration.parse(inputs.get(1)),
            Duration.parse(inputs.get(2)));
    parent.report(RESULT, result.encode());
  }
}
