package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Connection;
import io.mpxyd.daemon.fabric.Lane;
import io.mpxyd.daemon.fabric.LinkedRoute;
import io.mpxyd.daemon.stats.Counter;
import io.mpxyd.daemon.stats.LinkState;
import io.mpxyd.daemon.stats.Words;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.IpAddresses;
import io.mpxyd.protocol.Limits;
import io.mpxyd.protocol.link.ControlFrame;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.stat.Row;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of another daemon, and the link to it on each rail. It outlives its links: while it has
 * none its connections pause, and they break only when it has been silent or let no work through
 * for the time-out, or turns out to have restarted or to have given up on us.
 */
final class Peer implements LinkedRoute {
  private static final Logger LOG = LoggerFactory.getLogger(Peer.class);

  final long incarnation;

  /** A fault in any of its timers loses this peer. */
  final Timers timers;

  boolean hasVerbs;
  boolean takesAnnex;
  boolean carriesStreams;

  private final TcpFabric fabric;
  private final boolean weDialled;
  private final long ourSession;
  private final Rail[] rails = new Rail[Limits.MAX_RAILS];
  private final List<Link> links = new ArrayList<>();
  private final Map<Integer, TcpLane> lanes = new LinkedHashMap<>();
  private final Timers.Timer deadline;
  private InetSocketAddress address;
  private Terms latest;
  private @Nullable Identity identity;
  private long theirSession;
  private long lastHeard;
  private int turn;
  private String whyCut = "";
  private String whyNotBack = "";

  /** Whether the last link to be cut had stood for a while and carried nothing. */
  private boolean cutWhileBlocked;

  /**
   * From a cut that leaves no link in use, until a new one has shown that the peer remembers us.
   */
  private boolean paused;

  private boolean lost;

  Peer(TcpFabric fabric, Handshake.Met met, long ourSession) {
    this.fabric = fabric;
    this.ourSession = ourSession;
    timers = fabric.timers.guardedBy(this::onFault);
    incarnation = met.incarnation();
    address = Objects.requireNonNullElse(met.dialled(), met.address());
    weDialled = met.dialled() != null;
    latest = met.terms();
    Arrays.setAll(rails, index -> new Rail(fabric, this, index));
    deadline = timers.create(this::onDeadline);
  }

  @Override
  public Optional<InetSocketAddress> peer() {
    return Optional.of(address);
  }

  @Override
  public String fabric() {
    return TcpFabric.NAME;
  }

  @Override
  public boolean isEncrypted() {
    return links.isEmpty()
        ? fabric.settings().encrypts()
        : links.stream().allMatch(Link::isEncrypted);
  }

  @Override
  public boolean carriesStreams() {
    return carriesStreams;
  }

  @Override
  public String describeKeys() {
    return latest.describeKeys();
  }

  @Override
  public long timeoutMs() {
    return fabric.settings().timeoutMs();
  }

  @Override
  public void ping(Echo echo) {
    if (links.isEmpty()) {
      echo.onNoRoute(Cause.LINK_LOST, explainLoss(whyCut, remedy()));
    } else {
      links.get(0).pings().add(echo);
    }
  }

  @Override
  public void cancel(Echo echo) {
    links.forEach(link -> link.pings().cancel(echo));
  }

  @Override
  public Optional<String> explainDelay(Echo echo) {
    return links.stream().flatMap(link -> link.pings().explainDelay(echo).stream()).findFirst();
  }

  /** With no link the message is dropped, and sent again when there is one. */
  @Override
  public void send(CmMessage message, @Nullable Lane after) {
    Link link = after instanceof TcpLane lane ? lane.lastLink() : null;
    if (!links.isEmpty()) {
      (link != null && links.contains(link) ? link : links.get(0)).send(message);
    }
  }

  @Override
  public Lane open(Ends ends, Connection connection) {
    TcpLane lane = new TcpLane(this, ends, connection);
    lanes.put(ends.ourNumber(), lane);
    if (ends.weAsked()) {
      lane.startOn(leastQueued());
    }
    return lane;
  }

  @Override
  public boolean hasVerbs() {
    return hasVerbs;
  }

