package io.mpxyd.daemon.client;

import io.mpxyd.daemon.config.ProxySettings;
import io.mpxyd.daemon.fabric.choice.Fabrics;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.Counters;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mcm.McmAddr;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixHello;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixOpen;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The start of a session: HELLO, which is optional, IA_OPEN, and questions about the daemon. */
final class Opening {
  private static final Logger LOG = LoggerFactory.getLogger(Opening.class);
  private static final int CAPABILITIES =
      Mix.CAN_USE_RINGS
          | Mix.CAN_PICK_PORT
          | Mix.CAN_REGISTER
          | Mix.CAN_FAIL_COPIES
          | Mix.CAN_CONNECT_ANY
          | Mix.CAN_NOTIFY
          | Mix.CAN_NUMBER
          | Mix.CAN_STREAM
          | Mix.CAN_WATCH;
  private static final int FULL_OFFLOAD = 4;

  private final Client client;
  private final ProxySettings settings;
  private final Accounts accounts;
  private final Admission admission;
  private final Fabrics fabrics;
  private final Counters counters;
  private String name = "";
  private int capabilities;
  private boolean open;
  private boolean observes;

  Opening(
      Client client,
      ProxySettings settings,
      Accounts accounts,
      Admission admission,
      Fabrics fabrics,
      Counters counters) {
    this.client = client;
    this.settings = settings;
    this.accounts = accounts;
    this.admission = admission;
    this.fabrics = fabrics;
    this.counters = counters;
  }

  String name() {
    return name;
  }

  /** Whether it has come only for statistics, pings or notices. */
  boolean onlyObserves() {
    return observes && !open;
  }

  boolean can(int capability) {
    return (capabilities & capability) != 0;
  }

  /** Checks the version and the order. If the answer is no, the client has been dropped. */
  boolean admits(MixOp op, ByteBuffer request) {
    boolean hello = op == MixOp.HELLO;
    int least = (hello ? MixHello.MIN_VER : MixHdr.VER).get(request);
    int most = (hello ? MixHello.MAX_VER : MixHdr.VER).get(request);
    if (least > Mix.VERSION || most < Mix.VERSION) {
      String text =
          "the client speaks MIX versions %d to %d, and the daemon %d to %3$d: upgrade the older one"
              .formatted(least, most, Mix.VERSION);
      client.drop(MixStatus.EAFNOSUPPORT, text, text);
      return false;
    }
    if (op == MixOp.STAT
        || op == MixOp.PING
        || op == MixOp.TRY_KEYS
        || op == MixOp.EVICT
        || op == MixOp.DRAIN
        || (op == MixOp.NOTIFIER_OPEN && !open)) {
      observes = true;
    } else if (open == (hello || op == MixOp.IA_OPEN || op == MixOp.NOTIFIER_OPEN)) {
      throw new ProtocolViolation(open ? "it opened twice" : "it sent " + op + " before IA_OPEN");
    }
    return true;
  }

  void hello(ByteBuffer request) {
    name = Text.printable(terminated(MixHello.NAME, request));
    capabilities = MixHello.CAPABILITIES.get(request) & CAPABILITIES;
    ByteBuffer response = Mix.response(MixOp.HELLO, MixHello.LAYOUT);
    MixHello.MIN_VER.put(response, Mix.VERSION);
    MixHello.MAX_VER.put(response, Mix.VERSION);
    MixHello.CAPABILITIES.put(response, capabilities);
    fabrics
        .tcp()
        .address()
        .ifPresent(
            address -> {
              MixHello.DAEMON_IP.put(response, 0, IpAddresses.encode(address.getAddress()));
              MixHello.DAEMON_PORT.put(response, address.getPort());
            });
    fabrics.verbs().ifPresent(verbs -> verbs.address().put(response, MixHello.VERBS_ADDR_AT));
    client.send(response);
  }

  void open(ByteBuffer request) {
    String device = terminated(MixOpen.NAME, request);
    if (!device.isEmpty() && !device.equals(Attributes.DEVICE_NAME)) {
      throw new Refused(MixStatus.ENODEV, "the only device is " + Attributes.DEVICE_NAME);
    }
    if (client.socket.isAdminSocket()) {
      throw new Refused(MixStatus.EPERM, "this is the daemon's admin socket: use its socket_path");
    }
    if (!admission.admits(client)) {
      return;
    }
    open = true;
    client.count(Counter.MCM_IA_OPEN);
    LOG.debug("{} has attached", client);
    ByteBuffer response = Mix.response(MixOp.IA_OPEN, MixOpen.LAYOUT);
    MixHdr.REQ_ID.put(response, 1);
    MixOpen.NAME.put(response, 0, Attributes.DEVICE_NAME);
    MixOpen.PORT.put(response, 1);
    Attributes.putTransport(response, MixOpen.DEV_ATTR_AT);
    McmAddr.EP_MAP.put(response, MixOpen.DEV_ADDR_AT, FULL_OFFLOAD);
    fabrics
        .tcp()
        .address()
        .ifPresent(address -> Attributes.putAddress(response, MixOpen.DEV_ADDR_AT, address));
    client.send(response);
  }

  void describeProvider() {
    client.send(Attributes.ofProvider(settings));
  }

  void describeDevice() {
    client.send(Attributes.ofDevice(settings, accounts.quotas));
  }

  void describePort(ByteBuffer request) {
    client.send(Attributes.ofPort(request));
  }

  void close() {
    if (open) {
      client.count(Counter.MCM_IA_CLOSE);
      if (settings.logsCounters()) {
        LoggerFactory.getLogger(Counters.class).info("{}", counters.toString());
      }
    }
  }

  private static String terminated(Field.Chars field, ByteBuffer request) {
    if (!field.isTerminated(request, 0)) {
      throw new ProtocolViolation("it sent a name with no NUL");
    }
    return field.get(request, 0);
  }
}
