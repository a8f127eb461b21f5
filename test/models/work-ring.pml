/*
 * A send or receive ring. One thread of the program posts, and sleeps while the ring is full. Another
 * sleeps until the first request has ended. The daemon polls, or sleeps until the doorbell.
 */

#include "ring.pml"

/* In words that only the other model needs. */
#define PATIENT NOTIFY
#define OTHER_WAITS NEWS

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

/* This sleep has a deadline, so it can end at any time. */
inline be_patient() {
  store_volatile(PATIENT, 1);
  d_step { fence(); memory[WAKE] = memory[WAKE] | 1 };
  store_volatile(PATIENT, 0);
  if
  :: PLANTED(patient_poster_wakes_nobody)
  :: else ->
     if
     :: LOAD(OTHER_WAITS) -> wake_sleepers()
     :: else
     fi
  fi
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
  if
  :: be_patient()
  :: true
  fi;
  await_released()
}

active proctype second_sleeper() {
  byte seen, old, wanted = 1;
  store_volatile(OTHER_WAITS, 1);
  await_released()
}

active proctype daemon() {
  byte seen, old, posted, finished;
  do
  :: finished < posted ->
     consume(finished, posted);
     if
     :: LOAD(PATIENT)
     :: true -> wake_sleepers()
     fi
  :: finished == posted && finished < MESSAGES -> watch(PRODUCED, finished); posted = seen
  :: else -> break
  od
}

HARDWARE
