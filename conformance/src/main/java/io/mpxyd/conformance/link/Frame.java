package io.mpxyd.conformance.link;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.Field;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Layout;
import io.mpxyd.protocol.link.FrameLayouts;
import io.mpxyd.protocol.link.LinkFrames;
import io.mpxyd.protocol.mcm.CmOp;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A frame or a message of the handshake. Fields have the specification's names: "msg.saddr2.qpn".
 */
public final class Frame {
  private static final List<String> TYPES =
      List.of(
          "", "WR", "WC", "TAIL", "CM", "PING", "PONG", "JOIN", "RESUME", "PAD", "type 10", "BYE");

  private final Layout layout;
  private final ByteBuffer header;
  private byte[] payload = new byte[0];

  private record Place(Field field, int base) {}

  private Frame(Layout layout, byte[] header) {
    this.layout = layout;
    this.header = ByteBuffer.wrap(header);
  }

  public static Frame of(Layout layout) {
    return new Frame(layout, new byte[layout.size()]);
  }

  public static Frame of(int type) {
    return of(type, 0, 0);
  }

  public static Frame wr(int flags, int opcode) {
    return of(LinkFrames.WR, flags, opcode).with("opcode", opcode);
  }

  public static Frame wc(int flags) {
    return of(LinkFrames.WC, flags, 0);
  }

  private static Frame of(int type, int flags, int opcode) {
    return of(FrameLayouts.header(type, flags, opcode).orElseThrow())
        .with("type", type)
        .with("flags", flags);
  }

  public static Frame read(InputStream in, Layout layout) throws IOException {
    return new Frame(layout, extend(new byte[0], layout.size(), in));
  }

  public static Frame read(InputStream in) throws IOException {
    byte[] start = extend(new byte[0], LinkFrames.PREFIX_BYTES, in);
    int opcode = 0;
    if (start[1] == LinkFrames.WR) {
      start = extend(start, FrameLayouts.WR.size(), in);
      opcode = start[LinkFrames.PREFIX_BYTES];
    }
    Optional<Layout> layout = FrameLayouts.header(start[1], start[0], opcode);
    Expect.that("a frame", layout.isPresent(), "a known type", Expect.hex(start));
    Frame frame = new Frame(layout.orElseThrow(), extend(start, layout.orElseThrow().size(), in));
    long length = FrameLayouts.payloadBytes(frame.header);
    Expect.that(
        "a frame", length <= LinkFrames.MAX_SEGMENT_BYTES, "a length of at most 8 MiB", frame);
    frame.payload = extend(frame.payload, (int) length, in);
    return frame;
  }

  private static byte[] extend(byte[] start, int size, InputStream in) throws IOException {
    byte[] bytes = Arrays.copyOf(start, size);
    if (in.readNBytes(bytes, start.length, size - start.length) < size - start.length) {
      throw new EOFException("the stream closed");
    }
    return bytes;
  }

  public Frame with(String path, long value) {
    Place place = find(path);
    ((Field.Unsigned) place.field()).put(header, place.base(), value);
    return this;
  }

  public Frame with(String path, byte[] value) {
    Place place = find(path);
    ((Field.Bytes) place.field()).put(header, place.base(), value);
    return this;
  }

  /** Sets the two fields whose names are the stem with "ip" and with "port". */
  public Frame with(String stem, InetSocketAddress address) {
    return with(stem + "ip", IpAddresses.encode(address.getAddress()))
        .with(stem + "port", address.getPort());
  }

  /** Copies fields that the subject is free to choose. */
  public Frame adopt(Frame seen, String... paths) {
    for (String path : paths) {
      Place place = find(path);
      int at = place.base() + place.field().offset();
      header.put(at, seen.header, at, place.field().size());
    }
    return this;
  }

  public Frame carrying(byte[] bytes) {
    payload = bytes;
    return with("length", bytes.length);
  }

