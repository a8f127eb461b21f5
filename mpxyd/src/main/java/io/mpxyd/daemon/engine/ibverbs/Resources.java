package io.mpxyd.daemon.engine.ibverbs;

import io.mpxyd.channel.Errno;
import io.mpxyd.daemon.device.DeviceException;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What has been made on a device. Each is destroyed once, and its pointer is 0 from then on, so a
 * late use is refused and never follows freed memory.
 */
final class Resources {
  private static final Logger LOG = LoggerFactory.getLogger(Resources.class);

  /** In the order in which they must go. */
  enum Kind {
    QUEUE_PAIR,
    ADDRESS_HANDLE,
    REGISTRATION,
    COMPLETION_QUEUE,
    DOMAIN,
    CHANNEL,
    CONTEXT
  }

  final class Resource {
    private final Kind kind;
    private volatile long pointer;

    private Resource(Kind kind, long pointer) {
      this.kind = kind;
      this.pointer = pointer;
    }

    long pointer() {
      return pointer;
    }

    void destroy() {
      if (live.remove(this)) {
        long last = pointer;
        pointer = 0;
        int result = Resources.this.destroy(kind, last);
        if (result != 0) {
          // As when the device has been unplugged, and the kernel has freed it already.
          LOG.debug("cannot destroy a {}: {}", kind, Refusals.describe(result));
        }
      }
    }
  }

  private final Ibverbs verbs;
  private final Set<Resource> live = ConcurrentHashMap.newKeySet();

  Resources(Ibverbs verbs) {
    this.verbs = verbs;
  }

  /** Takes what a call has just returned. If that is null, the call could not do the action. */
  Resource adopt(Kind kind, long pointer, String action) throws DeviceException {
    if (pointer == 0) {
      throw Refusals.of(action, Errno.last());
    }
    Resource resource = new Resource(kind, pointer);
    live.add(resource);
    return resource;
  }

  void destroyAll() {
    live.stream().sorted(Comparator.comparing(each -> each.kind)).forEach(Resource::destroy);
  }

  private int destroy(Kind kind, long pointer) {
    return switch (kind) {
      case QUEUE_PAIR -> verbs.ibv_destroy_qp(pointer);
      case ADDRESS_HANDLE -> verbs.ibv_destroy_ah(pointer);
      case REGISTRATION -> verbs.ibv_dereg_mr(pointer);
      case COMPLETION_QUEUE -> verbs.ibv_destroy_cq(pointer);
      case DOMAIN -> verbs.ibv_dealloc_pd(pointer);
      case CHANNEL -> verbs.ibv_destroy_comp_channel(pointer);
      case CONTEXT -> verbs.ibv_close_device(pointer);
    };
  }
}
