package io.mpxyd.test.disni;

import static io.mpxyd.test.disni.Station.check;
import static io.mpxyd.test.disni.Station.request;

import com.ibm.disni.RdmaActiveEndpointGroup;
import com.ibm.disni.util.MemoryUtils;
import com.ibm.disni.util.NativeAffinity;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPostSend;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Every operation, between an active group that waits for events and one that polls. */
final class Transfers {
  private static final int BYTES = 8 << 20;
  private static final int DATA = 4096;
  private static final int[] LENGTHS = {1, 63, 256, 257, 4097, (3 << 20) + 5};

  private Transfers() {}

  public static void main(String[] args) throws Exception {
    check(ClassLoader.getSystemResource("jnr/ffi/Runtime.class") == null, "our jars are hidden");
    long core = Long.lowestOneBit(NativeAffinity.getAffinity());
    RdmaActiveEndpointGroup<Station> group = Station.group(args[0].equals("use"), BYTES);
    if (args[0].equals("serve")) {
      serve(group.createServerEndpoint().bind(Station.at(args[1]), 10).accept());
    } else {
      Station client = group.createEndpoint();
      client.connect(Station.at(args[1]), 1000);
      use(client);
    }
    group.close();
    NativeAffinity.setAffinity(core);
    check(NativeAffinity.getAffinity() == core, "a thread can be bound");
  }

  /** It makes no call while its memory is read and written. */
  private static void serve(Station server) throws Exception {
    check(server.region.getAddr() == MemoryUtils.getAddress(server.memory), "the address");
    server.memory.put(DATA, pattern(1, BYTES - DATA));
    server.receive(1, server.span(100, 10), server.span(200, 100));
    server.receive(2, server.span(0, 64));
    server.memory.putLong(64, server.region.getAddr()).putInt(72, server.region.getLkey());
    IbvSendWR handle = request(IbvSendWR.IBV_WR_SEND, 7, server.span(64, 8), server.span(72, 4));
    handle.setSend_flags(IbvSendWR.IBV_SEND_INLINE);
    server.post(handle);
    server.memory.putLong(64, 0);

    IbvWC written = server.expect(129, 0, 0);
    check(written.getImm_data() == 0xcafe && written.getWc_flags() == 2, "the immediate");
    check(holds(server, DATA, pattern(2, 1 << 20)), "what was written");
    IbvWC sent = server.expect(Station.RECEIVED, 0, 1);
    check(sent.getByte_len() == 30 && sent.getImm_data() == -1, "the length and the immediate");
    byte[] message = pattern(3, 30);
    check(holds(server, 100, Arrays.copyOf(message, 10)), "the first span");
    check(holds(server, 200, Arrays.copyOfRange(message, 10, 30)), "the second span");
    server.expect(Station.RECEIVED, Station.FLUSHED, 2);
  }

  private static void use(Station client) throws Exception {
    check(client.expect(Station.RECEIVED, 0, 0).getByte_len() == 12, "the handle's length");
    long address = client.memory.getLong(0) + DATA;
    int key = client.memory.getInt(8);

    byte[] theirs = pattern(1, BYTES - DATA);
    IbvSendWR read = request(IbvSendWR.IBV_WR_RDMA_READ, 0, client.span(DATA, 0));
    SVCPostSend prepared = client.postSend(List.of(read));
    for (int length : LENGTHS) {
      prepared.getWrMod(0).setWr_id(length);
      prepared.getWrMod(0).getSgeMod(0).setLength(length);
      prepared.getWrMod(0).getRdmaMod().setRemote_addr(address + length);
      prepared.getWrMod(0).getRdmaMod().setRkey(key);
      prepared.execute();
      client.expect(2, 0, length);
      check(holds(client, DATA, Arrays.copyOfRange(theirs, length, 2 * length)), "what was read");
    }

    client.memory.put(DATA, pattern(2, 1 << 20)).put(64, pattern(3, 30));
    IbvSendWR silent =
        request(IbvSendWR.IBV_WR_RDMA_WRITE, 1, client.span(DATA, 5), client.span(DATA + 5, 995));
    silent.setSend_flags(0);
    IbvSendWR rest =
        request(
            IbvSendWR.IBV_WR_RDMA_WRITE_WITH_IMM, 2, client.span(DATA + 1000, (1 << 20) - 1000));
    rest.setImm_data(0xcafe);
    IbvSendWR send = request(IbvSendWR.IBV_WR_SEND_WITH_IMM, 3, client.span(64, 30));
    send.setImm_data(-1);
    client.post(aim(silent, address, key), aim(rest, address + 1000, key), send);
    client.expect(1, 0, 2);
    client.expect(0, 0, 3);

    client.post(aim(request(IbvSendWR.IBV_WR_RDMA_READ, 4, client.span(0, 8)), address, key + 1));
    client.expect(2, 10, 4);
  }

  private static IbvSendWR aim(IbvSendWR request, long address, int key) {
    request.getRdma().setRemote_addr(address);
    request.getRdma().setRkey(key);
    return request;
  }

  private static boolean holds(Station station, int offset, byte[] expected) {
    return station.memory.slice(offset, expected.length).equals(ByteBuffer.wrap(expected));
  }

  private static byte[] pattern(int seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }
}
