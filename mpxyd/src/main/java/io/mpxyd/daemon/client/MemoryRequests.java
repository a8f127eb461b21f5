package io.mpxyd.daemon.client;

import io.mpxyd.channel.Memory;
import io.mpxyd.daemon.config.Quota;
import io.mpxyd.daemon.config.Resource;
import io.mpxyd.daemon.fabric.choice.Fabrics;
import io.mpxyd.daemon.memory.Grant;
import io.mpxyd.daemon.memory.MemoryTable;
import io.mpxyd.daemon.memory.Region;
import io.mpxyd.daemon.memory.Zone;
import io.mpxyd.daemon.proxy.ring.Rings;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.ProtocolViolation;
import io.mpxyd.protocol.mix.Mix;
import io.mpxyd.protocol.mix.MixGrant;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixKeyed;
import io.mpxyd.protocol.mix.MixMr;
import io.mpxyd.protocol.mix.MixOp;
import io.mpxyd.protocol.mix.MixPz;
import io.mpxyd.protocol.mix.MixRegion;
import io.mpxyd.protocol.mix.MixStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's requests about zones, regions and grants. */
final class MemoryRequests {
  private static final Logger LOG = LoggerFactory.getLogger(MemoryRequests.class);

  private static final int MAX_MAPPINGS_IN_PROGRESS = 8;
  private static final int ALL_RIGHTS = Mix.RIGHT_READ | Mix.RIGHT_WRITE | Mix.RIGHT_ATOMIC;
  private static final String NO_MORE_IDS =
      "this client has used up its region ids: open a new adapter";

  final Handles<Zone> zones;

  private final Client client;
  private final Account account;
  private final MemoryTable table;
  private final Rings rings;
  private final Fabrics fabrics;
  private int lastRegionId;
  private int mapping;

  MemoryRequests(Client client, Rings rings, Fabrics fabrics) {
    this.client = client;
    this.rings = rings;
    this.fabrics = fabrics;
    account = client.account;
    zones = new Handles<>("zone", account, Quota.HANDLES);
    table = client.memory();
  }

  Region region(int id) {
    Region region = table.region(id);
    if (id <= 0 || !region.isOpen()) {
      throw Refused.unknown("region", id);
    }
    return region;
  }

  Region mappedRegion(int id) {
    Region region = region(id);
    if (!region.isMapped()) {
      throw Refused.invalid("rings, the ready map and staging cannot lie in a registered region");
    }
    return region;
  }

  void createZone(ByteBuffer request) {
    MixPz.IB_PD.put(request, zones.add(id -> new Zone()));
    client.count(Counter.MCM_PD_CREATE);
    client.respond(request);
  }

  void freeZone(ByteBuffer request) {
    long id = MixPz.IB_PD.getLong(request);
    if (zones.get(id).isInUse()) {
      throw Refused.inUse("the zone still has grants or connections: close them first");
    }
    zones.remove(id);
    client.count(Counter.MCM_PD_FREE);
    client.respond(request);
  }

  /** The response has the region's id; REGION_READY follows when the slow part is done. */
  void mapRegion(ByteBuffer request) {
    if (client.socket.descriptors() == 0) {
      throw new ProtocolViolation("its REGION_MAP came without a descriptor");
    }
    if (mapping == MAX_MAPPINGS_IN_PROGRESS) {
      throw new ProtocolViolation("it has over 8 regions waiting to be mapped");
    }
    // Ids are never reused, so a stale request cannot reach a newer region.
    int id = ++lastRegionId;
    mapping++;
    MixRegion.REGION_ID.put(request, id);
    PendingRegion pending = new PendingRegion(id, Math.max(0, MixRegion.SIZE.getLong(request)));
    // No memory has a size of -1, so that refuses it and disposes of the descriptor.
    client.socket.map(pending.overLimit.isEmpty() ? pending.size : -1, pending);
    client.respond(request);
  }

