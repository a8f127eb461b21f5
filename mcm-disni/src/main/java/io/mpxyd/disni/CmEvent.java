package io.mpxyd.disni;

import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.kenai.jffi.MemoryIO;
import io.mpxyd.provider.ErrorCode;
import io.mpxyd.provider.ProxyException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An event that keeps its private data alive, and says in its text why a connection ended. */
final class CmEvent extends RdmaCmEvent {
  private static final int ECONNRESET = 104;

  private final String text;

  @SuppressWarnings("UnusedVariable") // The program reads it by its address.
  private @Nullable ByteBuffer privateData;

  @SuppressWarnings("EnumOrdinal") // DiSNI numbers its events so.
  private CmEvent(EventType type, @Nullable CmId listener, @Nullable CmId id, String why)
      throws IOException {
    super(type.ordinal(), listener, id);
    status = 0;
    text = type + why;
  }

  static CmEvent of(EventType type, @Nullable CmId listener, CmId id, byte[] data) {
    try {
      CmEvent event = new CmEvent(type, listener, id, "");
      if (data.length > 0) {
        ByteBuffer copy = ByteBuffer.allocateDirect(data.length).put(data);
        event.privateData = copy;
        event.conn.setPrivate_data(MemoryIO.getInstance().getDirectBufferAddress(copy));
        event.conn.setPrivate_data_len((byte) data.length);
      }
      return event;
    } catch (IOException noProvider) {
      throw new UncheckedIOException(noProvider);
    }
  }

  static CmEvent ended(@Nullable CmId listener, @Nullable CmId id, ProxyException cause) {
    try {
      CmEvent event =
          new CmEvent(
              EventType.RDMA_CM_EVENT_DISCONNECTED, listener, id, ": " + cause.getMessage());
      event.status = cause.code() == ErrorCode.DISCONNECTED ? 0 : -ECONNRESET;
      return event;
    } catch (IOException noProvider) {
      throw new UncheckedIOException(noProvider);
    }
  }

  @Override
  public String toString() {
    return text;
  }
}
