package io.mpxyd.daemon.config;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The limits in force. */
public record Quotas(Map<Quota, Allowance> allowances) {
  public static final Quotas DEFAULTS = from(Quota::fallback);

  static Quotas from(Function<Quota, Allowance> source) {
    return new Quotas(
        Arrays.stream(Quota.values())
            .collect(Collectors.toUnmodifiableMap(quota -> quota, source)));
  }

  /** For what has one limit only. */
  public long most(Quota quota) {
    return of(quota).perUser();
  }

  public Allowance of(Quota quota) {
    return Objects.requireNonNull(allowances.get(quota));
  }
}