  /** Memory that stays the client's own, and is reached by its copies. Returns the id. */
  int register(long size, boolean fallible) {
    if (size < 0) {
      throw Refused.invalid("a region's size must be below 2^63");
    }
    account.requireRoom(Quota.REGIONS, 1);
    int id = ++lastRegionId;
    if (id <= 0 || table.region(id).isOpen()) {
      throw new Refused(MixStatus.ENOMEM, NO_MORE_IDS);
    }
    account.charge(Quota.REGIONS, 1);
    table.register(id, size, fallible);
    client.count(Counter.MCM_MR_CREATE);
    return id;
  }

  /** Likewise, with a grant of all of it. Returns the key of both. */
  int registerKeyed(ByteBuffer request, boolean fallible, boolean paid) {
    int access = MixKeyed.ACCESS.get(request);
    int rights = MixKeyed.rightsOf(access);
    long size = MixKeyed.LENGTH.getLong(request);
    Region.Keyed keyed =
        new Region.Keyed(
            zones.get(MixKeyed.ZONE.getLong(request)),
            MixKeyed.IOVA.getLong(request),
            MixKeyed.ADDRESS.getLong(request),
            (access & MixKeyed.LOCAL_WRITE) != 0);
    if (access < 0
        || access >= 2 * MixKeyed.REMOTE_ATOMIC
        || (!keyed.writable() && (rights & ~Mix.RIGHT_READ) != 0)) {
      throw Refused.invalid(
          "an access flag is unknown, or remote writes or atomics lack local write");
    }
    if ((size | keyed.iova() | (keyed.iova() + size)) < 0) {
      throw Refused.invalid("a region must end below 2^63");
    }
    if ((rights & Mix.RIGHT_ATOMIC) != 0 && (keyed.iova() - keyed.address()) % Long.BYTES != 0) {
      throw Refused.invalid("for atomics, the iova and the address must be equal modulo 8");
    }
    int wanted = MixKeyed.KEY.get(request);
    if (wanted != 0 && wanted < MixKeyed.FIRST_KEY) {
      throw Refused.invalid("a key must be from 2^30 to 2^31 - 1, or 0");
    }
    if (table.hasKey(wanted)) {
      throw Refused.inUse("this client already has that key");
    }
    if (!paid) {
      account.requireRoom(Quota.REGIONS, 1);
      account.requireRoom(Quota.HANDLES, 1);
      chargeKeys(1);
    }
    int key = wanted == 0 ? table.drawKey() : wanted;
    table.register(key, size, fallible, keyed, rights);
    client.count(Counter.MCM_MR_CREATE);
    return key;
  }

  void chargeKeys(long count) {
    account.charge(Quota.REGIONS, count);
    account.charge(Quota.HANDLES, count);
  }

  /**
   * Memory of the daemon's own, charged to the client. Its id is negative, so no request can name
   * it.
   */
  Region addOwnRegion(int id, int size) {
    Optional<String> refusal = whyNoMapping(size);
    if (refusal.isPresent()) {
      throw new Refused(MixStatus.ENOMEM, refusal.get());
    }
    Memory memory;
    try {
      memory = client.socket.allocate(size);
    } catch (IOException failure) {
      throw new Refused(
          MixStatus.ENOMEM, "the daemon has no memory for it: " + failure.getMessage());
    }
    chargeMappings(1, memory.size());
    table.add(id, memory);
    client.count(Counter.MCM_MR_CREATE);
    return table.region(id);
  }

  void freeRegion(ByteBuffer request) {
    Region region = region(MixMr.MR_ID.get(request));
    if (region.isPinned()) {
      throw Refused.inUse("the region still holds a ring, the ready map or staging");
    }
    free(region, respondWhenDetached(Mix.response(MixOp.MR_FREE, MixHdr.LAYOUT)));
  }

  void openGrant(ByteBuffer request) {
    Zone zone = zones.get(MixGrant.ZONE.getLong(request));
    Region region = region(MixGrant.REGION_ID.get(request));
    int rights = MixGrant.RIGHTS.get(request);
    Grant.Range range =
        new Grant.Range(
            MixGrant.OFFSET.getLong(request),
            MixGrant.LENGTH.getLong(request),
            MixGrant.ADDRESS.getLong(request));
    if (!region.holds(range.offset(), range.length()) || (rights & ~ALL_RIGHTS) != 0) {
      throw Refused.invalid("the grant reaches outside its region, or has an unknown right");
    }
    account.requireRoom(Quota.HANDLES, 1);
    account.charge(Quota.HANDLES, 1);
    MixGrant.KEY.put(request, table.open(zone, region, range, rights).key());
    client.respond(request);
  }

