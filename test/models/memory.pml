/*
 * Shared memory with store buffers. Each thread has one for each word, and they drain in any order
 * at any time. So a store can be passed by a later load, as on x86, or by a later store, as on ARM.
 * Loads keep their order: all but those of slots are volatile in the code, and those lie between
 * volatile ones.
 */

/* The first three processes are threads that store. */
#define THREADS 3
#define SLOTS 2
#define MESSAGES 3

#define PRODUCED 0
#define RELEASED 1
#define WAKE 2
#define UNWATCHED 3
#define READY_BIT 4
#define NOTIFY 5
#define NEWS 6
#define HEAD(position) (7 + 2 * ((position) % SLOTS))
#define TAIL(position) (HEAD(position) + 1)
#define WORDS 11

byte memory[WORDS];

/* One more than the value that waits, or 0. */
byte buffered[THREADS * WORDS];
#define BUFFERED(word) buffered[_pid * WORDS + (word)]

#define LOAD(word) (BUFFERED(word) -> BUFFERED(word) - 1 : memory[word])

/* The run names a fault to plant, and a way to wait, in its environment. */
c_decl {
  static int is_chosen(const char *variable, const char *name) {
    const char *chosen = getenv(variable);
    return chosen != NULL && strcmp(chosen, name) == 0;
  }
}
/* In brackets, or spin takes the call for a side effect. */
#define PLANTED(fault) c_expr { (is_chosen)("FAULT", #fault) }
#define WAITS_ON(way) c_expr { (is_chosen)("WAY", #way) }

hidden byte at;

inline commit(entry) {
  if
  :: buffered[entry] -> memory[(entry) % WORDS] = buffered[entry] - 1; buffered[entry] = 0
  :: else
  fi
}

/* Only inside a d_step. Each system call and atomic operation is one too. */
inline fence() {
  for (at : _pid * WORDS .. _pid * WORDS + WORDS - 1) { commit(at) };
  skip
}

inline store_plain(word, value) {
  d_step { commit(_pid * WORDS + (word)); BUFFERED(word) = (value) + 1 }
}

inline store_release(word, value) {
  d_step { fence(); BUFFERED(word) = (value) + 1 }
}

inline store_volatile(word, value) {
  d_step { fence(); memory[word] = value }
}

inline exchange(word, value, old) {
  d_step { fence(); old = memory[word]; memory[word] = value }
}

#define DRAINS(entry) :: d_step { buffered[entry] -> commit(entry) }
#define DRAINS_OF(first) \
  DRAINS(first) DRAINS(first + 1) DRAINS(first + 2) DRAINS(first + 3) DRAINS(first + 4) \
  DRAINS(first + 5) DRAINS(first + 6) DRAINS(first + 7) DRAINS(first + 8) DRAINS(first + 9) \
  DRAINS(first + 10)

/* The last process, so that the threads have the first numbers. */
#define HARDWARE \
  active proctype hardware() { end: do DRAINS_OF(0) DRAINS_OF(WORDS) DRAINS_OF(2 * WORDS) od }
