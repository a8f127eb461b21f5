package io.mpxyd.daemon.metrics;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.stat.Snapshot;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves /metrics on threads of its own. All that the engine does for it is take snapshots. */
public final class MetricsServer implements AutoCloseable {
  private static final int PATIENCE_SECONDS = 3;
  private static final int FIRST_UNPRIVILEGED_PORT = 1024;
  private static final String PLAIN_TEXT = "text/plain; charset=utf-8";

  /** The JDK's server has no other way to bound what a slow or idle scraper holds. */
  private static final Map<String, String> LIMITS =
      Map.of(
          "jdk.httpserver.maxConnections", "64",
          "sun.net.httpserver.maxReqTime", "5",
          "sun.net.httpserver.maxRspTime", "10");

  private final HttpServer server;
  private final Supplier<CompletableFuture<Snapshot>> snapshots;

  /** A connection has at most one thread. */
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "mpxyd-metrics");
            thread.setDaemon(true);
            return thread;
          });

  private @Nullable CompletableFuture<Snapshot> latest;

  private MetricsServer(HttpServer server, Supplier<CompletableFuture<Snapshot>> snapshots) {
    this.server = server;
    this.snapshots = snapshots;
  }

  /**
   * Binds, and starts to serve.
   *
   * @throws IOException with the cause and the remedy
   */
  public static MetricsServer start(
      InetSocketAddress address, Supplier<CompletableFuture<Snapshot>> snapshots)
      throws IOException {
    LIMITS.forEach(System.getProperties()::putIfAbsent);
    HttpServer server;
    try {
      server = HttpServer.create(address, 0);
    } catch (IOException failure) {
      throw new IOException(
          "metrics_listen: cannot listen on %s: %s. %s"
              .formatted(IpAddresses.format(address), failure.getMessage(), remedy(address)),
          failure);
    }
    MetricsServer metrics = new MetricsServer(server, snapshots);
    server.createContext("/", metrics::serve);
    server.setExecutor(metrics::execute);
    server.start();
    return metrics;
  }

  /** With the port that was really bound. */
  public InetSocketAddress address() {
    return server.getAddress();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  /** The JDK gives no errno, and its words for one depend on the locale. */
  private static String remedy(InetSocketAddress address) {
    try (ServerSocket probe = new ServerSocket()) {
      probe.bind(new InetSocketAddress(address.getAddress(), 0));
    } catch (IOException noPortWouldDo) {
      return "Name an address of this host";
    }
    return address.getPort() < FIRST_UNPRIVILEGED_PORT
        ? "Name a free port from %d up".formatted(FIRST_UNPRIVILEGED_PORT)
        : "Stop what uses that port, or name another";
  }

  private void execute(Runnable exchange) {
    try {
      threads.execute(exchange);
    } catch (OutOfMemoryError noThread) {
      exchange.run();
    }
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (!exchange.getRequestMethod().equals("GET")) {
        exchange.getResponseHeaders().set("Allow", "GET");
        exchange.sendResponseHeaders(HttpURLConnection.HTTP_BAD_METHOD, -1);
      } else if (!"/metrics".equals(exchange.getRequestURI().getPath())) {
        refuse(exchange, HttpURLConnection.HTTP_NOT_FOUND, "the metrics are at /metrics");
      } else {
        scrape(exchange);
      }
    }
  }

  private void scrape(HttpExchange exchange) throws IOException {
    try {
      Snapshot snapshot = snapshot().get(PATIENCE_SECONDS, TimeUnit.SECONDS);
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      PrometheusTextFormatWriter.create().write(text, Metrics.of(snapshot));
      answer(
          exchange,
          HttpURLConnection.HTTP_OK,
          PrometheusTextFormatWriter.CONTENT_TYPE,
          text.toByteArray());
    } catch (TimeoutException | ExecutionException stuck) {
      refuse(
          exchange,
          HttpURLConnection.HTTP_UNAVAILABLE,
          "mpxyd is stuck: its engine has not answered for %d s. Run 'mpxy doctor' on its host"
              .formatted(PATIENCE_SECONDS));
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
  }

  /** Scrapes share a request that is unanswered, so none pile up behind a stuck engine. */
  private synchronized CompletableFuture<Snapshot> snapshot() {
    if (latest == null || latest.isDone()) {
      latest = snapshots.get();
    }
    return latest;
  }

  private static void refuse(HttpExchange exchange, int status, String why) throws IOException {
    answer(exchange, status, PLAIN_TEXT, (why + "\n").getBytes(StandardCharsets.UTF_8));
  }

  private static void answer(HttpExchange exchange, int status, String type, byte[] body)
      throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }
}
