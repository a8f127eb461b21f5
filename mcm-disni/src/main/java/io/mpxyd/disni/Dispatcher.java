package io.mpxyd.disni;

import io.mpxyd.provider.Completion;
import io.mpxyd.provider.CompletionHandler;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Disconnect;
import io.mpxyd.provider.Endpoint;
import java.util.Objects;
import java.util.Set;

/** Hands what the pump drains to the queue pair or the listener that it is for. */
final class Dispatcher implements CompletionHandler {
  private final Set<CmId> listening;

  Dispatcher(Set<CmId> listening) {
    this.listening = listening;
  }

  @Override
  public void onCompletion(Completion completion) {
    pairOf(completion.endpoint()).onCompletion(completion);
  }

  @Override
  public void onConnectionRequest(ConnectionRequest request) {
    for (CmId id : listening) {
      if (id.listensWith(request.listener())) {
        id.onRequest(request);
        return;
      }
    }
    CmId.reject(request);
  }

  @Override
  public void onConnect(Endpoint endpoint) {
    pairOf(endpoint).id.onConnect(endpoint);
  }

  @Override
  public void onDisconnect(Endpoint endpoint, Disconnect how) {
    QueuePair pair = pairOf(endpoint);
    pair.onEnd(how.reason() == Disconnect.Reason.ORDERLY ? null : how.cause());
    pair.id.onDisconnect(how.cause());
  }

  private static QueuePair pairOf(Endpoint endpoint) {
    return (QueuePair) Objects.requireNonNull(endpoint.attachment());
  }
}
