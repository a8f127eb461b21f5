package io.mpxyd.protocol.mcm;

/** What a work request asks for, with verbs' numbers. */
public final class Opcode {
  public static final int WRITE = 0;
  public static final int WRITE_WITH_IMM = 1;
  public static final int SEND = 2;
  public static final int SEND_WITH_IMM = 3;
  public static final int READ = 4;
  public static final int COMPARE_AND_SWAP = 5;
  public static final int FETCH_AND_ADD = 6;
  public static final int RECEIVE = 7;

  private Opcode() {}

  public static boolean isOutbound(int opcode) {
    return opcode >= WRITE && opcode <= FETCH_AND_ADD;
  }

  public static boolean isSend(int opcode) {
    return opcode == SEND || opcode == SEND_WITH_IMM;
  }

  public static boolean isWrite(int opcode) {
    return opcode == WRITE || opcode == WRITE_WITH_IMM;
  }

  public static boolean isAtomic(int opcode) {
    return opcode == COMPARE_AND_SWAP || opcode == FETCH_AND_ADD;
  }

  /** Whether the payload travels with the request; otherwise a result comes back. */
  public static boolean carriesData(int opcode) {
    return opcode < READ;
  }

  /** Whether a request of that kind can travel in a run. */
  public static boolean isPlain(int opcode) {
    return opcode >= WRITE && opcode <= READ;
  }

  public static boolean hasImmediate(int opcode) {
    return opcode == WRITE_WITH_IMM || opcode == SEND_WITH_IMM;
  }

  public static boolean takesReceive(int opcode) {
    return opcode == WRITE_WITH_IMM || isSend(opcode);
  }
}
