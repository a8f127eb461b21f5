package io.mpxyd.conformance.peer;

import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Need;

/** Every case in which the suite is a peer daemon. */
public final class PeerCases {
  private PeerCases() {}

  public static void declare(Cases cases) {
    Cases.Group alone = cases.of(Need.PEER);
    Cases.Group withClient = cases.of(Need.PEER, Need.SOCKET);
    HandshakeCases.declare(alone, withClient);
    FrameCases.declare(alone, withClient);
    MessageCases.declare(alone, withClient);
    ConnectingCases.declare(withClient);
    EndingCases.declare(withClient);
    RingCases.declare(withClient);
    RunCases.declare(withClient);
    RequestCases.declare(withClient);
    RefusalCases.declare(withClient);
    ReceiveCases.declare(withClient);
    ResumeCases.declare(withClient);
    NumberedCases.declare(withClient);
    FeedCases.declare(withClient);
    StreamFrameCases.declare(withClient);
    SessionCases.declare(alone, withClient);
  }
}
