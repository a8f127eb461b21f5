package io.mpxyd.daemon.fabric;

import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds one route to a host with several addresses, for one waiter. Each address is tried when the
 * one before has failed or had its head start, and the first to answer wins.
 */
public final class AddressRace implements Router {
  private static final int HEAD_START_MS = 250;

  private final Router router;
  private final List<InetSocketAddress> others;
  private final Predicate<InetSocketAddress> hasRoute;
  private final Timers timers;
  private Runnable stop = () -> {};

  /** The others follow the address that find is given. One that has a route already goes first. */
  public AddressRace(
      Router router,
      Timers timers,
      List<InetSocketAddress> others,
      Predicate<InetSocketAddress> hasRoute) {
    this.router = router;
    this.timers = timers;
    this.others = others;
    this.hasRoute = hasRoute;
  }

  @Override
  public Route local() {
    return router.local();
  }

  @Override
  public void find(InetSocketAddress daemon, Waiter waiter) {
    Race race =
        new Race(
            Stream.concat(Stream.of(daemon), others.stream())
                .distinct()
                .sorted(Comparator.comparing(address -> !hasRoute.test(address)))
                .toList(),
            waiter);
    stop = race::stop;
    race.tryNext();
  }

  @Override
  public void cancel(InetSocketAddress daemon, Waiter waiter) {
    stop.run();
  }

  private record Failure(Cause cause, String text) {
    /** A daemon that answered says more than a dial that failed, and that more than none. */
    int weight() {
      return switch (cause) {
        case NOT_PERMITTED -> 0;
        case UNREACHABLE -> 1;
        default -> 2;
      };
    }
  }

  private final class Race {
    private final ArrayDeque<InetSocketAddress> untried;
    private final List<Attempt> running = new ArrayList<>();
    private final Timers.Timer headStart = timers.create(this::tryNext);
    private final Waiter waiter;
    private @Nullable Failure mostTelling;

    Race(List<InetSocketAddress> addresses, Waiter waiter) {
      untried = new ArrayDeque<>(addresses);
      this.waiter = waiter;
    }

    void tryNext() {
      Attempt attempt = new Attempt(untried.remove());
      running.add(attempt);
      headStart.cancel();
      if (!untried.isEmpty()) {
        headStart.startMs(HEAD_START_MS);
      }
      router.find(attempt.address, attempt);
    }

    void stop() {
      headStart.cancel();
      List<Attempt> losers = List.copyOf(running);
      running.clear();
      losers.forEach(attempt -> router.cancel(attempt.address, attempt));
    }

    private final class Attempt implements Waiter {
      final InetSocketAddress address;

      Attempt(InetSocketAddress address) {
        this.address = address;
      }

      @Override
      public void onRoute(Route route) {
        if (running.remove(this)) {
          stop();
          waiter.onRoute(route);
        }
      }

      @Override
      public void onNoRoute(Cause cause, String text) {
        if (!running.remove(this)) {
          return;
        }
        Failure failure = new Failure(cause, text);
        if (mostTelling == null || failure.weight() > mostTelling.weight()) {
          mostTelling = failure;
        }
        if (!untried.isEmpty()) {
          tryNext();
        } else if (running.isEmpty()) {
          waiter.onNoRoute(
              mostTelling.cause(), mostTelling.text() + ". The host's other addresses failed too");
        }
      }
    }
  }
}
