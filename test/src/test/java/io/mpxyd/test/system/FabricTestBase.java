package io.mpxyd.test.system;

import io.mpxyd.provider.Access;
import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.EndpointOptions;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.RemoteRegion;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs a class's tests on each fabric, between a near program that connects and a far one. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.mpxyd.test.system.Fabric#here")
@Tag("verbs")
abstract class FabricTestBase extends SystemTestBase {
  static Fabric.Hosts hosts;

  @Parameter Fabric fabric;
  Adapter near;
  Adapter far;
  Endpoint client;
  Endpoint server;

  @BeforeParameterizedClassInvocation
  static void startDaemons(Fabric fabric) throws Exception {
    try (DaemonFaults faults = new DaemonFaults()) {
      hosts = fabric.start(new String[0], new String[0]);
    }
  }

  @AfterParameterizedClassInvocation
  static void stopDaemons() throws IOException {
    try (DaemonFaults faults = new DaemonFaults()) {
      hosts.close();
    }
  }

  @BeforeEach
  void attach() {
    near = open(hosts.near());
    far = open(hosts.far());
  }

  Pair connect() {
    return connect(PLAIN, PLAIN);
  }

  /** Also makes it the test's client and server. */
  Pair connect(EndpointOptions clientOptions, EndpointOptions serverOptions) {
    Pair pair = connect(near, clientOptions, far, serverOptions);
    client = pair.client();
    server = pair.server();
    return pair;
  }

  static RemoteRegion grantAll(Region region) {
    return region.grant(Access.values()).handle();
  }
}
