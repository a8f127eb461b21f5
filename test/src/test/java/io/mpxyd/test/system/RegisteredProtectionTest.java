package io.mpxyd.test.system;

import org.junit.jupiter.api.BeforeEach;

class RegisteredProtectionTest extends ProtectionTest {
  @BeforeEach
  void registerOnBothSides() {
    near = Registering.insteadOfAllocating(near);
    far = Registering.insteadOfAllocating(far);
  }
}
