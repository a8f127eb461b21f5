package io.mpxyd.conformance.peer;

import io.mpxyd.channel.ReadyMap;
import io.mpxyd.conformance.link.Peer;
import io.mpxyd.conformance.raw.Message;
import io.mpxyd.conformance.raw.Pair;
import io.mpxyd.conformance.raw.RawClient;
import io.mpxyd.conformance.run.Cases;
import io.mpxyd.conformance.run.Trial;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.mcm.CmOp;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixConnect;
import io.mpxyd.protocol.mix.MixConnectAny;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/** Hosts with several addresses. */
final class AddressCases {
  private AddressCases() {}

  static void declare(Cases.Group cases) {
    cases.add("MIX-84", "an address that fails is passed over for the next", AddressCases::second);
    cases.add("MIX-84", "CONNECT_ANY needs its capability", AddressCases::noCapability);
  }

  private static void second(Trial trial) throws IOException {
    Peer peer = Peer.of(trial);
    RawClient client = RawClient.open(trial, Mix.CAN_USE_RINGS | Mix.CAN_CONNECT_ANY);
    client.openDoorbell(client.allocate(ReadyMap.BYTES));
    client.session.call(request(client.pair(), peer));
    peer.answer(client).complete().take("REQ", frame -> frame.is(CmOp.REQ));
  }

  private static void noCapability(Trial trial) throws IOException {
    RawClient client = RawClient.open(trial);
    client.session.expectRefusal(request(client.pair(), Peer.of(trial)), MixStatus.EPERM);
  }

  /** No daemon is at the first address, which is for multicast, and no packet goes there. */
  private static Message request(Pair pair, Peer peer) throws IOException {
    Message request =
        pair.connectRequest(1, new byte[0])
            .resized(MixConnectAny.LAYOUT.size())
            .with(MixHdr.OP, MixOp.CONNECT_ANY.code)
            .with(MixConnect.DAEMON_IP, 0, IpAddresses.encode(InetAddress.getByName("ff01::1")))
            .with(MixConnect.DAEMON_PORT, peer.address().getPort());
    MixConnectAny.putOthers(request.bytes(), List.of(peer.address().getAddress()));
    return request;
  }
}
