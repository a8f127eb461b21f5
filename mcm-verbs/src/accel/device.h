/*
 * Posts and polls from code that can make no system call: docs/accelerators.md.
 *
 * It compiles as freestanding C, as C++ and as CUDA. Any number of threads may use one queue at
 * once, and no call waits. The memory that the daemon shares gets only loads and stores, as PCIe
 * may offer no more.
 */
#ifndef MPXY_DEVICE_H
#define MPXY_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

#include "../ring/slots.h"

#ifdef __CUDACC__
#define MPXY_INLINE static inline __host__ __device__
#else
#define MPXY_INLINE static inline
#endif

enum mpxy_result {
    MPXY_OK,
    MPXY_AGAIN,        /* no room, or no completion, at present */
    MPXY_DISCONNECTED, /* the peer has closed or is lost, or a request has failed */
    MPXY_CLOSED,       /* by the host */
    MPXY_DAEMON_GONE,
};

/* Each is also the kind of its completion. A receive that a write took has KIND_RECEIVED_WRITE. */
enum mpxy_opcode {
    MPXY_WRITE,
    MPXY_WRITE_WITH_IMM,
    MPXY_SEND,
    MPXY_SEND_WITH_IMM,
    MPXY_READ,
    MPXY_RECEIVE = KIND_RECEIVED,
};

struct mpxy_request {
    enum mpxy_opcode opcode;
    struct ring_span local; /* may be empty */
    uint32_t key;           /* for a write or a read: of the peer's region */
    uint64_t remote_offset; /* in that region */
    uint32_t immediate;
    bool signalled; /* whether a success has a completion; a receive's always has */
    uint64_t id;    /* comes back in the completion */
};

/* How far the queue's threads have come in one ring. */
struct mpxy_cursor {
    uint64_t limit;    /* positions below it may be taken: a copy, which can lag */
    uint64_t admitted; /* `taken`, and the threads that are about to take or to back out */
    uint64_t taken, done;
    uint64_t askers; /* threads that want `done` shown to the daemon */
};

struct mpxy_cursors {
    struct mpxy_cursor sends, receives, completions;
    uint64_t drained; /* the connection's last entry has been read */
};

/* The handle, passed by value. For a device, replace both pointers with ones that it can use. */
struct mpxy_queue {
    char *rings;                  /* host memory, of mpxy_rings_size bytes */
    struct mpxy_cursors *cursors; /* one copy for all threads; only they use it */
    uint32_t depth;
};

/* What follows is internal, up to mpxy_rings_size. */

