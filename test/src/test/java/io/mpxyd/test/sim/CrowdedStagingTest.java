package io.mpxyd.test.sim;

import io.mpxyd.daemon.fabric.tcp.LinkSizes;
import io.mpxyd.protocol.mcm.Opcode;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Connections of two zones share one program's copy ring and staging. Some lead back to it, some
 * cross a link that is always full, and all are often rewound.
 */
class CrowdedStagingTest extends SimulationTestBase {
  @Test
  @Tag("slow")
  void allWorkFinishesAndNoFrameShowsAnotherZonesBytes() {
    for (long seed = 1; seed <= 20; seed++) {
      World world = new World(seed, new Coverage());
      Plan plan = world.plan;
      plan.messageBytes = 1200;
      plan.socketBytes = 300;
      plan.linkSizes = () -> new LinkSizes(8192, 8192, 2);
      plan.stages = true;
      plan.opcodes = new int[] {Opcode.SEND};
      plan.leastRequests = 16;
      plan.mostRequests = 16;
      plan.sendDepths = new int[] {16};
      plan.receiveDepths = new int[] {1};
      Cluster cluster = new Cluster(world, 2);
      List<Program> programs = cluster.startPrograms();
      for (int left = 4; left > 0; left--) {
        new Conversation(programs.get(0), programs.get(left % 2));
      }
      cluster.settle();
      cluster.finish();
    }
  }
}
