/*
 * The rings that a client shares with its daemon: docs/protocol/channel.md, whose rules CH-n are.
 *
 * This header is freestanding: it uses no libc and makes no system call. Where the daemon has to be
 * woken, a function says so, and its caller rings the doorbell. One thread at a time uses a ring.
 */
#ifndef MPXY_RING_H
#define MPXY_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "slots.h"

enum { READY_MAP_WORDS = 4096 };

struct ring_header {
    _Atomic uint32_t wake, unwatched, blocked, sleeps;
    _Atomic uint64_t notify;
    uint8_t rest_of_line_0[40];
    _Atomic uint64_t produced;
    uint8_t rest_of_line_1[56];
    _Atomic uint64_t released;
    uint8_t rest_of_line_2[56];
};

enum { COPY_FETCH = 1, COPY_STORE, COPY_FETCH_AND_ADD, COPY_COMPARE_AND_SWAP, COPY_MORE_STAGING };
enum { COPY_DONE, COPY_FAULTED, COPY_FREED };

struct copy_slot {
    uint8_t kind, outcome;
    uint16_t follows;
    uint32_t length, region, staging;
    uint64_t region_offset, staging_offset;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "shared memory is little-endian");
_Static_assert(sizeof(struct ring_header) == 192 && sizeof(struct send_slot) == 64
                   && sizeof(struct recv_slot) == 32 && sizeof(struct completion_slot) == 32
                   && sizeof(struct copy_slot) == 32,
               "the structures match the specification's tables");
_Static_assert(offsetof(struct ring_header, produced) == RING_PRODUCED_AT
                   && offsetof(struct ring_header, released) == RING_RELEASED_AT
                   && sizeof(struct ring_header) == RING_SLOTS_AT,
               "the header matches its offsets");

/* The client's private view of a ring. */
struct ring {
    struct ring_header *header;
    _Atomic uint64_t *ready_map;
    uint32_t slots, slot_bytes, ready_bit;
    uint64_t next;  /* the position to write next in a work ring, and to read next in any other */
    uint64_t ended; /* in a work ring: no request below this position is outstanding */
};

static inline uint32_t ring_index(const struct ring *ring, uint64_t position)
{
    return (uint32_t)position & (ring->slots - 1);
}

static inline void *ring_slot(const struct ring *ring, uint64_t position)
{
    return (char *)(ring->header + 1) + (uint64_t)ring_index(ring, position) * ring->slot_bytes;
}

/* The slots below the result may be read. */
static inline uint64_t ring_produced(const struct ring *ring)
{
    return atomic_load_explicit(&ring->header->produced, memory_order_seq_cst);
}

static inline uint64_t ring_released(const struct ring *ring)
{
    return atomic_load_explicit(&ring->header->released, memory_order_seq_cst);
}

/* Has the daemon look at the ring when the doorbell is next rung. */
static inline void ring_mark_ready(const struct ring *ring)
{
    atomic_fetch_or_explicit(&ring->ready_map[ring->ready_bit / 64],
                             UINT64_C(1) << ring->ready_bit % 64, memory_order_seq_cst);
}

/*
 * Stores our position, and returns whether the doorbell must be rung (CH-24). The daemon stores
 * `unwatched` and then loads the position, so only sequential consistency keeps both from missing.
 */
static inline bool ring_move(const struct ring *ring, _Atomic uint64_t *position)
{
    atomic_store_explicit(position, ring->next, memory_order_seq_cst);
    if (!atomic_load_explicit(&ring->header->unwatched, memory_order_seq_cst)
        || !atomic_exchange_explicit(&ring->header->unwatched, 0, memory_order_seq_cst))
        return false;
    ring_mark_ready(ring);
    return true;
}

/* Hands the daemon the requests below `next`. Returns whether to ring the doorbell. */
static inline bool ring_publish(const struct ring *ring)
{
    return ring_move(ring, &ring->header->produced);
}

/* Hands back the entries below `next`. Returns whether to ring the doorbell. */
static inline bool ring_release(const struct ring *ring)
{
    return ring_move(ring, &ring->header->released);
}

/* Brings `ended` up to the daemon's count. That lags behind completions, so it can be less. */
static inline void ring_catch_up(struct ring *ring)
{
    uint64_t released = ring_released(ring);
    if (released > ring->ended)
        ring->ended = released;
}

/* Whether fewer than `depth` requests are outstanding. The daemon's line is read only if need be.
 */
static inline bool ring_has_room(struct ring *ring, uint32_t depth)
{
    if (ring->next - ring->ended >= depth)
        ring_catch_up(ring);
    return ring->next - ring->ended < depth;
}

/* A completion ends its request and all earlier ones (CH-13). It has the position's low half. */
static inline void ring_end_through(struct ring *ring, uint32_t position)
{
    uint32_t ahead = position - (uint32_t)ring->ended;
    if (ahead < ring->next - ring->ended)
        ring->ended += ahead + 1;
}

#endif