  @Override
  public void offer(ControlFrame.Verbs offer) {
    if (!links.isEmpty()) {
      links.get(0).send(offer);
    }
  }

  @Override
  public String toString() {
    return "the daemon at " + IpAddresses.format(address);
  }

  long now() {
    return fabric.timers.now();
  }

  List<Link> links() {
    return links;
  }

  @Nullable Link linkOn(int rail) {
    return rails[rail].link;
  }

  /** Whether a dial of ours has found it there. */
  boolean wasFoundAt(InetSocketAddress other) {
    return Arrays.stream(rails).anyMatch(rail -> rail.hasLedTo(other));
  }

  boolean has(Identity other) {
    return identity != null && identity.matches(other);
  }

  boolean isOverdue(long progressedAt) {
    return now() - progressedAt >= fabric.timeoutNanos();
  }

  void describe(ToLongFunction<String> credits, Consumer<Row> rows) {
    String name = IpAddresses.format(address);
    links.forEach(link -> rows.accept(link.describe(name, credits.applyAsLong(name))));
    if (links.isEmpty() && isWorthDialling()) {
      rows.accept(
          new Row.Link(
              name, fabric(), Words.of(LinkState.CONNECTING), 0, lanes.size(), 0, isEncrypted()));
    }
  }

  void remove(TcpLane lane) {
    lanes.remove(lane.ourNumber);
  }

  void prove(Handshake.Met met, InetSocketAddress dialled) {
    rails[met.rail()].prove(dialled);
    latest = met.terms();
  }

  void addLink(Stream stream, Handshake.Met met) {
    int rail = met.rail();
    Link replaced = rails[rail].link;
    if (links.isEmpty() && !fabric.events.isInUse(this)) {
      theirSession = 0; // It can have forgotten nothing that matters now.
      lastHeard = now();
    }
    Link link = new Link(fabric, this, stream, met);
    link.send(new ControlFrame.Join(ourSession, met.ourRails()));
    links.add(link);
    rails[rail].onLink(link);
    deadline.cancel();
    fabric.counters.increment(Counter.LINKS_OPENED);
    if (replaced != null) {
      paused = true;
      replaced.cut("it has opened a new one");
    }
  }

  void onJoin(Link link, ControlFrame.Join join) {
    if (join.session() < theirSession) {
      link.cut("it was left from before");
      return;
    }
    if (identity == null) {
      identity = new Identity(link.met.address(), join.rails().get(0), link.met.source());
      address = weDialled ? address : identity.advertised();
      fabric.onIdentified(this, identity);
    }
    if (!link.joined) {
      link.joined = true;
      int rail = link.met.rail();
      LOG.info("linked with {}{}", this, rail == 0 ? "" : " on rail " + (rail + 1));
    }
    if (theirSession != 0 && join.session() > theirSession) {
      fabric.events.onForgotten(
          this, explainLoss("it gave up waiting for us", "see its log, and connect again"));
    }
    theirSession = join.session();
    if (paused) {
      paused = false;
      resume();
      Arrays.stream(rails).forEach(Rail::wakeUp);
    }
    int pairs = Math.min(join.rails().size(), fabric.settings().listen().size());
    for (int rail = 0; rail < pairs; rail++) {
      rails[rail].claim(join.rails().get(rail), weDialled);
    }
  }

  /** The accepting side learns which link the other has chosen from the first frame for it. */
  void onFirstSight(Link link, int number) {
    TcpLane lane = lanes.get(number);
    if (lane != null) {
      lane.startOn(link);
    }
  }

  void onResume(Link link, ControlFrame.Resume resume) {
    TcpLane lane = lanes.get(resume.connection());
    if (lane != null && lane.onResume(link, resume)) {
      onNoProgress();
    }
  }

