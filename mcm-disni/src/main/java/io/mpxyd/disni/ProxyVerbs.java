package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaVerbs;
import com.ibm.disni.verbs.SVCDeregMr;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCPostRecv;
import com.ibm.disni.verbs.SVCPostSend;
import com.ibm.disni.verbs.SVCRegMr;
import com.ibm.disni.verbs.SVCReqNotify;
import com.kenai.jffi.MemoryIO;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** DiSNI's verbs. */
final class ProxyVerbs extends RdmaVerbs {
  @Override
  public IbvPd allocPd(IbvContext context) throws IOException {
    return Calls.get("allocPd", () -> new Domain((Device) context));
  }

  @Override
  public IbvCompChannel createCompChannel(IbvContext context) throws IOException {
    return new CompletionChannel(context);
  }

  @Override
  public IbvCQ createCQ(
      IbvContext context, @Nullable IbvCompChannel channel, int entries, int vector)
      throws IOException {
    return new Completions((Device) context, (CompletionChannel) channel, entries);
  }

  @Override
  public boolean getCqEvent(IbvCompChannel channel, IbvCQ queue, int timeoutMs) throws IOException {
    return ((CompletionChannel) channel).take(timeoutMs);
  }

  @Override
  public SVCRegMr regMr(IbvPd domain, ByteBuffer buffer, int access) {
    return new RegisterCall((Domain) domain, buffer, access);
  }

  @Override
  public SVCRegMr regMr(IbvPd domain, long address, int length, int access) throws IOException {
    if (address == 0 || length < 0) {
      throw new IOException("regMr: the address is 0, or the length is negative");
    }
    return regMr(domain, MemoryIO.getInstance().newDirectByteBuffer(address, length), access);
  }

  /** DiSNI's answer for a device without on-demand paging. */
  @Override
  public int queryOdpSupport(IbvContext context) {
    return -1;
  }

  @Override
  public int expPrefetchMr(IbvMr memory, long address, int length) throws IOException {
    throw Calls.unsupported("expPrefetchMr", "on-demand paging");
  }

  @Override
  public SVCDeregMr deregMr(IbvMr memory) {
    return new DeregisterCall((Registration) memory);
  }

  @Override
  public SVCPostSend postSend(IbvQP pair, List<IbvSendWR> requests, @Nullable List<IbvSendWR> bad)
      throws IOException {
    return new SendCall((QueuePair) pair, requests);
  }

  @Override
  public SVCPostRecv postRecv(IbvQP pair, List<IbvRecvWR> requests, @Nullable List<IbvRecvWR> bad)
      throws IOException {
    return new ReceiveCall((QueuePair) pair, requests);
  }

  @Override
  public SVCPollCq pollCQ(IbvCQ queue, IbvWC[] entries, int most) {
    return new PollCall((Completions) queue, entries, Math.min(most, entries.length));
  }

  /** Sends carry no solicited flag, so any completion notifies. */
  @Override
  public SVCReqNotify reqNotifyCQ(IbvCQ queue, boolean solicitedOnly) {
    return new NotifyCall((Completions) queue);
  }

  @Override
  public int ackCqEvents(IbvCQ queue, int events) {
    return 0;
  }

  @Override
  public int destroyCompChannel(IbvCompChannel channel) {
    channel.close();
    return 0;
  }

  @Override
  public int deallocPd(IbvPd domain) throws IOException {
    return Calls.run("deallocPd", domain::close);
  }

  @Override
  public int destroyCQ(IbvCQ queue) {
    queue.close();
    return 0;
  }
}
