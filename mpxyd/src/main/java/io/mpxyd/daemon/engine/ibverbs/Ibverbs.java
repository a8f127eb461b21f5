package io.mpxyd.daemon.engine.ibverbs;

import com.kenai.jffi.Library;
import io.mpxyd.daemon.device.DeviceException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import jnr.ffi.LibraryLoader;
import org.jspecify.annotations.Nullable;

/** The library's set-up calls. Those that return an int return 0, or else an errno or -1. */
public interface Ibverbs {
  String FILE = "libibverbs.so.1";

  /** Fails unless the file has every call that cannot be done without. */
  static Ibverbs load(String file) throws DeviceException {
    if (open(file) == null) {
      String why = String.valueOf(Library.getLastError());
      throw new DeviceException(
          why.startsWith(file) && why.contains("No such file")
              ? file + " is not installed"
              : file + " does not load: " + why);
    }
    List<String> missing =
        Stream.of(Ibverbs.class.getMethods())
            .map(Method::getName)
            .filter(name -> name.startsWith("ibv_") && !has(file, name))
            .sorted()
            .toList();
    if (!missing.isEmpty()) {
      throw new DeviceException(file + " lacks " + String.join(", ", missing));
    }
    return LibraryLoader.create(Ibverbs.class).failImmediately().load(file);
  }

  private static boolean has(String file, String symbol) {
    return Objects.requireNonNull(open(file)).getSymbolAddress(symbol) != 0;
  }

  private static @Nullable Library open(String file) {
    return Library.getCachedInstance(file, Library.LAZY | Library.LOCAL);
  }

  long ibv_get_device_list(int[] count);

  void ibv_free_device_list(long list);

  String ibv_get_device_name(long device);

  long ibv_open_device(long device);

  int ibv_close_device(long context);

  int ibv_query_device(long context, long attributes);

  int ibv_query_port(long context, int port, long attributes);

  int ibv_query_gid(long context, int port, int index, long gid);

  int ibv_query_pkey(long context, int port, int index, long key);

  /** Older libraries lack it. The entry is a Pointer for the reason that {@link Libc} gives. */
  int _ibv_query_gid_ex(
      long context, int port, int index, jnr.ffi.Pointer entry, int flags, long entryBytes);

  int ibv_get_async_event(long context, long event);

  void ibv_ack_async_event(long event);

  String ibv_event_type_str(int type);

  long ibv_create_comp_channel(long context);

  int ibv_destroy_comp_channel(long channel);

  long ibv_create_cq(long context, int entries, long token, long channel, int vector);

  int ibv_destroy_cq(long queue);

  int ibv_get_cq_event(long channel, long queueOut, long tokenOut);

  void ibv_ack_cq_events(long queue, int count);

  long ibv_alloc_pd(long context);

  int ibv_dealloc_pd(long domain);

  long ibv_reg_mr_iova(long domain, long address, long bytes, long iova, int access);

  int ibv_dereg_mr(long registration);

  long ibv_create_qp(long domain, long attributes);

  int ibv_modify_qp(long pair, long attributes, int mask);

  int ibv_destroy_qp(long pair);

  long ibv_create_ah(long domain, long attributes);

  int ibv_destroy_ah(long handle);
}
