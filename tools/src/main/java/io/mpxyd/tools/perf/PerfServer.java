package io.mpxyd.tools.perf;

import io.mpxyd.provider.Adapter;
import io.mpxyd.provider.ConnectionRequest;
import io.mpxyd.provider.Endpoint;
import io.mpxyd.provider.Listener;
import io.mpxyd.tools.console.Console;
import io.mpxyd.tools.console.Failure;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** The side that listens. It serves one run, by the plan of whoever dials. */
public final class PerfServer {
  /** The dialling side's plan, and what that side measured. */
  public record Run(Plan plan, Result result) {}

  private final Plan plan;
  private final Session session;
  private final boolean pingPong;

  private PerfServer(Plan plan, Session session) {
    this.plan = plan;
    this.session = session;
    pingPong = plan.isPingPong();
  }

  /** Closes the listener once a client has been accepted. */
  public static Run serve(Adapter adapter, Listener listener) {
    while (true) {
      Optional<Run> run =
          listener.awaitRequest(Session.PATIENCE).flatMap(request -> answer(adapter, request));
      if (run.isPresent()) {
        return run.get();
      }
    }
  }

  private static Optional<Run> answer(Adapter adapter, ConnectionRequest request) {
    Optional<Greeting> greeting = Greeting.fromBytes(request.privateData());
    if (greeting.isEmpty()) {
      request.reject("this port is for mpxy perf".getBytes(StandardCharsets.US_ASCII));
      Console.progress("refused " + request.peer() + ", which is not 'mpxy perf'; still waiting");
      return Optional.empty();
    }
    Plan plan = greeting.get().plan();
    try (Buffers buffers = new Buffers(adapter, plan)) {
      if (plan.verify() && plan.op() == Op.READ) {
        for (int slot = 0; slot < plan.buffers(); slot++) {
          Payload.fill(buffers.incoming(slot), plan.size(), slot);
        }
      }
      byte[] answer = new Greeting(buffers.handle(), plan).toBytes();
      try (Endpoint endpoint = request.accept(Session.options(plan, true).privateData(answer))) {
        request.listener().close();
        Console.progress("serving " + request.peer() + ", which asks for " + plan);
        Session session = new Session(plan, buffers, endpoint, true);
        return Optional.of(new Run(plan, new PerfServer(plan, session).serve()));
      }
    }
  }

  private Result serve() {
    try {
      Session.Signal signal = awaitSignal();
      for (; signal.code() != Session.END; signal = awaitSignal()) {
        check(Long.parseLong(signal.text()));
        session.signal(Session.AGREED, "");
      }
      Result result = Result.decode(signal.text());
      session.signal(Session.AGREED, "");
      return result;
    } catch (NumberFormatException garbled) {
      throw session.giveUp(new Failure("a signal was garbled: run the same mpxy on both sides"));
    } catch (Failure failure) {
      throw session.giveUp(failure);
    }
  }

  private Session.Signal awaitSignal() {
    while (!session.hasSignal()) {
      respond();
    }
    return session.takeSignal();
  }

  private void respond() {
    session.advance();
    if (pingPong && session.posted() < session.arrived()) {
      session.post();
    }
  }

  private void check(long sent) {
    if (plan.op() == Op.WRITE && plan.verify()) {
      while (session.arrived() < sent) {
        session.acceptWrite();
      }
    }
    if (plan.op().takesReceive()) {
      Session.expect("the number of messages that arrived", sent, session.arrived());
    }
  }
}
