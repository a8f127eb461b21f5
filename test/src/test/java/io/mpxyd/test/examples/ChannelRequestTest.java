package io.mpxyd.test.examples;

import static io.mpxyd.test.examples.Example.DEADLINE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mpxyd.embedded.EmbeddedDaemon;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Completion;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.Listener;
import io.mpxyd.provider.MessageChannel;
import io.mpxyd.provider.RejectedException;
import org.junit.jupiter.api.Test;

class ChannelRequestTest {
  @Test
  void aRequestThatIsNotAMessageChannelsIsRejectedAndBothSidesAreToldWhy() {
    try (EmbeddedDaemon daemon = EmbeddedDaemon.start();
        Adapter adapter = Daemons.attach(daemon)) {
      Listener listener = adapter.listen(0);
      Endpoint stranger =
          adapter.startConnect(listener.address(), DEADLINE, EndpointOptions.defaults());
      ConnectionRequest request = listener.awaitRequest(DEADLINE).orElseThrow();
      assertThatThrownBy(() -> MessageChannel.accept(adapter, request))
          .hasFieldOrPropertyWithValue("code", ErrorCode.PROTOCOL_ERROR)
          .hasMessageContaining("must call MessageChannel.connect");
      assertThatThrownBy(() -> stranger.completions().take(Completion::requireSuccess, DEADLINE))
          .isInstanceOfSatisfying(
              RejectedException.class,
              refusal ->
                  assertThat(refusal.privateData()).asString(UTF_8).contains("MessageChannel"));
    }
  }
}