  public static Frame pad(int flags, byte[] bytes) {
    Frame pad = of(LinkFrames.PAD, flags, 0).with("slot", bytes.length);
    pad.payload = bytes;
    return pad;
  }

  public static Frame run(int count, byte[] payloads, byte[] table) {
    Frame run = of(LinkFrames.RUN).with("count", count);
    run.payload =
        ByteBuffer.allocate(payloads.length + table.length).put(payloads).put(table).array();
    return run.with("payload_bytes", payloads.length).with("table_bytes", table.length);
  }

  public static Frame datagrams(long connection, byte[] bytes) {
    return pad(0, bytes).with("type", LinkFrames.DATAGRAMS).with("connection", connection);
  }

  /** The WRs that a run stands for; or else the frame itself. */
  public List<Frame> spelledOut() {
    return is(LinkFrames.RUN) ? Runs.spellOut(this) : List.of(this);
  }

  public Frame copy() {
    Frame copy = new Frame(layout, header.array().clone());
    copy.payload = payload;
    return copy;
  }

  public long get(String path) {
    Place place = find(path);
    return ((Field.Unsigned) place.field()).getLong(header, place.base());
  }

  public byte[] getBytes(String path) {
    Place place = find(path);
    return ((Field.Bytes) place.field()).get(header, place.base());
  }

  public byte[] payload() {
    return payload;
  }

  public boolean is(int type) {
    return !isOfHandshake() && header.get(1) == type;
  }

  public boolean is(CmOp op) {
    return is(LinkFrames.CM) && get("msg.op") == op.code;
  }

  /** Those have no type, and a proof's second byte is random. */
  private boolean isOfHandshake() {
    return !layout.fields().get(0).name().equals("flags");
  }

  public boolean has(int flag) {
    return (header.get(0) & flag) != 0;
  }

  public byte[] bytes() {
    return ByteBuffer.allocate(layout.size() + payload.length)
        .put(header.array())
        .put(payload)
        .array();
  }

  public Frame expect(String path, long value) {
    Expect.equal(path + " of " + name(), value, get(path));
    return this;
  }

  /** Checks every byte, and names the first field that differs. */
  public Frame expect(Frame expected) {
    int differs = Arrays.mismatch(expected.bytes(), bytes());
    if (differs >= 0) {
      String field = fieldAt(expected.layout, differs);
      Expect.bytes(field + " of " + expected.name(), expected.bytes(), bytes());
    }
    return this;
  }

  public String name() {
    if (isOfHandshake()) {
      return layout.name();
    }
    int type = (int) get("type");
    if (type == LinkFrames.CM) {
      return CmOp.of((int) get("msg.op")).map(CmOp::name).orElse("CM");
    }
    return type > 0 && type < TYPES.size() ? TYPES.get(type) : "type " + type;
  }

  @Override
  public String toString() {
    return name() + ": " + Expect.hex(bytes());
  }

  private static String fieldAt(Layout layout, int at) {
    for (Field field : layout.fields()) {
      if (at >= field.offset() && at < field.offset() + field.size()) {
        return field instanceof Field.Nested inner
            ? field.name()
                + "."
                + fieldAt(inner.layout(), (at - field.offset()) % inner.layout().size())
            : field.name();
      }
    }
    return at < layout.size() ? "an unused byte" : "the payload";
  }

  /** In an array, the path leads to the first element. */
  private Place find(String path) {
    Layout inside = layout;
    int base = 0;
    String rest = path;
    for (int dot = rest.indexOf('.'); dot >= 0; dot = rest.indexOf('.')) {
      Field.Nested inner = (Field.Nested) field(inside, rest.substring(0, dot));
      inside = inner.layout();
      base += inner.offset();
      rest = rest.substring(dot + 1);
    }
    return new Place(field(inside, rest), base);
  }

  private static Field field(Layout layout, String name) {
    for (Field field : layout.fields()) {
      if (field.name().equals(name)) {
        return field;
      }
    }
    throw new IllegalArgumentException(layout.name() + " has no " + name);
  }
}
