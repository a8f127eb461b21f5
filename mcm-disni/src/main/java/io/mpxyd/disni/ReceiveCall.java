package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.SVCPostRecv;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A prepared postRecv. */
final class ReceiveCall extends SVCPostRecv {
  private final QueuePair pair;
  private final List<Receive> receives = new ArrayList<>();
  private Request request = new Request();
  private boolean valid = true;

  ReceiveCall(QueuePair pair, List<IbvRecvWR> originals) throws IOException {
    this.pair = pair;
    for (IbvRecvWR original : originals) {
      receives.add(new Receive(original.getWr_id(), Sge.copy("postRecv", original.getSg_list())));
    }
  }

  @Override
  public synchronized SVCPostRecv execute() throws IOException {
    try {
      for (int i = 0; i < receives.size(); i++) {
        Receive receive = receives.get(i);
        request.receive(receive.id);
        for (Sge entry : receive.entries) {
          entry.addTo("postRecv", request, pair.domain);
        }
        if (pair.postReceive(receive.id, request)) {
          request = new Request();
        }
      }
    } catch (ProxyException invalid) {
      throw pair.id.device.failed("postRecv", invalid);
    }
    return this;
  }

  @Override
  public RecvWRMod getWrMod(int index) {
    return receives.get(index);
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCPostRecv free() {
    valid = false;
    return this;
  }

  private static final class Receive implements RecvWRMod {
    final long id;
    final Sge[] entries;

    Receive(long id, Sge[] entries) {
      this.id = id;
      this.entries = entries;
    }

    @Override
    public long getWr_id() {
      return id;
    }
  }
}
