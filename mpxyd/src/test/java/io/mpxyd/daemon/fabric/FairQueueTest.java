package io.mpxyd.daemon.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FairQueueTest {
  private static final int QUANTUM = 64 << 10;

  private record Member(int owner, int pieceBytes, FairQueue.Share<Member> share) {}

  @ParameterizedTest(name = "{0} members with pieces of {1}, of {2} clients, another user: {3}")
  @CsvSource({
    "1, 65536, 1, 0",
    "100, 65536, 1, 0",
    "100, 64, 1, 0",
    "3, 1048576, 1, 0",
    "100, 65536, 100, 1",
    "100, 64, 10, 1",
    "3, 1048576, 3, 1"
  })
  void neitherMoreMembersNorMoreClientsNorOtherPiecesChangeAHalf(
      int members, int pieceBytes, int clients, int otherUser) {
    FairQueue<Member> queue = new FairQueue<>();
    for (int i = 0; i <= members; i++) {
      int owner = Math.min(i, 1);
      Member member =
          new Member(
              owner,
              owner == 0 ? QUANTUM : pieceBytes,
              queue.join(new Claimant(owner * otherUser, owner * (1 + i % clients), false)));
      queue.add(member.share, member);
    }

    long[] served = new long[2];
    while (served[0] + served[1] < 200 << 20) {
      Member next = queue.next(QUANTUM);
      next.share.charge(next.pieceBytes);
      served[next.owner] += next.pieceBytes;
      queue.add(next.share, next);
    }

    assertThat(served[0]).isBetween(98L << 20, 102L << 20);
  }
}
