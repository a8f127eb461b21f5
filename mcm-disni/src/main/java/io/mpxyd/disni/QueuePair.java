package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.IbvWC.IbvWcOpcode;
import com.ibm.disni.verbs.IbvWC.IbvWcStatus;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A queue pair. It has an endpoint only once it connects, but takes receives before that. */
@SuppressWarnings("EnumOrdinal") // DiSNI numbers its statuses so.
final class QueuePair extends IbvQP {
  static final int MAX_INLINE_BYTES = 256;

  private static final int MAX_DEPTH = 65_536;
  private static final int FLUSHED = IbvWcStatus.IBV_WC_WR_FLUSH_ERR.ordinal();

  /** A device would drop what is still on its way. This much time lets the last answers go. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private static final Duration RETRY = Duration.ofMillis(10);

  private record Early(long id, Request request) {}

  final CmId id;
  final Domain domain;
  final boolean signalsAll;

  private final Completions sends;
  private final Completions receives;
  private final EndpointOptions options;
  private final int receiveDepth;

  /** Receives that wait for the endpoint. Its lock guards the start and the end. */
  private final List<Early> early = new ArrayList<>();

  private volatile @Nullable Endpoint endpoint;
  private volatile boolean ending;
  private volatile @Nullable ProxyException failure;

  QueuePair(CmId id, Domain domain, IbvQPInitAttr attributes) throws IOException {
    super(Device.nextNumber());
    if (attributes.getQp_type() != IBV_QPT_RC || attributes.getSrq() != 0) {
      throw Calls.unsupported("createQP", "a shared receive queue, or any type but IBV_QPT_RC");
    }
    if (attributes.cap().getMax_inline_data() > MAX_INLINE_BYTES) {
      throw Calls.unsupported("createQP", "a max_inline_data above " + MAX_INLINE_BYTES);
    }
    this.id = id;
    this.domain = domain;
    signalsAll = attributes.getSq_sig_all() != 0;
    sends = (Completions) attributes.getSend_cq();
    receives = (Completions) attributes.getRecv_cq();
    context = id.device;
    pd = domain;
    send_cq = sends;
    recv_cq = receives;
    qp_type = IBV_QPT_RC;
    state = IBV_QPS_INIT;
    receiveDepth = roundUp(attributes.cap().getMax_recv_wr());
    options =
        EndpointOptions.defaults()
            .sendDepth(roundUp(attributes.cap().getMax_send_wr()))
            .receiveDepth(receiveDepth)
            .zone(domain.zone)
            .completions(id.device.pump.queue);
  }

  void start(String call, byte[] privateData, Function<EndpointOptions, Endpoint> starter)
      throws IOException {
    synchronized (early) {
      Calls.requireOpen(call, "queue pair", isOpen());
      if (endpoint != null) {
        throw new IOException(call + ": this id has been connected before: create a new one");
      }
      Endpoint started = starter.apply(options.privateData(privateData).attachment(this));
      state = IBV_QPS_RTS;
      for (Early receive : early) {
        try {
          started.post(receive.request());
        } catch (ProxyException endedOrDeregistered) {
          flushReceive(receive.id());
        }
      }
      early.clear();
      endpoint = started;
    }
  }

  /** Returns whether it has kept the request object, which must then not be used again. */
  boolean postReceive(long requestId, Request request) throws IOException {
    requireRoom("postRecv", receives);
    Endpoint started = endpoint;
    if (started == null) {
      synchronized (early) {
        started = endpoint;
        if (started == null && !ending) {
          if (early.size() == receiveDepth) {
            throw receiveQueueFull();
          }
          early.add(new Early(requestId, request));
          return true;
        }
      }
    }
    try {
      if (started != null) {
        started.post(request);
        return false;
      }
    } catch (ProxyException refused) {
      if (refused.code() == ErrorCode.QUEUE_FULL) {
        throw receiveQueueFull();
      }
      if (!hasEnded(refused)) {
        throw Calls.failed("postRecv", refused);
      }
    }
    flushReceive(requestId);
    return false;
  }

  /** It waits for room, where a device would refuse. */
  void postSend(long requestId, int completionOpcode, Request request) throws IOException {
    requireRoom("postSend", sends);
    Endpoint started = endpoint;
    if (started == null) {
      throw new IOException("postSend: the queue pair is not connected");
    }
    try {
      while (!tryToPost(started, request)) {
        id.device.pump.poll();
      }
    } catch (ProxyException refused) {
      ProxyException cause = failure;
      if (cause != null || refused.code() != ErrorCode.DISCONNECTED) {
        throw Calls.failed("postSend", cause != null && hasEnded(refused) ? cause : refused);
      }
      sends.add(qp_num, requestId, completionOpcode, FLUSHED, 0, false, 0);
    }
  }

