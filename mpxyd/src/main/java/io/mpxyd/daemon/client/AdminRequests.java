package io.mpxyd.daemon.client;

import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.protocol.Text;
import io.mpxyd.protocol.mix.MixEvict;
import io.mpxyd.protocol.mix.MixHdr;
import io.mpxyd.protocol.mix.MixStatus;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The administrator's requests to evict and to drain. Each is logged. */
final class AdminRequests {
  private static final Logger LOG = LoggerFactory.getLogger(AdminRequests.class);
  private static final long NO_UID = 0xffff_ffffL;

  private final Client admin;
  private final Admission admission;
  private final Collection<Client> sessions;

  AdminRequests(Client admin, Admission admission, Collection<Client> sessions) {
    this.admin = admin;
    this.admission = admission;
    this.sessions = sessions;
  }

  void evict(ByteBuffer request) {
    requireAdministrator();
    int kind = MixHdr.REQ_ID.get(request);
    long subject = MixEvict.SUBJECT.getLong(request);
    long refuseMs = MixEvict.REFUSE_MS.getLong(request);
    if (refuseMs < 0 || refuseMs > MixEvict.LONGEST_REFUSAL_MS) {
      throw Refused.invalid("a user can be refused for at most 365 days");
    }
    if (kind >= MixEvict.USER && (subject < 0 || subject >= NO_UID)) {
      throw Refused.invalid("a user id is below " + NO_UID);
    }
    String reason = Text.printable(MixEvict.REASON.get(request, 0));
    String eviction =
        "by %s: %s".formatted(who(), reason.isBlank() ? "no reason was given" : reason);
    List<Client> victims =
        switch (kind) {
          case MixEvict.CLIENT ->
              require(find(each -> each.id == subject), "there is no client " + subject);
          case MixEvict.PROCESS ->
              require(
                  find(each -> subject != 0 && each.socket.credentials().pid() == subject),
                  "process " + subject + " has no client");
          case MixEvict.USER -> ofUser(subject, refuseMs, eviction);
          case MixEvict.READMIT -> readmit(subject);
          default -> throw Refused.invalid("EVICT has an unknown kind of subject");
        };
    if (kind != MixEvict.USER && refuseMs > 0) {
      victims.stream().map(Client::uid).distinct().forEach(uid -> refuse(uid, refuseMs, eviction));
    }
    for (Client victim : victims) {
      LOG.warn("{}, number {}, is evicted {}", victim, victim.id, eviction);
      victim.count(Counter.CLIENTS_EVICTED);
      victim.timers.run(() -> victim.evict("this program was evicted " + eviction));
    }
    MixEvict.CLIENTS.put(request, victims.size());
    admin.respond(request);
  }

  void drain(ByteBuffer request) {
    requireAdministrator();
    boolean begins = MixHdr.REQ_ID.get(request) != 0;
    if (begins != admission.isDraining()) {
      admission.setDraining(begins);
      if (begins) {
        LOG.warn("a drain is begun by {}: new clients and connections are refused", who());
      } else {
        LOG.warn("the drain is cancelled by {}", who());
      }
    }
    admin.respond(request);
  }

  private List<Client> ofUser(long uid, long refuseMs, String eviction) {
    List<Client> found = find(each -> each.uid() == uid);
    if (refuseMs == 0) {
      return require(found, "uid " + uid + " has no client");
    }
    refuse(uid, refuseMs, eviction);
    return found;
  }

  private void refuse(long uid, long refuseMs, String eviction) {
    LOG.warn("uid {} is refused for {} s {}", uid, (refuseMs + 999) / 1000, eviction);
    admission.refuse(uid, refuseMs, eviction);
  }

  private List<Client> readmit(long uid) {
    if (!admission.readmit(uid)) {
      throw Refused.invalid("uid " + uid + " is not being refused");
    }
    LOG.warn("uid {} is admitted again by {}", uid, who());
    return List.of();
  }

  private List<Client> find(Predicate<Client> meant) {
    return sessions.stream().filter(Client::isAttached).filter(meant).toList();
  }

  private static List<Client> require(List<Client> found, String absence) {
    if (found.isEmpty()) {
      throw Refused.invalid(absence + ": 'mpxy top' lists those that are attached now");
    }
    return found;
  }

  private String who() {
    return "%s (uid %d)"
        .formatted(admin.name().isEmpty() ? "the administrator" : admin.name(), admin.uid());
  }

  private void requireAdministrator() {
    if (!admin.socket.isAdminSocket() || !admin.socket.isPrivileged()) {
      throw new Refused(
          MixStatus.EPERM,
          "only root and the daemon's user may do that, and only through the admin socket");
    }
  }
}
