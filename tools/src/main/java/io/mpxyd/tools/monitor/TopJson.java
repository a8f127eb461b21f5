package io.mpxyd.tools.monitor;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.mpxyd.protocol.stat.Moved;
import io.mpxyd.protocol.stat.Row;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Activity for programs. The names of its fields are promises. */
public record TopJson(Activity activity, Users users, Commands commands, Instant time) {
  public String line() {
    ObjectNode json = new StatJson(activity.now, time).heading();
    json.put("interval_seconds", StatJson.seconds(activity.nanos()));
    ArrayNode clients = json.putArray("clients");
    for (Activity.Client client : activity.activeClients()) {
      Row.Client row = client.row();
      ObjectNode entry =
          StatJson.client(clients.addObject(), client)
              .put("attached", client.attached())
              .put("user", users.name(row.uid()))
              .put("command", orNull(commands.of(row)));
      rates(entry, client.load());
    }
    ArrayNode all = json.putArray("users");
    for (Activity.User user : activity.users()) {
      rates(StatJson.user(all.addObject(), user).put("user", users.name(user.uid())), user.load());
    }
    ArrayNode links = json.putArray("links");
    for (Activity.Link link : activity.links()) {
      Moved recent = link.load().recent();
      ObjectNode entry =
          links
              .addObject()
              .put("peer", link.peer())
              .put("fabric", orNull(link.fabric()))
              .put("state", orNull(link.state()))
              .put("out_bytes_per_second", activity.perSecond(Activity.outBytes(recent)))
              .put("in_bytes_per_second", activity.perSecond(Activity.inBytes(recent)));
      rates(StatJson.totals(entry, link.load()), link.load());
    }
    return StatJson.line(json);
  }

  private void rates(ObjectNode json, Activity.Load load) {
    json.put("bytes_per_second", activity.perSecond(load.recent().askedBytes()))
        .put("requests_per_second", activity.perSecond(load.recent().requests()))
        .put("stalled_endpoints", load.stalled())
        .put("stall", orNull(load.stall()));
  }

  private static @Nullable String orNull(String text) {
    return text.isEmpty() ? null : text;
  }
}
