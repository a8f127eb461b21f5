package io.mpxyd.daemon.memory;

/** A protection zone: a grant works only on queue pairs of its own zone. */
public final class Zone {
  private int users;

  public void addUser() {
    users++;
  }

  public void removeUser() {
    users--;
  }

  public boolean isInUse() {
    return users > 0;
  }
}