  void closeGrant(ByteBuffer request) {
    int key = MixHdr.REQ_ID.get(request);
    Grant grant = table.grant(key);
    if (grant == null) {
      throw Refused.unknown("grant", key);
    }
    table.close(grant);
    account.refund(Quota.HANDLES, 1);
    fabrics.detach(client, grant.region(), respondWhenDetached(request));
  }

  void close() {
    // To touch unmapped memory would kill the daemon. It stays charged to the user instead.
    if (!client.isDamaged()) {
      table.regions().forEach(this::free);
    }
    zones.all().forEach(zone -> client.count(Counter.MCM_PD_FREE));
    zones.clear();
  }

  void free(Region region) {
    free(region, () -> {});
  }

  private void free(Region region, Runnable detached) {
    int grantsBefore = table.grantCount();
    table.close(region);
    account.refund(Quota.HANDLES, grantsBefore - table.grantCount());
    client.count(Counter.MCM_MR_FREE);
    if (!region.isMapped()) {
      account.refund(Quota.REGIONS, 1);
      client.timers.soon(detached);
      return;
    }
    Memory memory = region.memory();
    chargeMappings(-1, memory.size());
    fabrics.release(
        client,
        region,
        () -> {
          client.timers.run(() -> client.socket.unmap(memory));
          detached.run();
        });
  }

  /**
   * After the response the client expects no order to copy, so those given so far are shown now.
   */
  private Runnable respondWhenDetached(ByteBuffer response) {
    rings.publish();
    return client.respondLater(response);
  }

  Optional<String> whyNoMapping(long size) {
    return account
        .whyNoRoom(Quota.REGIONS, 1)
        .or(() -> account.whyNoRoom(Quota.MAPPED_BYTES, size))
        .or(() -> account.whyNoRoom(Resource.MAPPINGS, 1))
        .or(() -> account.whyNoRoom(Resource.ADDRESS_BYTES, size));
  }

  void chargeMappings(int count, long size) {
    account.charge(Resource.MAPPINGS, count);
    account.charge(Resource.ADDRESS_BYTES, count * size);
    account.charge(Quota.MAPPED_BYTES, count * size);
    account.charge(Quota.REGIONS, count);
  }

  private final class PendingRegion implements ClientSocket.Mapping {
    private final ByteBuffer event = Mix.message(MixOp.REGION_READY);
    private final int id;
    private final long size;
    private final Optional<String> overLimit;

    PendingRegion(int id, long size) {
      this.id = id;
      this.size = size;
      overLimit = whyNoMapping(size);
      if (overLimit.isEmpty()) {
        chargeMappings(1, size);
      }
      MixRegion.REGION_ID.put(event, id);
      MixRegion.SIZE.put(event, size);
    }

    @Override
    public void onMapped(Memory memory) {
      client.timers.run(() -> adopt(memory));
    }

    private void adopt(Memory memory) {
      if (client.isClosed() || id <= 0 || table.region(id).isOpen()) {
        client.socket.unmap(memory);
        onRefused(NO_MORE_IDS);
        return;
      }
      mapping--;
      table.add(id, memory);
      LOG.debug("{} has region {}, of {} bytes", client, id, memory.size());
      client.count(Counter.MCM_MR_CREATE);
      client.send(event);
    }

    @Override
    public void onRefused(String why) {
      mapping--;
      String text = overLimit.orElse("the daemon cannot map the region: " + why);
      if (overLimit.isEmpty()) {
        chargeMappings(-1, size);
        if (!client.isClosed()) {
          client.report(Counter.REGIONS_REFUSED, client.toString(), text);
        }
      }
      client.explain(MixOp.REGION_MAP, MixStatus.ENOMEM, text);
      MixHdr.STATUS.put(event, MixStatus.ENOMEM);
      client.send(event);
    }
  }
}
