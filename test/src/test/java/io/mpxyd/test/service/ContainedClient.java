package io.mpxyd.test.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ProxyException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** For each line of input: finds the daemon, moves some messages, and prints how that went. */
final class ContainedClient {
  private ContainedClient() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    while (input.readLine() != null) {
      try (Adapter adapter = Adapter.open()) {
        new Conversation(adapter, adapter).exchange(10);
        System.out.println("moved");
      } catch (ProxyException fault) {
        System.out.println(fault.code() + ": " + fault.getMessage().replace('\n', ' '));
      }
    }
  }
}
