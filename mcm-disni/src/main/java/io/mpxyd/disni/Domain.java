package io.mpxyd.disni;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import io.mpxyd.provider.Access;
import io.mpxyd.provider.ProxyException;
import io.mpxyd.provider.Region;
import io.mpxyd.provider.Zone;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A protection domain: a zone, and the memory that has been registered in it, by key. */
final class Domain extends IbvPd {
  final Device device;
  final Zone zone;

  private final Map<Integer, Registration> registrations = new ConcurrentHashMap<>();

  Domain(Device device) throws IOException {
    super(device);
    this.device = device;
    handle = Device.nextNumber();
    zone = device.adapter.createZone();
  }

  /** The local and the remote key are the same, as programs hand out either. */
  synchronized Registration register(ByteBuffer buffer, int access) throws IOException {
    Access[] rights = rightsIn(access);
    Region region = device.adapter.register(buffer);
    try {
      int key;
      do {
        key =
            rights.length == 0
                ? Device.nextNumber()
                : region.grant(zone, 0, region.size(), rights).handle().key();
      } while (registrations.containsKey(key));
      Registration made = new Registration(this, region, access, key);
      registrations.put(key, made);
      return made;
    } catch (ProxyException refused) {
      region.close();
      throw refused;
    }
  }

  @Nullable Registration find(int key) {
    return registrations.get(key);
  }

  void forget(int key, Registration registration) {
    registrations.remove(key, registration);
  }

  @Override
  public void close() {
    zone.close();
    super.close();
  }

  private static Access[] rightsIn(int access) {
    return Stream.of(Access.values())
        .filter(right -> (access & flagOf(right)) != 0)
        .toArray(Access[]::new);
  }

  private static int flagOf(Access right) {
    return switch (right) {
      case READ -> IbvMr.IBV_ACCESS_REMOTE_READ;
      case WRITE -> IbvMr.IBV_ACCESS_REMOTE_WRITE;
      case ATOMIC -> IbvMr.IBV_ACCESS_REMOTE_ATOMIC;
    };
  }
}
