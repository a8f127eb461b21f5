package io.mpxyd.examples;

import io.mpxyd.socket.ProxySocketFactory;
import java.io.IOException;
import java.util.Objects;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/** Prints what OkHttp fetches from a URL, whose host and port are a daemon's. */
public final class HttpsGet {
  private HttpsGet() {}

  public static void main(String[] args) throws IOException {
    OkHttpClient client =
        new OkHttpClient.Builder().socketFactory(new ProxySocketFactory()).build();
    try (Response response = client.newCall(new Request.Builder().url(args[0]).build()).execute()) {
      System.out.println(Objects.requireNonNull(response.body()).string());
    }
  }
}
