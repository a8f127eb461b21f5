package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.SVCPostSend;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A prepared postSend. */
final class SendCall extends SVCPostSend {
  private final QueuePair pair;
  private final List<PreparedSend> sends = new ArrayList<>();
  private final Request request = new Request();
  private boolean valid = true;

  SendCall(QueuePair pair, List<IbvSendWR> originals) throws IOException {
    this.pair = pair;
    for (IbvSendWR original : originals) {
      sends.add(new PreparedSend(original));
    }
  }

  @Override
  public synchronized SVCPostSend execute() throws IOException {
    try {
      for (int i = 0; i < sends.size(); i++) {
        sends.get(i).post(pair, request);
      }
    } catch (ProxyException invalid) {
      throw pair.id.device.failed("postSend", invalid);
    }
    return this;
  }

  @Override
  public SendWRMod getWrMod(int index) {
    return sends.get(index);
  }

  @Override
  public boolean isValid() {
    return valid;
  }

  @Override
  public SVCPostSend free() {
    valid = false;
    return this;
  }
}
