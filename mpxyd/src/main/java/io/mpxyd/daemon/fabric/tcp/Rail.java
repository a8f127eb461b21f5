package io.mpxyd.daemon.fabric.tcp;

import io.mpxyd.daemon.fabric.Route;
import io.mpxyd.daemon.fabric.Router;
import io.mpxyd.daemon.time.Timers;
import io.mpxyd.protocol.mcm.Cause;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Keeps one link to a peer standing: dials it again, with back-off, for as long as it is down. */
final class Rail implements Router.Waiter {
  private static final int FIRST_PAUSE_MS = 5;

  @Nullable Link link;

  private final TcpFabric fabric;
  private final Peer peer;
  private final int number;
  private final Timers.Timer timer;
  private @Nullable InetSocketAddress address;

  /** Whether a dial of ours has reached the peer there. If not, the address is only its claim. */
  private boolean proven;

  private @Nullable InetSocketAddress dialling;
  private long pauseMs;

  Rail(TcpFabric fabric, Peer peer, int number) {
    this.number = number;
    this.fabric = fabric;
    this.peer = peer;
    timer = peer.timers.create(this::onTimer);
  }

  boolean hasLedTo(InetSocketAddress other) {
    return proven && other.equals(address);
  }

  void prove(InetSocketAddress dialled) {
    address = dialled;
    proven = true;
  }

  /** The side that dialled first also opens the other rails; the other gives it a head start. */
  void claim(InetSocketAddress advertised, boolean weLead) {
    // Behind another NAT, a peer can have our own address.
    if (address == null && !fabric.own().includes(advertised)) {
      address = advertised;
      if (link == null) {
        redial(weLead);
      }
    }
  }

  /** Another rail has a link again. */
  void wakeUp() {
    if (link == null && dialling == null && address != null) {
      redial(proven);
    }
  }

  void onLink(Link standing) {
    link = standing;
    if (dialling == null) {
      timer.cancel();
    }
  }

  void onLinkLost() {
    link = null;
    redial(proven);
  }

  void stop() {
    timer.cancel();
    InetSocketAddress cancelled = dialling;
    dialling = null;
    if (cancelled != null) {
      fabric.cancel(cancelled, this);
    }
  }

  @Override
  public void onRoute(Route route) {
    onDialEnded();
  }

  @Override
  public void onNoRoute(Cause cause, String text) {
    peer.onRedialFailed(text);
    onDialEnded();
  }

  private void redial(boolean atOnce) {
    pauseMs = atOnce ? 0 : longestPauseMs() / 4;
    if (dialling == null) {
      timer.startMs(pauseMs);
    }
  }

  private void onDialEnded() {
    if (dialling != null) {
      dialling = null;
      timer.cancel();
      if (link == null) {
        pauseMs = Math.min(Math.max(2 * pauseMs, FIRST_PAUSE_MS), longestPauseMs());
        timer.startMs(pauseMs);
      }
    }
  }

  private void onTimer() {
    // A fresh dial beats waiting for the kernel, whose own retries back off past the time-out.
    stop();
    if (link == null && address != null && peer.isWorthDialling() && fabric.mayDial(address)) {
      dialling = address;
      timer.startMs(fabric.settings().timeoutMs() / 5);
      fabric.dial(address, number, this);
    }
  }

  private long longestPauseMs() {
    return fabric.settings().timeoutMs() / 10;
  }
}
