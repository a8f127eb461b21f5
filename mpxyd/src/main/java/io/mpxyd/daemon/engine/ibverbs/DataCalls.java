package io.mpxyd.daemon.engine.ibverbs;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.MemoryIO;
import com.kenai.jffi.Type;
import io.mpxyd.channel.NativeStruct;
import io.mpxyd.daemon.device.DeviceException;

/** The four verbs that have no symbol: the header calls them through pointers in ibv_context. */
final class DataCalls {
  private static final int POLL_CQ_AT = 96;
  private static final int NOTIFY_CQ_AT = 104;
  private static final int POST_SEND_AT = 208;
  private static final int POST_RECV_AT = 216;

  private static final Invoker INVOKER = Invoker.getInstance();
  private static final CallContext POLL = returningInt(Type.POINTER, Type.SINT, Type.POINTER);
  private static final CallContext NOTIFY = returningInt(Type.POINTER, Type.SINT);
  private static final CallContext POST = returningInt(Type.POINTER, Type.POINTER, Type.POINTER);

  private final long pollCq;
  private final long notifyCq;
  private final long postSend;
  private final long postRecv;
  private final NativeStruct refused = new NativeStruct(Long.BYTES);

  DataCalls(long context) throws DeviceException {
    pollCq = function(context, POLL_CQ_AT);
    notifyCq = function(context, NOTIFY_CQ_AT);
    postSend = function(context, POST_SEND_AT);
    postRecv = function(context, POST_RECV_AT);
  }

  /** How many it wrote; negative on failure. */
  int poll(long queue, int most, long completions) {
    return (int) INVOKER.invokeN3(POLL, pollCq, queue, most, completions);
  }

  boolean arm(long queue) {
    return (int) INVOKER.invokeN2(NOTIFY, notifyCq, queue, 0) == 0;
  }

  boolean postSend(long pair, long request) {
    return (int) INVOKER.invokeN3(POST, postSend, pair, request, refused.address) == 0;
  }

  boolean postReceive(long pair, long request) {
    return (int) INVOKER.invokeN3(POST, postRecv, pair, request, refused.address) == 0;
  }

  private static long function(long context, int at) throws DeviceException {
    long address = MemoryIO.getInstance().getAddress(context + at);
    if (address == 0) {
      throw new DeviceException("its driver cannot post or poll");
    }
    return address;
  }

  private static CallContext returningInt(Type... arguments) {
    return CallContext.getCallContext(Type.SINT, arguments, CallingConvention.DEFAULT, false);
  }
}
