package io.mpxyd.protocol.stat;

/**
 * One fact of a snapshot. On the wire it is its kind (u8), its length (u16), and its fields in
 * order. A reader passes over kinds and trailing fields that a later release has added.
 */
public sealed interface Row {
  /** Writes the kind and the fields. */
  void write(RowWriter out);

  /**
   * The daemon itself.
   *
   * @param listen its addresses for peers, separated by commas
   * @param seesAll whether the rows of other users are there too
   */
  record Daemon(String version, long uptimeNanos, String listen, long clusterKeys, boolean seesAll)
      implements Row {
    static final int KIND = 1;

    static Daemon read(RowReader in) {
      return new Daemon(in.text(), in.number(), in.text(), in.number(), in.flag());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .text(version)
          .number(uptimeNanos)
          .text(listen)
          .number(clusterKeys)
          .flag(seesAll);
    }
  }

  /** A link, or the attempt to make one. A round trip of 0 has not been measured. */
  record Link(
      String peer,
      String fabric,
      String state,
      long roundTripNanos,
      long endpoints,
      long credits,
      boolean encrypted)
      implements Row {
    static final int KIND = 2;

    static Link read(RowReader in) {
      return new Link(
          in.text(),
          in.text(),
          in.text(),
          in.number(),
          in.number(),
          in.number(),
          in.hasMore() && in.flag());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .text(peer)
          .text(fabric)
          .text(state)
          .number(roundTripNanos)
          .number(endpoints)
          .number(credits)
          .flag(encrypted);
    }
  }

  /** An attached program. */
  record Client(
      long id,
      long uid,
      long pid,
      String name,
      long regions,
      long memoryBytes,
      long endpoints,
      long watchedRings)
      implements Row {
    static final int KIND = 3;

    static Client read(RowReader in) {
      return new Client(
          in.number(),
          in.number(),
          in.number(),
          in.text(),
          in.number(),
          in.number(),
          in.number(),
          in.hasMore() ? in.number() : 0);
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .number(id)
          .number(uid)
          .number(pid)
          .text(name)
          .number(regions)
          .number(memoryBytes)
          .number(endpoints)
          .number(watchedRings);
    }
  }

  /** A listening port. */
  record Listener(long client, long port, long pending, long backlog) implements Row {
    static final int KIND = 4;

    static Listener read(RowReader in) {
      return new Listener(in.number(), in.number(), in.number(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).number(client).number(port).number(pending).number(backlog);
    }
  }

  /** A queue pair. Its stall is empty unless it is stalled. */
  record Endpoint(
      long client,
      long connection,
      String state,
      long port,
      String peer,
      long peerPort,
      long queuedSends,
      long postedReceives,
      long credits,
      long sentBytes,
      long receivedBytes,
      String stall,
      long stalledNanos)
      implements Row {
    static final int KIND = 5;

    static Endpoint read(RowReader in) {
      return new Endpoint(
          in.number(),
          in.number(),
          in.text(),
          in.number(),
          in.text(),
          in.number(),
          in.number(),
          in.number(),
          in.number(),
          in.number(),
          in.number(),
          in.text(),
          in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .number(client)
          .number(connection)
          .text(state)
          .number(port)
          .text(peer)
          .number(peerPort)
          .number(queuedSends)
          .number(postedReceives)
          .number(credits)
          .number(sentBytes)
          .number(receivedBytes)
          .text(stall)
          .number(stalledNanos);
    }
  }

  /** A connection that has ended, or that never stood. */
  record Disconnect(
      long ageNanos,
      long uid,
      String clientName,
      long connection,
      String peer,
      String cause,
      String reason)
      implements Row {
    static final int KIND = 6;

    static Disconnect read(RowReader in) {
      return new Disconnect(
          in.number(), in.number(), in.text(), in.number(), in.text(), in.text(), in.text());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .number(ageNanos)
          .number(uid)
          .text(clientName)
          .number(connection)
          .text(peer)
          .text(cause)
          .text(reason);
    }
  }

  /** One distinct error, with the counter that it adds to and what it last happened to. */
  record Fault(
      String counter,
      String subject,
      String text,
      long count,
      long firstAgeNanos,
      long lastAgeNanos)
      implements Row {
    static final int KIND = 7;

    static Fault read(RowReader in) {
      return new Fault(in.text(), in.text(), in.text(), in.number(), in.number(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .text(counter)
          .text(subject)
          .text(text)
          .number(count)
          .number(firstAgeNanos)
          .number(lastAgeNanos);
    }
  }

  /** A counter. */
  record Count(String name, long value) implements Row {
    static final int KIND = 8;

    static Count read(RowReader in) {
      return new Count(in.text(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).text(name).number(value);
    }
  }

  /** How many connections have ended for one cause. */
  record Ends(String cause, long count) implements Row {
    static final int KIND = 9;

    static Ends read(RowReader in) {
      return new Ends(in.text(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).text(cause).number(count);
    }
  }

  /** How much of one resource all clients together hold, and how much the daemon has for them. */
  record Budget(String resource, long used, long capacity) implements Row {
    static final int KIND = 10;

    static Budget read(RowReader in) {
      return new Budget(in.text(), in.number(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).text(resource).number(used).number(capacity);
    }
  }

  /** A thread that moves bytes, and for how long it has had work. Polling in vain is not work. */
  record Worker(String name, long busyNanos) implements Row {
    static final int KIND = 11;

    static Worker read(RowReader in) {
      return new Worker(in.text(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).text(name).number(busyNanos);
    }
  }

  /** All that an attached client has moved. */
  record ClientTotal(long client, Moved moved) implements Row {
    static final int KIND = 21;

    static ClientTotal read(RowReader in) {
      return new ClientTotal(in.number(), in.moved());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).number(client).moved(moved);
    }
  }

  /** All that the clients of one process and name moved, that have left; and the last of them. */
  record Departed(long client, long uid, long pid, String name, long ageNanos, Moved moved)
      implements Row {
    static final int KIND = 22;

    static Departed read(RowReader in) {
      return new Departed(
          in.number(), in.number(), in.number(), in.text(), in.number(), in.moved());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND)
          .number(client)
          .number(uid)
          .number(pid)
          .text(name)
          .number(ageNanos)
          .moved(moved);
    }
  }

  /** All that a user's clients have moved, and for how much longer the user is refused. */
  record UserTotal(long uid, long refusedNanos, Moved moved) implements Row {
    static final int KIND = 23;

    static UserTotal read(RowReader in) {
      return new UserTotal(in.number(), in.number(), in.moved());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).number(uid).number(refusedNanos).moved(moved);
    }
  }

  /** All that clients have moved to and from one daemon, or on this host. */
  record PeerTotal(String peer, Moved moved) implements Row {
    static final int KIND = 24;

    static PeerTotal read(RowReader in) {
      return new PeerTotal(in.text(), in.moved());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).text(peer).moved(moved);
    }
  }

  /**
   * What the administrator has set. The socket is empty if there is none, and a limit of 0 is none.
   */
  record Control(String adminSocket, boolean draining, long clientBandwidth, long userBandwidth)
      implements Row {
    static final int KIND = 25;

    static Control read(RowReader in) {
      return new Control(in.text(), in.flag(), in.number(), in.number());
    }

    @Override
    public void write(RowWriter out) {
      out.kind(KIND).text(adminSocket).flag(draining).number(clientBandwidth).number(userBandwidth);
    }
  }
}