  void onLinkCut(Link link, String why) {
    links.remove(link);
    if (link.joined) {
      lastHeard = Math.max(lastHeard, link.lastHeard());
    }
    whyCut = why;
    whyNotBack = "";
    cutWhileBlocked = link.isBlockedSince(link.lastEchoed());
    boolean overdue = false;
    for (TcpLane lane : lanes.values()) {
      overdue |= lane.onLinkLost(link);
    }
    if (overdue) {
      onNoProgress();
      return;
    }
    if (!lanes.isEmpty()) {
      fabric.errors.report(
          Counter.LINKS_CUT,
          "a link to " + this,
          "it was cut (" + why + "), and is being dialled again");
    }
    Rail rail = rails[link.met.rail()];
    if (rail.link == link) {
      rail.onLinkLost();
    }
    if (links.isEmpty()) {
      paused = true;
      deadline.startAt(lastHeard + fabric.timeoutNanos());
    } else if (!paused) {
      resume();
    }
  }

  /** An idle peer is only remembered for a while, in case it repeats a request that was refused. */
  boolean isWorthDialling() {
    return !links.isEmpty() || fabric.events.isInUse(this);
  }

  void onRedialFailed(String text) {
    whyNotBack = text;
  }

  /**
   * Drops the links that fabric_peers no longer allows, and the peer with the last of them. Those
   * on outdated terms are dialled again.
   */
  void enforcePolicy() {
    List<Link> barred = links.stream().filter(link -> !fabric.allows(link.met)).toList();
    if (!barred.isEmpty() && barred.size() == links.size()) {
      giveUp(
          Cause.NOT_PERMITTED,
          explainLoss("our daemon's fabric_peers no longer has it", "add it there, and reload"));
    } else {
      barred.forEach(link -> link.cut("fabric_peers no longer allows it"));
      for (Link link : List.copyOf(links)) {
        link.met.terms().outdatedBy(fabric.settings()).ifPresent(link::cut);
      }
    }
  }

  /** Another daemon answers at its address. */
  void onSuccessor() {
    if (links.isEmpty()) {
      lose("it has restarted", "connect again");
    } else {
      links.forEach(Link::ping); // A host that has restarted resets them.
    }
  }

  /** Resuming might only meet the same again, so its connections end. */
  void onFault(RuntimeException fault) {
    fabric.errors.reportInternal(toString(), fault);
    lose("an internal error", "see our daemon's log, and connect again");
  }

  void lose(String why, String remedy) {
    close(Cause.LINK_LOST, explainLoss(why, remedy));
  }

  void close(Cause cause, String text) {
    if (!lost) {
      lost = true;
      deadline.cancel();
      Arrays.stream(rails).forEach(Rail::stop);
      links.forEach(link -> link.close(cause, text));
      links.clear();
      fabric.onLost(this, !lanes.isEmpty(), cause, text);
    }
  }

  private void giveUp(Cause cause, String text) {
    links.forEach(link -> link.sayBye(cause));
    close(cause, text);
  }

  private void onDeadline() {
    lose(
        "%s, and it did not come back within fabric_timeout_ms, %d ms"
            .formatted(whyCut, timeoutMs()),
        remedy());
  }

  private void onNoProgress() {
    String why =
        "new links stand, but no data has crossed them for fabric_timeout_ms, %d ms"
            .formatted(timeoutMs());
    String remedy =
        cutWhileBlocked
            ? "large packets seem to be dropped, so " + NetworkFailure.CHECK_MTU
            : "each is soon cut (%s), so check any firewall, NAT or relay between the hosts"
                .formatted(whyCut);
    giveUp(Cause.LINK_LOST, explainLoss(why, remedy));
  }

  private String remedy() {
    return whyNotBack.isEmpty()
        ? "check that it runs and can be reached, then connect again"
        : whyNotBack + "; then connect again";
  }

  private String explainLoss(String why, String remedy) {
    return "the link to %s was lost (%s): %s".formatted(this, why, remedy);
  }

  private void resume() {
    for (TcpLane lane : lanes.values()) {
      if (lane.needsLink()) {
        fabric.counters.increment(Counter.CONNECTIONS_RESUMED);
        lane.moveTo(leastQueued());
      }
    }
    fabric.events.onResumed(this);
  }

  /** In turn among equals. */
  private Link leastQueued() {
    turn = (turn + 1) % links.size();
    Link best = links.get(turn);
    for (int i = 1; i < links.size(); i++) {
      Link link = links.get((turn + i) % links.size());
      if (link.queuedBytes() < best.queuedBytes()) {
        best = link;
      }
    }
    return best;
  }
}