#ifdef __CUDA_ARCH__
#define MPXY_LOAD(order, word)                                                                     \
    __nv_atomic_load_n(word, __NV_ATOMIC_##order, __NV_THREAD_SCOPE_SYSTEM)
#define MPXY_STORE(order, word, value)                                                             \
    __nv_atomic_store_n(word, value, __NV_ATOMIC_##order, __NV_THREAD_SCOPE_SYSTEM)
#define MPXY_ADD(order, word, value)                                                               \
    __nv_atomic_fetch_add(word, value, __NV_ATOMIC_##order, __NV_THREAD_SCOPE_SYSTEM)
#else
#define MPXY_LOAD(order, word) __atomic_load_n(word, __ATOMIC_##order)
#define MPXY_STORE(order, word, value) __atomic_store_n(word, value, __ATOMIC_##order)
#define MPXY_ADD(order, word, value) __atomic_fetch_add(word, value, __ATOMIC_##order)
#endif

/* A line for the host's word comes first. Each ring has room for slots of the largest kind. */
enum mpxy_ring { MPXY_SENDS, MPXY_RECEIVES, MPXY_COMPLETIONS, MPXY_RINGS };

MPXY_INLINE uint64_t mpxy_ring_at(uint32_t depth, enum mpxy_ring ring)
{
    return 64 + (uint64_t)ring * (RING_SLOTS_AT + depth * sizeof(struct send_slot));
}

MPXY_INLINE uint64_t *mpxy_word(char *base, uint64_t offset)
{
    return (uint64_t *)(base + offset);
}

/* Takes the next position, if it is less than `ahead` past the daemon's. */
MPXY_INLINE bool mpxy_take(struct mpxy_cursor *cursor, uint64_t *daemons, uint32_t ahead,
                           uint64_t *position)
{
    uint64_t limit = MPXY_LOAD(ACQUIRE, &cursor->limit);
    uint64_t admitted = MPXY_LOAD(RELAXED, &cursor->admitted);
    if (admitted >= limit) {
        limit = MPXY_LOAD(ACQUIRE, daemons) + ahead;
        if (admitted >= limit)
            return false;
        MPXY_STORE(RELEASE, &cursor->limit, limit);
    }
    /* Two additions, since a compare-and-swap would fail for all but one thread in thousands. */
    if (MPXY_ADD(RELAXED, &cursor->admitted, UINT64_C(1)) >= limit) {
        MPXY_ADD(RELAXED, &cursor->admitted, UINT64_MAX);
        return false;
    }
    /* This position can lie past our limit, but not past that of a thread which came before. */
    *position = MPXY_ADD(ACQ_REL, &cursor->taken, UINT64_C(1));
    return true;
}

/*
 * Slots are finished in any order, so our position moves when none is unfinished: at the latest
 * when all are taken. One thread stores it for all that ask meanwhile, so it never moves back.
 */
MPXY_INLINE void mpxy_finish(struct mpxy_cursor *cursor, uint64_t *ours)
{
    uint64_t done = MPXY_ADD(ACQ_REL, &cursor->done, UINT64_C(1)) + 1;
    if (done != MPXY_LOAD(RELAXED, &cursor->taken)
        || MPXY_ADD(ACQ_REL, &cursor->askers, UINT64_C(1)) != 0)
        return;
    for (uint64_t asked = 1; asked; asked = MPXY_ADD(ACQ_REL, &cursor->askers, 0 - asked) - asked) {
        done = MPXY_LOAD(ACQUIRE, &cursor->done);
        if (done == MPXY_LOAD(RELAXED, &cursor->taken))
            MPXY_STORE(RELEASE, ours, done);
    }
}

MPXY_INLINE uint64_t mpxy_rings_size(struct mpxy_queue queue)
{
    return mpxy_ring_at(queue.depth, MPXY_RINGS);
}

/* MPXY_OK, or how the connection has ended. A loop that polls a buffer checks it too. */
MPXY_INLINE enum mpxy_result mpxy_state(struct mpxy_queue queue)
{
    return (enum mpxy_result)MPXY_LOAD(ACQUIRE, mpxy_word(queue.rings, 0));
}

/* The daemon sees all that the thread wrote before. Unless the result is OK, nothing is posted. */
MPXY_INLINE enum mpxy_result mpxy_post(struct mpxy_queue queue, const struct mpxy_request *request)
{
    enum mpxy_result state = mpxy_state(queue);
    if (state != MPXY_OK)
        return state;
    bool receive = request->opcode == MPXY_RECEIVE;
    struct mpxy_cursor *cursor = receive ? &queue.cursors->receives : &queue.cursors->sends;
    char *ring = queue.rings + mpxy_ring_at(queue.depth, receive ? MPXY_RECEIVES : MPXY_SENDS);
    uint64_t position;
    if (!mpxy_take(cursor, mpxy_word(ring, RING_RELEASED_AT), queue.depth, &position))
        return MPXY_AGAIN;
    uint64_t index = position & (queue.depth - 1);
    uint8_t opcode = (uint8_t)request->opcode, spans = request->local.length != 0;
    if (receive) {
        struct recv_slot slot = {request->id, opcode, 0, spans, request->local};
        ((struct recv_slot *)(ring + RING_SLOTS_AT))[index] = slot;
    } else {
        struct send_slot *slot = (struct send_slot *)(ring + RING_SLOTS_AT) + index;
        slot->id = request->id;
        slot->opcode = opcode;
        slot->flags = request->signalled ? SLOT_SIGNALLED : 0;
        slot->span_count = spans;
        slot->immediate = request->immediate;
        slot->span = request->local;
        slot->remote_address = request->remote_offset;
        slot->remote_key = request->key;
    }
    mpxy_finish(cursor, mpxy_word(ring, RING_PRODUCED_AT));
    return MPXY_OK;
}

/* Takes a completion of any thread's request. It reports an end only once none is left. */
MPXY_INLINE enum mpxy_result mpxy_poll(struct mpxy_queue queue, struct completion_slot *completion)
{
    struct mpxy_cursor *cursor = &queue.cursors->completions;
    char *ring = queue.rings + mpxy_ring_at(queue.depth, MPXY_COMPLETIONS);
    uint64_t position, *produced = mpxy_word(ring, RING_PRODUCED_AT);
    while (mpxy_take(cursor, produced, 0, &position)) {
        uint64_t index = position & (2 * queue.depth - 1);
        *completion = ((struct completion_slot *)(ring + RING_SLOTS_AT))[index];
        mpxy_finish(cursor, mpxy_word(ring, RING_RELEASED_AT));
        if (completion->kind == KIND_ENDED)
            MPXY_STORE(RELAXED, &queue.cursors->drained, UINT64_C(1));
        else if (completion->kind != KIND_ESTABLISHED)
            return MPXY_OK;
    }
    /* After a disconnect the daemon may still have completions that wait for room (CH-22). */
    enum mpxy_result state = mpxy_state(queue);
    if (state == MPXY_OK || state == MPXY_DISCONNECTED)
        return MPXY_LOAD(RELAXED, &queue.cursors->drained) ? MPXY_DISCONNECTED : MPXY_AGAIN;
    return MPXY_LOAD(RELAXED, &cursor->taken) == MPXY_LOAD(RELAXED, produced) ? state : MPXY_AGAIN;
}

#endif