  void disconnect() {
    Endpoint started = endpoint;
    if (started != null && !ending) {
      started.disconnect(LINGER);
    }
  }

  @Override
  public void close() {
    super.close();
    Endpoint started = endpoint;
    if (started != null) {
      try (started) {
        disconnect();
      }
    }
  }

  void onCompletion(Completion done) {
    if (isOpen()) {
      IbvWcOpcode opcode = opcodeOf(done.operation());
      boolean receive =
          opcode == IbvWcOpcode.IBV_WC_RECV || opcode == IbvWcOpcode.IBV_WC_RECV_RDMA_WITH_IMM;
      (receive ? receives : sends)
          .add(
              qp_num,
              done.id(),
              opcode.getOpcode(),
              statusOf(done.status(), receive).ordinal(),
              done.length(),
              done.hasImmediate(),
              done.immediate());
    }
  }

  /** The cause is null if the end was orderly. */
  void onEnd(@Nullable ProxyException cause) {
    failure = cause;
    ending = true;
    synchronized (early) {
      state = IBV_QPS_ERR;
      early.forEach(receive -> flushReceive(receive.id()));
      early.clear();
    }
  }

  private static boolean tryToPost(Endpoint started, Request request) {
    try {
      return started.post(request, RETRY);
    } catch (ProxyException refused) {
      if (refused.code() != ErrorCode.UNPOLLED_COMPLETIONS) {
        throw refused;
      }
      return false;
    }
  }

  private boolean hasEnded(ProxyException refused) {
    return switch (refused.code()) {
      case DISCONNECTED, PEER_LOST, DAEMON_LOST -> true;
      case INVALID_ARGUMENT, QUEUE_FULL, NO_RESOURCES -> false;
      default -> ending || refused.code() != ErrorCode.CLOSED;
    };
  }

  private static IOException receiveQueueFull() {
    return new IOException("postRecv: the receive queue is full: raise max_recv_wr");
  }

  private void flushReceive(long requestId) {
    receives.add(qp_num, requestId, IbvWcOpcode.IBV_WC_RECV.getOpcode(), FLUSHED, 0, false, 0);
  }

  private void requireRoom(String call, Completions queue) throws IOException {
    Calls.requireOpen(call, "queue pair", isOpen());
    if (queue.isNeglected()) {
      throw new IOException(call + ": the completion queue is far past its size: poll it");
    }
  }

  /** Devices round up too, and programs have come to rely on it. */
  private static int roundUp(int depth) {
    return depth > MAX_DEPTH ? depth : Integer.highestOneBit(2 * Math.max(depth, 16) - 1);
  }

  private static IbvWcOpcode opcodeOf(Completion.Operation operation) {
    return switch (operation) {
      case SEND -> IbvWcOpcode.IBV_WC_SEND;
      case WRITE -> IbvWcOpcode.IBV_WC_RDMA_WRITE;
      case READ -> IbvWcOpcode.IBV_WC_RDMA_READ;
      case FETCH_AND_ADD -> IbvWcOpcode.IBV_WC_FETCH_ADD;
      case COMPARE_AND_SWAP -> IbvWcOpcode.IBV_WC_COMP_SWAP;
      case RECEIVE -> IbvWcOpcode.IBV_WC_RECV;
      case RECEIVE_WRITE -> IbvWcOpcode.IBV_WC_RECV_RDMA_WITH_IMM;
    };
  }

  private static IbvWcStatus statusOf(Completion.Status status, boolean receive) {
    return switch (status) {
      case SUCCESS -> IbvWcStatus.IBV_WC_SUCCESS;
      case FLUSHED -> IbvWcStatus.IBV_WC_WR_FLUSH_ERR;
      case RECEIVE_TOO_SMALL ->
          receive ? IbvWcStatus.IBV_WC_LOC_LEN_ERR : IbvWcStatus.IBV_WC_REM_INV_REQ_ERR;
      case MISALIGNED -> IbvWcStatus.IBV_WC_REM_INV_REQ_ERR;
      case REMOTE_ACCESS_DENIED -> IbvWcStatus.IBV_WC_REM_ACCESS_ERR;
      case REGION_CLOSED -> IbvWcStatus.IBV_WC_LOC_PROT_ERR;
    };
  }
}
