package io.mpxyd.test.device;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Tests that use the guest's devices, and may change its network. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Tag("verbs")
@EnabledIfEnvironmentVariable(
    named = "SOFT_ROCE_GUEST",
    matches = "1",
    disabledReason = "it needs the Soft-RoCE guest: run mvn verify -Psoft-roce")
public @interface OnSoftRoce {}
