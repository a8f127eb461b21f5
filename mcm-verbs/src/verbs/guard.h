/*
 * Touches a program's registered memory, which may have been unmapped, protected or cut off its
 * file since. Each function returns false at a fault, where plain code would crash.
 *
 * A handler for SIGSEGV and SIGBUS does this at a few nanoseconds a copy. The system calls that
 * can copy safely take over a microsecond, and are a quarter as fast as memcpy.
 */
#ifndef MPXY_GUARD_H
#define MPXY_GUARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether every page of the range can be read, and written if need be. It must be called first. */
bool guarded_probe(void *start, size_t length, bool writable);

bool guarded_copy(void *to, const void *from, size_t length);

/* The last byte becomes visible last, since programs poll it. */
bool guarded_store(void *to, const void *from, size_t length);

/* Both leave the word's old value in *operand. */
bool guarded_fetch_and_add(void *word, uint64_t *operand);
bool guarded_compare_and_swap(void *word, uint64_t *operand, uint64_t swap);

#endif
