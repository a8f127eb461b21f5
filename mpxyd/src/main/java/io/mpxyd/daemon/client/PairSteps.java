package io.mpxyd.daemon.client;

import static io.mpxyd.protocol.mix.MixPairState.ERR;
import static io.mpxyd.protocol.mix.MixPairState.INIT;
import static io.mpxyd.protocol.mix.MixPairState.RESET;
import static io.mpxyd.protocol.mix.MixPairState.RTR;
import static io.mpxyd.protocol.mix.MixPairState.RTS;
import static io.mpxyd.protocol.mix.MixPairState.SQD;
import static io.mpxyd.protocol.mix.MixPairState.SQE;
import static io.mpxyd.protocol.mix.PairAttribute.ACCESS_FLAGS;
import static io.mpxyd.protocol.mix.PairAttribute.AV;
import static io.mpxyd.protocol.mix.PairAttribute.CUR_STATE;
import static io.mpxyd.protocol.mix.PairAttribute.DEST_QPN;
import static io.mpxyd.protocol.mix.PairAttribute.EN_SQD_ASYNC_NOTIFY;
import static io.mpxyd.protocol.mix.PairAttribute.MAX_DEST_RD_ATOMIC;
import static io.mpxyd.protocol.mix.PairAttribute.MAX_QP_RD_ATOMIC;
import static io.mpxyd.protocol.mix.PairAttribute.MIN_RNR_TIMER;
import static io.mpxyd.protocol.mix.PairAttribute.PATH_MTU;
import static io.mpxyd.protocol.mix.PairAttribute.PKEY_INDEX;
import static io.mpxyd.protocol.mix.PairAttribute.PORT;
import static io.mpxyd.protocol.mix.PairAttribute.QKEY;
import static io.mpxyd.protocol.mix.PairAttribute.RETRY_CNT;
import static io.mpxyd.protocol.mix.PairAttribute.RNR_RETRY;
import static io.mpxyd.protocol.mix.PairAttribute.RQ_PSN;
import static io.mpxyd.protocol.mix.PairAttribute.SQ_PSN;
import static io.mpxyd.protocol.mix.PairAttribute.STATE;
import static io.mpxyd.protocol.mix.PairAttribute.TIMEOUT;

import java.util.List;

/** The steps between the states of a numbered pair, and the attributes that each takes. */
final class PairSteps {
  private static final int PLACE = PKEY_INDEX | PORT | ACCESS_FLAGS;
  private static final int RUNNING = CUR_STATE | ACCESS_FLAGS | MIN_RNR_TIMER;
  private static final int RETRIES = TIMEOUT | RETRY_CNT | RNR_RETRY | MAX_QP_RD_ATOMIC;
  private static final int ANSWERS = MAX_DEST_RD_ATOMIC | MIN_RNR_TIMER;

  private record Step(int from, int to, int needed, int optional) {}

  static final PairSteps CONNECTED =
      new PairSteps(
          new Step(RESET, INIT, PLACE, 0),
          new Step(INIT, INIT, 0, PLACE),
          new Step(
              INIT, RTR, AV | PATH_MTU | DEST_QPN | RQ_PSN | ANSWERS, PKEY_INDEX | ACCESS_FLAGS),
          new Step(RTR, RTS, RETRIES | SQ_PSN, RUNNING),
          new Step(RTS, RTS, 0, RUNNING),
          new Step(SQD, RTS, 0, RUNNING),
          new Step(RTS, SQD, 0, EN_SQD_ASYNC_NOTIFY),
          new Step(SQD, SQD, 0, PKEY_INDEX | ACCESS_FLAGS | RETRIES | ANSWERS));

  static final PairSteps DATAGRAMS =
      new PairSteps(
          new Step(RESET, INIT, PKEY_INDEX | PORT | QKEY, 0),
          new Step(INIT, INIT, 0, PKEY_INDEX | PORT | QKEY),
          new Step(INIT, RTR, 0, PKEY_INDEX | QKEY),
          new Step(RTR, RTS, SQ_PSN, CUR_STATE | QKEY),
          new Step(RTS, RTS, 0, CUR_STATE | QKEY),
          new Step(SQD, RTS, 0, CUR_STATE | QKEY),
          new Step(SQE, RTS, 0, CUR_STATE | QKEY),
          new Step(RTS, SQD, 0, EN_SQD_ASYNC_NOTIFY),
          new Step(SQD, SQD, 0, PKEY_INDEX | QKEY));

  private static final List<String> NAMES =
      List.of("RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR");

  private final List<Step> steps;

  private PairSteps(Step... steps) {
    this.steps = List.of(steps);
  }

  void check(int from, int to, int mask) {
    if (to >= NAMES.size()) {
      throw Refused.invalid("a queue pair has no state " + to);
    }
    String name = "from %s to %s".formatted(NAMES.get(from), NAMES.get(to));
    Step step =
        to == RESET || to == ERR
            ? new Step(from, to, 0, 0)
            : steps.stream()
                .filter(each -> each.from() == from && each.to() == to)
                .findAny()
                .orElseThrow(() -> Refused.invalid("a queue pair cannot go " + name));
    int missing = step.needed() & ~mask;
    int surplus = mask & ~(STATE | step.needed() | step.optional());
    if (missing != 0 || surplus != 0) {
      throw Refused.invalid(
          "the mask for the step %s lacks the bits %#x, and has %#x too many"
              .formatted(name, missing, surplus));
    }
  }
}
