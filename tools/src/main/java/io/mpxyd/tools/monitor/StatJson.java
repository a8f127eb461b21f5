package io.mpxyd.tools.monitor;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import io.mpxyd.protocol.stat.Snapshot;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A snapshot for programs. The names of its fields are promises. */
public record StatJson(Snapshot snapshot, Instant time) {
  public String line() {
    ObjectNode json = heading();
    list(json, "links", Row.Link.class, StatJson::link);
    Activity activity = new Activity(snapshot, snapshot);
    ArrayNode clients = json.putArray("clients");
    ArrayNode departed = json.putArray("departed");
    activity.clients().stream()
        .sorted(Comparator.comparingLong(each -> each.row().id()))
        .forEach(each -> client((each.attached() ? clients : departed).addObject(), each));
    ArrayNode users = json.putArray("users");
    activity.users().forEach(each -> user(users.addObject(), each));
    list(json, "listeners", Row.Listener.class, StatJson::listener);
    list(json, "endpoints", Row.Endpoint.class, StatJson::endpoint);
    list(json, "disconnects", Row.Disconnect.class, this::disconnect);
    list(json, "errors", Row.Fault.class, this::error);
    list(json, "budgets", Row.Budget.class, StatJson::budget);
    list(json, "threads", Row.Worker.class, StatJson::thread);
    ObjectNode counters = json.putObject("counters");
    snapshot.all(Row.Count.class).forEach(count -> counters.put(count.name(), count.value()));
    return line(json);
  }

  ObjectNode heading() {
    Row.Daemon daemon = snapshot.daemon();
    Row.Control control = snapshot.control();
    return JsonNodeFactory.instance
        .objectNode()
        .put("time", before(0))
        .put("version", daemon.version())
        .put("uptime_seconds", seconds(daemon.uptimeNanos()))
        .put("all_users", daemon.seesAll())
        .put("draining", control.draining())
        .put("client_bandwidth_limit", orNull(control.clientBandwidth()))
        .put("user_bandwidth_limit", orNull(control.userBandwidth()));
  }

  /** One line of ASCII, so that no client's name can act on a terminal. */
  static String line(ObjectNode json) {
    // A mapper would do, but takes a third of the command's time to load.
    JsonFactory factory =
        JsonFactory.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();
    StringWriter line = new StringWriter();
    try (JsonParser tree = json.traverse();
        JsonGenerator text = factory.createGenerator(line)) {
      tree.nextToken();
      text.copyCurrentStructure(tree);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return line.toString();
  }

  private <R extends Row> void list(
      ObjectNode json, String name, Class<R> kind, BiConsumer<ObjectNode, R> fill) {
    ArrayNode array = json.putArray(name);
    snapshot.all(kind).forEach(row -> fill.accept(array.addObject(), row));
  }

  private static void link(ObjectNode json, Row.Link link) {
    json.put("peer", link.peer())
        .put("fabric", link.fabric())
        .put("encrypted", link.encrypted())
        .put("state", link.state())
        .put(
            "round_trip_seconds",
            link.roundTripNanos() == 0 ? null : seconds(link.roundTripNanos()))
        .put("endpoints", link.endpoints())
        .put("credits", link.credits());
  }

  static ObjectNode client(ObjectNode json, Activity.Client client) {
    Row.Client row = client.row();
    json.put("id", row.id())
        .put("name", row.name())
        .put("uid", row.uid())
        .put("pid", orNull(row.pid()))
        .put("memory_bytes", row.memoryBytes())
        .put("regions", row.regions())
        .put("watched_rings", row.watchedRings());
    return totals(json, client.load());
  }

  static ObjectNode user(ObjectNode json, Activity.User user) {
    json.put("uid", user.uid())
        .put("clients", user.clients())
        .put("memory_bytes", user.memoryBytes())
        .put("refused_seconds", seconds(user.refusedNanos()));
    return totals(json, user.load());
  }

  static ObjectNode totals(ObjectNode json, Activity.Load load) {
    Moved total = load.total();
    return json.put("endpoints", load.endpoints())
        .put("requests", total.requests())
        .put("sent_bytes", total.sentBytes())
        .put("read_bytes", total.readBytes())
        .put("received_bytes", total.receivedBytes())
        .put("served_bytes", total.servedBytes());
  }

  private static @Nullable Long orNull(long number) {
    return number == 0 ? null : number;
  }

  private static void listener(ObjectNode json, Row.Listener listener) {
    json.put("client", listener.client())
        .put("port", listener.port())
        .put("pending", listener.pending())
        .put("backlog", listener.backlog());
  }

  private static void endpoint(ObjectNode json, Row.Endpoint endpoint) {
    boolean stalled = !endpoint.stall().isEmpty();
    json.put("client", endpoint.client())
        .put(
            "connection",
            endpoint.connection() == 0 ? null : StatTables.connection(endpoint.connection()))
        .put("state", endpoint.state())
        .put("port", endpoint.port())
        .put("peer", endpoint.connection() == 0 ? null : endpoint.peer())
        .put("peer_port", endpoint.peerPort())
        .put("queued_sends", endpoint.queuedSends())
        .put("posted_receives", endpoint.postedReceives())
        .put("credits", endpoint.credits())
        .put("sent_bytes", endpoint.sentBytes())
        .put("received_bytes", endpoint.receivedBytes())
        .put("stall", stalled ? endpoint.stall() : null)
        .put("stalled_seconds", seconds(endpoint.stalledNanos()));
  }

  private static void thread(ObjectNode json, Row.Worker thread) {
    json.put("name", thread.name()).put("busy_seconds", seconds(thread.busyNanos()));
  }

  private static void budget(ObjectNode json, Row.Budget budget) {
    json.put("resource", budget.resource())
        .put("used", budget.used())
        .put("capacity", budget.capacity());
  }

  private void disconnect(ObjectNode json, Row.Disconnect ended) {
    json.put("time", before(ended.ageNanos()))
        .put("connection", StatTables.connection(ended.connection()))
        .put("uid", ended.uid())
        .put("client_name", ended.clientName())
        .put("peer", ended.peer())
        .put("cause", ended.cause())
        .put("reason", ended.reason());
  }

  private void error(ObjectNode json, Row.Fault error) {
    json.put("text", error.text())
        .put("last_subject", error.subject())
        .put("count", error.count())
        .put("first_time", before(error.firstAgeNanos()))
        .put("last_time", before(error.lastAgeNanos()));
  }

  private String before(long nanos) {
    return time.minusNanos(nanos).truncatedTo(ChronoUnit.MILLIS).toString();
  }

  static BigDecimal seconds(long nanos) {
    return BigDecimal.valueOf(nanos, 9).stripTrailingZeros();
  }
}
