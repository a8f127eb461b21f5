package io.mpxyd.conformance;

import io.mpxyd.conformance.client.ClientCases;
import io.mpxyd.conformance.codec.CodecCases;
import io.mpxyd.conformance.peer.PeerCases;
import io.mpxyd.conformance.run.Case;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Need;
import io.mpxyd.conformance.socket.SocketCases;
import java.util.List;

/** Every case of the suite. */
public final class Catalogue {
  private Catalogue() {}

  public static List<Case> all() {
    Cases cases = new Cases();
    SocketCases.declare(cases.of(Need.SOCKET));
    PeerCases.declare(cases);
    ClientCases.declare(cases.of(Need.CLIENT));
    CodecCases.declare(cases.of(Need.CODEC));
    return cases.all();
  }
}
