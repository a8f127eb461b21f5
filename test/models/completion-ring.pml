/*
 * A completion ring, and likewise the copy ring. The daemon fills it, and when it is full waits for
 * the doorbell. A thread of the program drains it, and also waits for news from another thread, such
 * as the cause of an end. It waits in one of three ways:
 *
 *   futex       on the wake word
 *   descriptor  in poll() or a Selector, on a notifier and a flag that any thread can raise
 *   parking     as a virtual thread, which the thread that reads the notifier unparks
 */

#include "ring.pml"

/* The notifier's socket has room for one notice, which may be for another ring. */
#define OURS 1
#define ANOTHERS 2
byte notice;
bit owed;

/* Only volatile or locked accesses reach these. */
bit raised, listed, permit;

inline look() {
  seen = LOAD(PRODUCED) > consumed;
  seen = seen || (!has_news && LOAD(NEWS))
}

inline tell() {
  d_step {
    fence();
    if
    :: !notice -> notice = OURS
    :: else ->
       if
       :: PLANTED(notice_is_dropped_when_the_socket_is_full)
       :: else -> owed = 1
       fi
    fi
  }
}

inline send_notice() {
  old = LOAD(NOTIFY);
  if
  :: old ->
     if
     :: PLANTED(notice_is_sent_before_the_word_is_cleared) -> tell(); exchange(NOTIFY, 0, old)
     :: else -> exchange(NOTIFY, 0, old); tell()
     fi
  :: else
  fi;
  old = 0
}

inline ask_for_notice() {
  if
  :: PLANTED(notify_is_a_release_store) -> store_release(NOTIFY, 1)
  :: else -> store_volatile(NOTIFY, 1)
  fi;
  if
  :: PLANTED(asker_does_not_look_again)
  :: else -> look()
  fi
}

inline read_notifier() {
  d_step { fence(); notice = 0 }
}

inline sleep_on_descriptor() {
  if
  :: PLANTED(notifier_is_read_after_the_last_look) -> raised = 0; ask_for_notice(); read_notifier()
  :: PLANTED(key_is_lowered_after_the_last_look) -> read_notifier(); ask_for_notice(); raised = 0
  :: else -> raised = 0; read_notifier(); ask_for_notice()
  fi;
  if
  :: !seen -> notice || raised
  :: else
  fi
}

inline park() {
  if
  :: PLANTED(sleeper_is_listed_after_the_last_look) -> ask_for_notice(); listed = 1
  :: else -> listed = 1; ask_for_notice()
  fi;
  if
  :: !seen -> d_step { permit -> permit = 0 }
  :: else
  fi;
  listed = 0
}

inline unpark() {
  if
  :: listed -> permit = 1
  :: else
  fi
}

active proctype drainer() {
  byte seen, old, consumed;
  bit has_news;
  do
  :: consumed == MESSAGES && has_news -> break
  :: else ->
     has_news = LOAD(NEWS);
     look();
     if
     :: seen && LOAD(PRODUCED) > consumed -> seen = LOAD(PRODUCED); consume(consumed, seen); seen = 0; notify_daemon()
     :: !seen && (consumed < MESSAGES || !has_news) ->
        if
        :: WAITS_ON(futex) -> sleep_on_futex()
        :: WAITS_ON(descriptor) -> sleep_on_descriptor()
        :: WAITS_ON(parking) -> park()
        fi
     :: else
     fi;
     seen = 0
  od
}

active proctype daemon() {
  byte seen, old, produced, released;
  do
  :: produced < MESSAGES && produced - released < SLOTS ->
     fill_slot(produced);
     produced++;
     produce(produced);
     wake_sleepers();
     send_notice()
  :: produced < MESSAGES && produced - released == SLOTS -> watch(RELEASED, released); released = seen
  :: else -> break
  od
}

active proctype other_thread() {
  byte seen, old;
  if
  :: PLANTED(news_is_a_release_store) -> store_release(NEWS, 1)
  :: else -> store_volatile(NEWS, 1)
  fi;
  if
  :: WAITS_ON(futex) -> wake_sleepers()
  :: WAITS_ON(parking) -> unpark()
  :: else -> raised = 1
  fi
}

/* It makes no store, and so needs no buffers. */
active proctype notice_reader() {
end:
  WAITS_ON(parking);
end_of_notices:
  do
  :: d_step { notice == OURS -> notice = 0 }; unpark()
  :: d_step { notice == ANOTHERS -> notice = 0 }
  od
}

/* What the daemon does at other times: a notice for another ring, and one that it owes. */
active proctype daemons_other_turns() {
  bit told_another;
end:
  do
  :: d_step { !notice && !owed && !told_another -> notice = ANOTHERS; told_another = 1 }
  :: d_step { !notice && owed -> notice = OURS; owed = 0 }
  od
}

HARDWARE
