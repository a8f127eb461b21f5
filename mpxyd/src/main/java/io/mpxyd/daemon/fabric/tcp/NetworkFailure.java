package io.mpxyd.daemon.fabric.tcp;

import java.io.IOException;

/** A failure of a stream, which knows what it means for a dial. */
public final class NetworkFailure extends IOException {
  public static final String SILENT =
      "the host is silent: it is down, or a firewall drops the packets. Check the address, and open"
          + " that TCP port both ways";

  public static final String HUNG_UP =
      "it hung up before the link stood: if it is mpxyd, see its log and its fabric_peers; if it is"
          + " a relay, check what that leads to";

  static final String MUTE =
      "what listens there says nothing: it is a paused or stuck mpxyd, or another program. Run"
          + " 'mpxy doctor' on that host";

  static final String CHECK_MTU =
      "check that no switch, bridge or tunnel between the hosts has a smaller MTU than they have"
          + " ('ping -M do -s SIZE HOST' tries a size)";

  private static final long serialVersionUID = 1;

  private final String forDial;

  /** The reason is the system's few words. The text for a dial has the cause and the remedy. */
  public NetworkFailure(String reason, String forDial) {
    super(reason);
    this.forDial = forDial;
  }

  static String explainDial(IOException failure) {
    return failure instanceof NetworkFailure known
        ? known.forDial
        : String.valueOf(failure.getMessage());
  }
}
