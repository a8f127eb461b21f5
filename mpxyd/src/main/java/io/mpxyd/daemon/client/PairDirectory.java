package io.mpxyd.daemon.client;

import io.mpxyd.daemon.cm.CmConnection;
import io.mpxyd.daemon.cm.ConnectionManager;
import io.mpxyd.daemon.cm.Listener;
import io.mpxyd.daemon.datagram.Exchange;
import io.mpxyd.daemon.datagram.Intake;
import io.mpxyd.daemon.fabric.Claimant;
import io.mpxyd.daemon.fabric.tcp.TcpFabric;
import io.mpxyd.protocol.mcm.Cause;
import io.mpxyd.protocol.mcm.CmMessage;
import io.mpxyd.protocol.mcm.McmFeed;
import io.mpxyd.protocol.mcm.McmNumbers;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.random.RandomGenerator;
import org.agrona.collections.Int2ObjectHashMap;

/** The daemon's numbered pairs, and the listener for the requests that name one. */
final class PairDirectory implements Listener {
  private static final int FIRST_NUMBER = 2;
  private static final int LAST_NUMBER = 0xfffffe;

  final ConnectionManager manager;
  final TcpFabric tcp;
  final DaemonAddresses addresses;
  final boolean acrossUsers;
  final Exchange exchange;
  private final Accounts accounts;

  private final Int2ObjectHashMap<NumberedEndpoint> pairs = new Int2ObjectHashMap<>();
  private final RandomGenerator random;
  private int lastNumber;

  PairDirectory(
      ConnectionManager manager,
      TcpFabric tcp,
      Exchange exchange,
      Accounts accounts,
      boolean acrossUsers,
      RandomGenerator random) {
    this.exchange = exchange;
    this.accounts = accounts;
    this.manager = manager;
    this.tcp = tcp;
    this.acrossUsers = acrossUsers;
    this.random = random;
    addresses = new DaemonAddresses(tcp::settings, tcp.dialler(), random);
  }

  /** Numbers begin at random, so that a pair of another daemon or run seldom shares one. */
  int nextNumber() {
    if (lastNumber == 0) {
      lastNumber = random.nextInt(FIRST_NUMBER, LAST_NUMBER);
    }
    do {
      lastNumber = lastNumber == LAST_NUMBER ? FIRST_NUMBER : lastNumber + 1;
    } while (pairs.containsKey(lastNumber) || exchange.has(lastNumber));
    return lastNumber;
  }

  int add(NumberedEndpoint pair) {
    pairs.put(nextNumber(), pair);
    return lastNumber;
  }

  boolean has(int number) {
    return pairs.containsKey(number);
  }

  void remove(int number) {
    pairs.remove(number);
  }

  /** Every request is answered at once, so none is kept for a pair that may never want it. */
  @Override
  public boolean offer(CmConnection request) {
    ByteBuffer numbers = request.request().data();
    NumberedEndpoint target =
        numbers.capacity() < McmNumbers.LAYOUT.size()
            ? null
            : pairs.get(McmNumbers.TARGET.get(numbers));
    if (target != null) {
      target.offer(request);
    } else if (numbers.capacity() >= McmFeed.LAYOUT.size()
        && McmNumbers.TARGET.get(numbers) == McmFeed.TARGET) {
      admitFeed(request);
    }
    request.refuse(Cause.NO_LISTENER);
    return true;
  }

  @Override
  public void onWithdrawn(CmConnection request) {
    // None is left unanswered.
  }

  /** It belongs to no client here, so it is charged to its sender's user. */
  private void admitFeed(CmConnection request) {
    CmMessage asked = request.request();
    Optional<Runnable> refund =
        accounts.tryCharge(asked.user(), HeapCosts.CONNECTION + Intake.HEAP_BYTES);
    if (refund.isEmpty()) {
      request.refuse(Cause.NO_RESOURCES);
      return;
    }
    request.whenFree(refund.get());
    Intake intake = new Intake(exchange, asked, Endpoint.name(request.peer()), addresses.gid());
    Claimant sender = new Claimant(asked.user(), asked.client(), true);
    request.accept(
        new ConnectionManager.Party(
            intake, intake, sender, ByteBuffer.allocate(0), CmMessage.NO_ANNEX));
  }
}
