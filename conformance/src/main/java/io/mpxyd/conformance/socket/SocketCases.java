package io.mpxyd.conformance.socket;

import io.mpxyd.conformance.run.Cases;

/** Every case in which the suite is a client. */
public final class SocketCases {
  private SocketCases() {}

  public static void declare(Cases.Group cases) {
    SessionCases.declare(cases);
    MemoryCases.declare(cases);
    QueueCases.declare(cases);
    RingCases.declare(cases);
    NotifierCases.declare(cases);
    WatchCases.declare(cases);
    ConnectionCases.declare(cases);
    OperationCases.declare(cases);
    FailureCases.declare(cases);
    QueryCases.declare(cases);
    AdminCases.declare(cases);
    RinglessCases.declare(cases);
    CopyCases.declare(cases);
    KeyCases.declare(cases);
    StateCases.declare(cases);
    NumberCases.declare(cases);
    DatagramCases.declare(cases);
    AnnexCases.declare(cases);
    StreamCases.declare(cases);
  }
}
