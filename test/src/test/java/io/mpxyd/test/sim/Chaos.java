package io.mpxyd.test.sim;

import io.mpxyd.test.sim.core.Clock;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;

/** Decides when faults strike. A run uses only some kinds, lest the crude ones hide the subtle. */
final class Chaos {
  private final World world;
  private final int[] left = new int[Fault.values().length];
  private final Set<Fault> forced = EnumSet.noneOf(Fault.class);
  private boolean costTime;

  Chaos(World world) {
    this.world = world;
  }

  void start() {
    int rarity = world.dice.of(1, 2, 3, 5, 10, 30);
    for (Fault fault : Fault.values()) {
      boolean used =
          fault.isOfCopier() ? world.plan.stages && world.dice.oneIn(3) : world.dice.oneIn(rarity);
      left[fault.ordinal()] = used ? world.dice.between(1, fault.limit) : 0;
    }
  }

  /** For scripts: it strikes once, at its next chance. */
  void force(Fault fault) {
    forced.add(fault);
  }

  void stop() {
    Arrays.fill(left, 0);
  }

  /** If it returns true, the caller must make the fault happen. */
  boolean strikes(Fault fault, Object victim) {
    if (left[fault.ordinal()] > 0 && world.dice.oneIn(fault.odds)) {
      left[fault.ordinal()]--;
    } else if (!forced.remove(fault)) {
      return false;
    }
    costTime |= fault.costsTime();
    world.coverage.count(fault);
    world.note(victim, "FAULT", fault);
    return true;
  }

  /** Up to a second, which no deadline of a link notices. */
  long shortPause() {
    return world.dice.upTo(1000) * Clock.MILLISECOND;
  }

  /** About as long as a link may be silent, or up to twice that. */
  long longPause() {
    return world.dice.between(Plan.FABRIC_TIMEOUT_MS * 3 / 4, Plan.FABRIC_TIMEOUT_MS * 2)
        * Clock.MILLISECOND;
  }

  /** Something was lost that only a timer brings again. */
  void allowTime() {
    costTime = true;
  }

  boolean hasCostTime() {
    return costTime;
  }

  /** The faults so far are over, and their consequences too. */
  void forget() {
    costTime = false;
  }

  /**
   * How long work may take. Without a fault that costs time it is less than a heartbeat, which
   * could otherwise make up for a lost wake-up.
   */
  long patience() {
    return costTime ? 150 * Clock.SECOND : Clock.SECOND;
  }
}
