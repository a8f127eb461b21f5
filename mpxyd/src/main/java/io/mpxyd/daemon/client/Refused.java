package io.mpxyd.daemon.client;

import io.mpxyd.protocol.mix.MixStatus;

/** A request that the daemon understood and will not carry out. The client stays. */
final class Refused extends RuntimeException {
  private static final long serialVersionUID = 1;

  final int status;

  Refused(int status, String why) {
    super(why, null, false, false);
    this.status = status;
  }

  static Refused invalid(String why) {
    return new Refused(MixStatus.EINVAL, why);
  }

  static Refused inUse(String why) {
    return new Refused(MixStatus.EADDRINUSE, why);
  }

  static Refused unknown(String kind, long id) {
    return invalid("this client has no " + kind + " " + id);
  }
}
