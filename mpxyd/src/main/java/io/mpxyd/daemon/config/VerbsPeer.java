package io.mpxyd.daemon.config;

import io.mpxyd.daemon.device.Gid;
import io.mpxyd.daemon.device.Path;
import io.mpxyd.protocol.mcm.GidText;

/** An entry of verbs_peers: a LID, a GID, both, or with neither, any peer. */
record VerbsPeer(int lid, Gid gid) {
  static final VerbsPeer ANY = new VerbsPeer(0, Gid.NONE);

  /** Those above are for multicast. */
  static final int LAST_LID = 0xbfff;

  static VerbsPeer parse(String text) {
    if (text.equalsIgnoreCase("any")) {
      return ANY;
    }
    String[] both = text.split("=", 2);
    if (both.length == 2) {
      return new VerbsPeer(parseLid(both[0]), parseGid(both[1]));
    }
    return text.contains(":") || text.contains(".")
        ? new VerbsPeer(0, parseGid(text))
        : new VerbsPeer(parseLid(text), Gid.NONE);
  }

  static int parseLid(String text) {
    int lid = 0;
    if (text.matches("\\d{1,9}")) {
      lid = Integer.parseInt(text);
    } else if (text.matches("0x\\p{XDigit}{1,7}")) {
      lid = Integer.decode(text);
    }
    if (lid < 1 || lid > LAST_LID) {
      throw new BadValue("is not a LID from 1 to " + LAST_LID);
    }
    return lid;
  }

  private static Gid parseGid(String text) {
    return GidText.parse(text)
        .map(Gid::of)
        .filter(gid -> !gid.isNone())
        .orElseThrow(() -> new BadValue("is not a GID such as fe80::2 or ::ffff:10.0.0.5"));
  }

  Path path() {
    return new Path(lid, gid);
  }

  @Override
  public String toString() {
    if (gid.isNone()) {
      return lid == 0 ? "any" : String.valueOf(lid);
    }
    return lid == 0 ? gid.toString() : lid + "=" + gid;
  }
}
