package io.mpxyd.conformance.link;

import static io.mpxyd.protocol.link.RecordCipher.LENGTH_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.MAX_TEXT_BYTES;
import static io.mpxyd.protocol.link.RecordCipher.TAG_BYTES;

import io.mpxyd.conformance.run.Expect;
import io.mpxyd.protocol.link.Noise;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;

/** The two directions of an encrypted link, as blocking streams. Each write is a record. */
public final class Records {
  /** Is given each record of ours, with its length, and returns what goes in its place. */
  public volatile UnaryOperator<byte[]> tamper = UnaryOperator.identity();

  public final InputStream in = new Opening();
  public final OutputStream out = new Sealing();

  private final Socket socket;
  private final Noise.Transport ciphers;

  public Records(Socket socket, Noise.Transport ciphers) {
    this.socket = socket;
    this.ciphers = ciphers;
  }

  /** A whole record, which must then be sent. */
  public byte[] seal(byte[] text) {
    byte[] record = new byte[LENGTH_BYTES + text.length + TAG_BYTES];
    ciphers.sending().seal(text, 0, text.length, record, 0);
    return record;
  }

  private final class Opening extends InputStream {
    private ByteArrayInputStream text = new ByteArrayInputStream(new byte[0]);

    @Override
    public int read() throws IOException {
      return fill().read();
    }

    @Override
    public int read(byte[] bytes, int at, int most) throws IOException {
      return most == 0 ? 0 : fill().read(bytes, at, most);
    }

    private ByteArrayInputStream fill() throws IOException {
      DataInputStream wire = new DataInputStream(socket.getInputStream());
      int high = text.available() > 0 ? -1 : wire.read();
      if (high >= 0) {
        int length = high << Byte.SIZE | wire.readUnsignedByte();
        byte[] record = ByteBuffer.allocate(LENGTH_BYTES + length).putChar((char) length).array();
        wire.readFully(record, LENGTH_BYTES, length);
        byte[] opened = new byte[length];
        int size = ciphers.receiving().open(record, 0, opened);
        Expect.that("a record", size > 0, "the next one, sealed and not empty", Expect.hex(record));
        text = new ByteArrayInputStream(opened, 0, size);
      }
      return text;
    }
  }

  private final class Sealing extends OutputStream {
    @Override
    public void write(int one) throws IOException {
      write(new byte[] {(byte) one});
    }

    @Override
    public void write(byte[] bytes, int at, int count) throws IOException {
      ByteBuffer rest = ByteBuffer.wrap(bytes, at, count);
      while (rest.hasRemaining()) {
        byte[] text = new byte[Math.min(rest.remaining(), MAX_TEXT_BYTES)];
        rest.get(text);
        socket.getOutputStream().write(tamper.apply(seal(text)));
      }
    }
  }
}
