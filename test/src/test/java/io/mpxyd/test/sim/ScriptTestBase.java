package io.mpxyd.test.sim;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.CmOp;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A connection between two simulated daemons, with a script in place of chance. */
abstract class ScriptTestBase extends SimulationTestBase {
  final World world = new World(1, new Coverage());
  final List<CmMessage> sent = new ArrayList<>();
  Cluster cluster;
  Conversation conversation;

  @BeforeEach
  void planSomeWork() {
    world.plan.messageBytes = 200;
    requests(20);
    daemons(settings(4, 8, 64), settings(16, 2, 64));
    script(message -> Network.AT_ONCE);
  }

  /** The model's own checks, and that nothing is left. */
  @AfterEach
  void finish() {
    cluster.recover();
    cluster.finish();
  }

  static ProxySettings settings(int txDepth, int rxDepth, int segmentBytes) {
    return new ProxySettings(txDepth, rxDepth, segmentBytes, 50, 50, /* retryCount= */ 3, false);
  }

  void daemons(ProxySettings requesters, ProxySettings acceptors) {
    world.plan.settings = List.of(requesters, acceptors)::get;
  }

  void requests(int eachWay) {
    world.plan.leastRequests = eachWay;
    world.plan.mostRequests = eachWay;
  }

  void script(Network.CmRule rule) {
    world.network.cmRule =
        message -> {
          sent.add(message);
          return rule.delays(message);
        };
  }

  void loseFirst(CmOp op) {
    script(message -> message.op() == op && all(op).size() == 1 ? Network.LOST : Network.AT_ONCE);
  }

  void loseEvery(CmOp op) {
    script(message -> message.op() == op ? Network.LOST : Network.AT_ONCE);
  }

  List<CmMessage> all(CmOp op) {
    return sent.stream().filter(message -> message.op() == op).toList();
  }

  void connect() {
    cluster = new Cluster(world, 2);
    List<Program> programs = cluster.startPrograms();
    conversation = new Conversation(programs.get(0), programs.get(1));
  }
}
