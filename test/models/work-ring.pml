/*
 * A send or receive ring. One thread of the program posts, and sleeps while the ring is full. Another
 * sleeps until the first request has ended. The daemon polls, or sleeps until the doorbell.
 */

#include "ring.pml"

inline look() {
  seen = LOAD(RELEASED) >= wanted
}

inline await_released() {
  do
  :: look();
     if
     :: seen -> break
     :: else -> sleep_on_futex()
     fi
  od;
  seen = 0
}

active proctype poster() {
  byte seen, old, wanted, posted;
  do
  :: posted < MESSAGES ->
     wanted = (posted < SLOTS -> 0 : posted - SLOTS + 1);
     await_released();
     fill_slot(posted);
     posted++;
     produce(posted);
     notify_daemon()
  :: else -> break
  od;
  wanted = MESSAGES;
  await_released()
}

active proctype second_sleeper() {
  byte seen, old, wanted = 1;
  await_released()
}

active proctype daemon() {
  byte seen, old, posted, finished;
  do
  :: finished < posted -> consume(finished, posted); wake_sleepers()
  :: finished == posted && finished < MESSAGES -> watch(PRODUCED, finished); posted = seen
  :: else -> break
  od
}

HARDWARE
