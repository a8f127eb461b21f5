/*
 * What both kinds of ring share, as Ring, ReadyMap, Watches and the library's waiting have it.
 * No wait has a deadline, so a lost wake-up leaves a thread stuck: spin's "invalid end state".
 * Each process has the variables seen and old.
 */

#include "memory.pml"

/* The kernel's: the eventfd has an edge that epoll has not reported; who is in FUTEX_WAIT. */
bit doorbell;
byte asleep;

inline fill_slot(position) {
  store_plain(HEAD(position), position + 1);
  store_plain(TAIL(position), position + 1)
}

inline read_slot(position) {
  assert(LOAD(HEAD(position)) == position + 1);
  assert(LOAD(TAIL(position)) == position + 1)
}

inline produce(position) {
  if
  :: PLANTED(produced_is_a_plain_store) ->
     store_plain(PRODUCED, position); d_step { fence() }
  :: PLANTED(produced_is_a_release_store) -> store_release(PRODUCED, position)
  :: else -> store_volatile(PRODUCED, position)
  fi
}

inline release(position) {
  if
  :: PLANTED(released_is_a_release_store) -> store_release(RELEASED, position)
  :: else -> store_volatile(RELEASED, position)
  fi
}

/* Reads the entries from that position to the end, and releases them together. */
inline consume(position, end) {
  if
  :: PLANTED(slot_is_released_before_it_is_read) -> release(end)
  :: else
  fi;
  do
  :: position < end -> read_slot(position); position++
  :: else -> break
  od;
  release(end)
}

/* The client, after it has moved its position. */
inline notify_daemon() {
  old = LOAD(UNWATCHED);
  if
  :: old -> exchange(UNWATCHED, 0, old)
  :: else
  fi;
  if
  :: old ->
     if
     :: PLANTED(doorbell_comes_before_the_bit) ->
        d_step { fence(); doorbell = 1 }; exchange(READY_BIT, 1, old)
     :: else -> exchange(READY_BIT, 1, old); d_step { fence(); doorbell = 1 }
     fi
  :: else
  fi;
  old = 0
}

/* The daemon, until the client's position in that word is past the known one. */
inline watch(word, known) {
  do
  :: seen = LOAD(word);
     if
     :: seen > known -> break
     :: else
     fi;
     if
     :: PLANTED(unwatched_is_a_release_store) -> store_release(UNWATCHED, 1)
     :: else -> store_volatile(UNWATCHED, 1)
     fi;
     if
     :: PLANTED(daemon_does_not_look_again)
     :: else -> seen = LOAD(word)
     fi;
     if
     :: seen > known -> store_volatile(UNWATCHED, 0); break
     :: else
     fi;
     do
     :: d_step { doorbell -> fence(); doorbell = 0 };
        old = LOAD(READY_BIT);
        if
        :: old -> exchange(READY_BIT, 0, old); break
        :: else
        fi
     od
  od;
  old = 0
}

/* Any thread, after a change that a sleeper's condition can see. */
inline wake_sleepers() {
  old = LOAD(WAKE);
  if
  :: old & 1 ->
     if
     :: PLANTED(waker_clears_the_bit_instead_of_counting) -> seen = old - 1
     :: else -> seen = old + 1
     fi;
     d_step {
       fence();
       if
       :: memory[WAKE] == old -> memory[WAKE] = seen; old = 1
       :: else -> old = 0
       fi
     }
  :: else -> old = 0
  fi;
  if
  :: old -> asleep = 0
  :: else
  fi;
  old = 0; seen = 0
}

/* One round of a client's wait. The caller defines look(), which sets seen if it need not sleep. */
inline sleep_on_futex() {
  if
  :: PLANTED(sleep_is_announced_by_a_release_store) -> old = LOAD(WAKE) | 1; store_release(WAKE, old)
  :: else -> d_step { fence(); memory[WAKE] = memory[WAKE] | 1; old = memory[WAKE] }
  fi;
  if
  :: PLANTED(sleeper_does_not_look_again)
  :: else -> look()
  fi;
  if
  :: !seen ->
     d_step { fence(); asleep = asleep | ((memory[WAKE] == old) << _pid); old = 0 };
     !(asleep & (1 << _pid))
  :: else -> old = 0
  fi
}
