package io.mpxyd.daemon.memory;

import io.mpxyd.channel.Memory;
import io.mpxyd.protocol.mix.MixKeyed;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One client's regions and grants. */
public final class MemoryTable {
  private final Int2ObjectHashMap<Region> regions = new Int2ObjectHashMap<>();
  private final Int2ObjectHashMap<Grant> grants = new Int2ObjectHashMap<>();
  private final RandomGenerator random;
  private Region recent = Region.CLOSED;
  private long bytes;
  private Runnable catchUp = () -> {};

  public MemoryTable(RandomGenerator random) {
    this.random = random;
  }

  /** The step may register more keys, and does nothing else to this table. */
  public void onUnknownKey(Runnable step) {
    catchUp = step;
  }

  public int regionCount() {
    return regions.size();
  }

  public long regionBytes() {
    return bytes;
  }

  public int grantCount() {
    return grants.size();
  }

  public List<Region> regions() {
    return new ArrayList<>(regions.values());
  }

  public void add(int id, Memory memory) {
    regions.put(id, new Region(id, memory.size(), memory, false));
    bytes += memory.size();
  }

  public void register(int id, long size, boolean fallible) {
    regions.put(id, new Region(id, size, null, fallible));
  }

  public boolean hasKey(int key) {
    return regions.containsKey(key) || grants.containsKey(key);
  }

  /** One that is free, for a keyed region. */
  public int drawKey() {
    int key;
    do {
      key = MixKeyed.FIRST_KEY + random.nextInt(MixKeyed.FIRST_KEY);
    } while (hasKey(key));
    return key;
  }

  /** The key, which is free, names both the region and a grant of all of it. */
  public void register(int key, long size, boolean fallible, Region.Keyed keyed, int rights) {
    Region region = new Region(key, size, null, fallible, keyed);
    regions.put(key, region);
    open(key, keyed.zone(), region, new Grant.Range(keyed.iova(), size, keyed.iova()), rights);
  }

  /** {@link Region#CLOSED} if there is none. */
  public Region region(int id) {
    if (recent.id != id) {
      Region found = regions.get(id);
      if (found == null && id >= MixKeyed.FIRST_KEY) {
        catchUp.run();
        found = regions.get(id);
      }
      recent = found == null ? Region.CLOSED : found;
    }
    return recent;
  }

  /** Closes its grants too. The caller detaches and unmaps the memory. */
  public void close(Region region) {
    List.copyOf(region.grants).forEach(this::close);
    region.close();
    regions.remove(region.id);
    bytes -= region.isMapped() ? region.size() : 0;
    recent = Region.CLOSED;
  }

  /** The range must lie in the region. */
  public Grant open(Zone zone, Region region, Grant.Range range, int rights) {
    int key = random.nextInt();
    while (key == 0 || grants.containsKey(key)) {
      key = random.nextInt();
    }
    return open(key, zone, region, range, rights);
  }

  private Grant open(int key, Zone zone, Region region, Grant.Range range, int rights) {
    Grant grant = new Grant(key, zone, region, range, rights);
    grants.put(key, grant);
    region.grants.add(grant);
    zone.addUser();
    return grant;
  }

  public @Nullable Grant grant(int key) {
    return grants.get(key);
  }

  public @Nullable Grant grant(int key, Zone zone) {
    Grant grant = grants.get(key);
    if (grant == null) {
      catchUp.run();
      grant = grants.get(key);
    }
    return grant != null && grant.zone == zone ? grant : null;
  }

  public void close(Grant grant) {
    grant.close();
    grants.remove(grant.key);
    grant.region.grants.remove(grant);
    grant.zone.removeUser();
  }
}
