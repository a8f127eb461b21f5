package io.mpxyd.test.verbs;

import java.util.ArrayList;
import java.util.List;

/**
 * A run of one of Debian's programs. In its commands HOST and PORT stand for the server's.
 *
 * @param payloadBytes the least that it moves, both ways together
 * @param success a pattern in the client's output
 */
record StockProgram(String server, String client, long payloadBytes, String success) {
  private static final int ITERATIONS = 200;
  private static final int KIB = 1024;

  static List<StockProgram> all() {
    List<StockProgram> all = new ArrayList<>();
    for (String variant :
        List.of(
            "ibv_rc_pingpong",
            "ibv_rc_pingpong -e",
            "ibv_rc_pingpong -N",
            "ibv_rc_pingpong -g 0",
            "ibv_srq_pingpong",
            "ibv_srq_pingpong -e")) {
      String command = variant + " -p PORT -c -s 16384 -n " + ITERATIONS;
      all.add(alike(command, "HOST", 2L * ITERATIONS * 16 * KIB, ITERATIONS + " iters in"));
    }
    for (String variant : List.of("", " -e", " -g 0")) {
      String command = "ibv_ud_pingpong%s -p PORT -c -s 4096 -n %d".formatted(variant, ITERATIONS);
      all.add(alike(command, "HOST", 2L * ITERATIONS * 4 * KIB, ITERATIONS + " iters in"));
    }
    String rping = "rping -a HOST -p PORT -V -v -C 20 -S 2000 ";
    all.add(new StockProgram(rping + "-s", rping + "-c", 2 * 20 * 2000, "rdma-ping-19:"));
    all.add(alike("ucmatose -p PORT -c 4 -C 10 -S 1000", "-s HOST", 80_000, "return status 0"));
    all.add(alike("udaddy -c 4 -C 10 -S 1000", "-s HOST", 80_000, "return status 0"));
    all.add(new StockProgram("rdma_server -p PORT", "rdma_client -p PORT -s HOST", 32, "end 0"));
    addPerftest(all);
    addQperf(all);
    addFio(all);
    for (String provider : List.of("scm", "cma", "ucm")) {
      String dtest = "env DAT_OVERRIDE=dat.conf dtest -b 4096 -P " + provider;
      all.add(alike(dtest + " -B 100", "-h HOST", 2 * 100 * 4096, "PASSED"));
      all.add(alike(dtest + " -D", "-h HOST", 2 * 1000 * 4096, "PASSED"));
    }
    return all;
  }

  private static void addPerftest(List<StockProgram> all) {
    // Its defaults: more datagrams than it posts receives for, which it expects all to arrive.
    all.add(alike("ib_send_bw -F -p PORT -c UD", "HOST", 1000L * 4 * KIB, "\n 4096 +1000 +[0-9]"));
    all.add(alike("ib_send_lat -F -p PORT -c UD -R", "HOST", 2 * 1000 * 2, "\n 2 +1000 +[0-9]"));
    all.add(alike("ib_send_lat -F -p PORT -c UD", "HOST", 2 * 1000 * 2, "\n 2 +1000 +[0-9]"));
    for (String operation : List.of("send", "write", "read", "atomic")) {
      for (String measure : List.of("bw", "lat")) {
        boolean atomic = operation.equals("atomic");
        int bytes = atomic ? 8 : measure.equals("bw") ? 64 * KIB : 64;
        String command =
            "ib_%s_%s -F -p PORT -n %d %s"
                .formatted(operation, measure, ITERATIONS, atomic ? "" : "-s " + bytes);
        String result = "\n %d +%d +[0-9]".formatted(bytes, ITERATIONS);
        all.add(alike(command, "HOST", (long) ITERATIONS * bytes, result));
        all.add(alike(command + " -R", "HOST", (long) ITERATIONS * bytes, result));
      }
    }
  }

  /** It runs for a time, so the test takes the payload from what it prints. */
  private static void addQperf(List<StockProgram> all) {
    for (String test :
        List.of(
            "ver_rc_fetch_add",
            "ver_rc_compare_swap",
            "rc_fetch_add_mr",
            "rc_compare_swap_mr",
            "rc_bw",
            "rc_bi_bw",
            "rc_lat",
            "rc_rdma_read_bw",
            "rc_rdma_read_lat",
            "rc_rdma_write_bw",
            "rc_rdma_write_lat",
            "rc_rdma_write_poll_lat",
            "ud_lat",
            "-cm1 rc_bw",
            "-cm1 rc_lat")) {
      String client = "HOST -t 1 -uu -vvs " + test;
      all.add(alike("qperf -lp PORT", client, 8, "(bw|latency|msg_rate) += +[1-9]"));
    }
  }

  private static void addFio(List<StockProgram> all) {
    // It asks for no retries at a missing receive, so the server posts one for every block at once.
    String fio = "fio --name=job --ioengine=rdma --port=PORT --bs=64k --size=4m --iodepth=64 ";
    // Only sends pass through the server's own code, which can check them.
    String check = " --verify=pattern --verify_pattern=0x1234abcd";
    for (String verb : List.of("send", "write", "read")) {
      all.add(
          new StockProgram(
              fio + "--rw=read" + (verb.equals("send") ? check : ""),
              fio + "--rw=write --hostname=HOST --do_verify=0 --verb=" + verb + check,
              4 * KIB * KIB,
              "err= 0"));
    }
  }

  private static StockProgram alike(String both, String forClient, long bytes, String success) {
    return new StockProgram(both, both + " " + forClient, bytes, success);
  }

  String name() {
    return server.replaceFirst("^env \\S+ ", "").split(" ", -1)[0];
  }

  boolean isAtomic() {
    return client.matches(".*(atomic|fetch_add|compare_swap).*");
  }

  @Override
  public String toString() {
    return client;
  }
}
