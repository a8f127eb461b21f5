package io.mpxyd.test.system;

import org.junit.jupiter.api.BeforeEach;

class RegisteredOperationsTest extends OperationsTest {
  @BeforeEach
  void registerOnBothSides() {
    near = Registering.insteadOfAllocating(near);
    far = Registering.insteadOfAllocating(far);
  }

  /** Not a test here: a ByteBuffer ends at 2 GiB. */
  @Override
  void aGibibyteMovesInOneRequestAcrossTheFourthGibibyteOfARegion() {}
}
