package io.mpxyd.provider;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;

/**
 * What a program does in a {@link ControlTrial}. Between them they make the calls that wait for an
 * answer on the socket.
 */
enum Script {
  CONNECT_ON_A_SHARED_QUEUE {
    @Override
    void play(ControlTrial t) {
      Zone zone = t.call(t.adapter::createZone);
      if (zone != null) {
        use(t, t.timed(() -> t.adapter.connect(t.peerAddress, TIMEOUT, big(t).zone(zone))));
        t.closing(zone::close);
      }
    }
  },
  CONNECT_ON_ITS_OWN_QUEUE {
    @Override
    void play(ControlTrial t) {
      Endpoint endpoint = t.timed(() -> t.adapter.connect(t.peerAddress, TIMEOUT));
      if (endpoint != null) {
        t.closing(endpoint::abort);
        t.closing(endpoint::close);
      }
    }
  },
  START_CONNECT {
    @Override
    void play(ControlTrial t) {
      use(t, t.timed(() -> t.adapter.startConnect(t.peerAddress, TIMEOUT, t.shared)));
    }
  },
  NEVER_WAIT {
    @Override
    void play(ControlTrial t) {
      EndpointOptions options = big(t).nonBlocking();
      for (int way = 0; way < 3; way++) {
        Endpoint endpoint = t.atOnce(() -> t.adapter.startConnect(t.peerAddress, LONG, options));
        if (endpoint != null) {
          t.post(endpoint);
          t.linger();
          if (way == 0) {
            t.atOnce(ControlTrial.asCall(endpoint::abort));
          }
          Duration time = way == 1 ? Duration.ZERO : LONG;
          t.atOnce(ControlTrial.asCall(() -> endpoint.startClose(time)));
          if (way == 2) {
            t.mustDeliver(endpoint);
          }
        }
      }
    }
  },
  ACCEPT_EACH_WAY {
    @Override
    void play(ControlTrial t) {
      for (int way = 0; way < 4; way++) {
        t.dial(t.listener.address());
        Optional<ConnectionRequest> asked = t.timed(() -> t.listener.awaitRequest(TIMEOUT));
        if (asked != null && asked.isPresent()) {
          ConnectionRequest request = asked.get();
          Endpoint endpoint =
              switch (way) {
                case 0 -> t.timed(() -> request.accept(big(t), TIMEOUT));
                case 1 -> t.call(() -> request.startAccept(t.shared));
                case 2 -> t.atOnce(() -> request.startAccept(t.shared.nonBlocking()));
                default -> t.call(() -> request.accept(t.shared, LONG));
              };
          t.post(endpoint);
          t.close(endpoint);
        }
      }
    }
  },
  LISTEN_AGAIN {
    @Override
    void play(ControlTrial t) {
      for (int round = 0; round < 2; round++) {
        Listener listener = t.call(() -> t.adapter.listen(7000));
        if (listener != null) {
          t.dial(listener.address());
          t.close(t.call(() -> listener.accept(LONG, t.shared)));
          t.closing(listener::close);
        }
      }
    }
  },
  QUEUES {
    @Override
    void play(ControlTrial t) {
      CompletionQueue queue = t.call(() -> t.adapter.createCompletionQueue(1 << 14));
      if (queue != null) {
        t.call(() -> t.adapter.createReceiveQueue(4, queue));
        t.closing(queue::close);
      }
      ReceiveQueue receives = t.call(() -> t.adapter.createReceiveQueue(4, t.queue));
      if (receives != null) {
        t.post(
            t.timed(() -> t.adapter.connect(t.peerAddress, TIMEOUT, t.shared.receives(receives))));
        t.closing(receives::close);
      }
    }
  },
  MEMORY {
    @Override
    void play(ControlTrial t) {
      for (int round = 0; round < 2; round++) {
        Region region = t.call(() -> t.adapter.allocate(ControlTrial.REGION_BYTES));
        if (region != null) {
          Grant grant = t.call(() -> region.grant(Access.WRITE));
          if (grant != null) {
            t.closing(grant::close);
          }
          t.closing(region::close);
        }
      }
    }
  },
  OPEN {
    @Override
    void play(ControlTrial t) {
      Adapter another = t.apart(t::open);
      if (another != null) {
        t.closing(another::close);
      }
    }
  },
  REGISTER {
    @Override
    void play(ControlTrial t) {
      for (int round = 0; round < 2; round++) {
        Region region = t.call(() -> t.adapter.register(ByteBuffer.allocateDirect(8), Access.READ));
        if (region != null) {
          t.closing(region::close);
        }
      }
    }
  };

  static final Duration TIMEOUT = Duration.ofMillis(200);
  static final Duration LONG = Duration.ofSeconds(8);

  abstract void play(ControlTrial t);

  /** So deep that the library has to map more memory for its rings. */
  private static EndpointOptions big(ControlTrial t) {
    return t.shared.receiveDepth(8192);
  }

  private static void use(ControlTrial t, Endpoint endpoint) {
    if (endpoint != null) {
      t.post(endpoint);
      t.watching(() -> endpoint.disconnect(TIMEOUT));
      t.close(endpoint);
    }
  }
}
