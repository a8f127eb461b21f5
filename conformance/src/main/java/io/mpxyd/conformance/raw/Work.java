package io.mpxyd.conformance.raw;

import io.mpxyd.protocol.mcm.Opcode;
import java.util.List;

/** A request to post. It is signalled unless it says otherwise. */
public record Work(
    int opcode,
    List<Span> spans,
    Handle remote,
    int immediate,
    long operand,
    long swap,
    boolean signalled) {
  private static final Handle NOWHERE = new Handle(0, 0);

  public static Work of(int opcode, Handle remote, Span... spans) {
    return new Work(opcode, List.of(spans), remote, 0, 0, 0, true);
  }

  public static Work receive(Span... spans) {
    return of(Opcode.RECEIVE, NOWHERE, spans);
  }

  public static Work send(Span... spans) {
    return of(Opcode.SEND, NOWHERE, spans);
  }

  public static Work write(Handle target, Span... spans) {
    return of(Opcode.WRITE, target, spans);
  }

  public static Work read(Handle source, Span... spans) {
    return of(Opcode.READ, source, spans);
  }

  public static Work fetchAndAdd(Handle word, long operand) {
    return new Work(Opcode.FETCH_AND_ADD, List.of(), word, 0, operand, 0, true);
  }

  public static Work compareAndSwap(Handle word, long operand, long swap) {
    return new Work(Opcode.COMPARE_AND_SWAP, List.of(), word, 0, operand, swap, true);
  }

  /** Makes a SEND or a WRITE one with an immediate. */
  public Work withImmediate(int value) {
    int with = Opcode.isSend(opcode) ? Opcode.SEND_WITH_IMM : Opcode.WRITE_WITH_IMM;
    return new Work(with, spans, remote, value, 0, 0, signalled);
  }

  public Work unsignalled() {
    return new Work(opcode, spans, remote, immediate, operand, swap, false);
  }

  public boolean isReceive() {
    return opcode == Opcode.RECEIVE;
  }

  public int length() {
    return Opcode.isAtomic(opcode) ? Long.BYTES : spans.stream().mapToInt(Span::length).sum();
  }
}
