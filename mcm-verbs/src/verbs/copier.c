/*
 * The daemon cannot reach registered memory, and orders us to copy between that and shared staging
 * (docs/protocol/mix-registered.md). Whoever polls a completion queue carries orders out, and so
 * does a thread of ours, so that a write lands while the program makes no call.
 */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs/guard.h"
#include "verbs/internal.h"

enum { FIRST_STAGING_BYTES = 8 << 20, MOST_STAGING_DOUBLINGS = 5 };

#ifdef __SANITIZE_THREAD__
void show_daemons_order(void)
{
    static atomic_uint daemon;
    daemon++;
}
#endif

static void wake_thread(struct copier *copier)
{
    _Atomic uint32_t *word = &copier->ring.header->wake;
    atomic_fetch_add(word, 2); /* leaves the bit that asks the daemon for a wake-up (CH-27) */
    syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static int add_staging(struct context *context)
{
    struct copier *copier = &context->copier;
    int count = copier->staging_count;
    if (count == MAX_STAGINGS)
        return ENOMEM;
    struct region *staging = &copier->stagings[count];
    int doublings = count < MOST_STAGING_DOUBLINGS ? count : MOST_STAGING_DOUBLINGS;
    int error = region_map(context, staging, (size_t)FIRST_STAGING_BYTES << doublings);
    if (!error)
        error = session_call(&context->session, REQUEST_FOR(MIX_STAGING_ADD, staging->id));
    if (error)
        region_free(context, staging);
    else
        copier->staging_count++;
    return error;
}

/* A thread of its own, as it may wait long for its turn at the daemon, and copies must go on. */
static void *grow_staging(void *argument)
{
    struct context *context = argument;
    lock(context);
    while (!context->closing) {
        if (!context->copier.wants_staging) {
            await(&context->changed, &context->lock);
            continue;
        }
        context->copier.wants_staging = false;
        unlock(context);
        add_staging(context); /* without more, requests wait their turn for what there is */
        lock(context);
    }
    unlock(context);
    return NULL;
}

static void ask_for_staging_locked(struct context *context)
{
    struct copier *copier = &context->copier;
    copier->wants_staging = true;
    if (!copier->has_grower && !context->closing)
        copier->has_grower = !start_thread(&copier->grower, "mpxy-staging", grow_staging, context);
    pthread_cond_broadcast(&context->changed);
}

static char *find_bytes(struct context *context, uint32_t id, uint64_t offset)
{
    if (id >= MIX_FIRST_KEY) { /* the offset is then an address (MIX-104) */
        const struct registration *entry = registration_locked(context, id);
        return entry ? entry->start + (offset - (uintptr_t)entry->start) : NULL;
    }
    const struct region *region = region_find_locked(context, id);
    return region ? region->base + offset : NULL;
}

static uint8_t carry_out(struct context *context, const struct copy_slot *order)
{
    char *memory = find_bytes(context, order->region, order->region_offset);
    void *staged = find_bytes(context, order->staging, order->staging_offset);
    if (!memory || !staged)
        return COPY_FREED;
    uint64_t *operands = staged;
    bool done = false;
    if (order->kind == COPY_FETCH)
        done = guarded_copy(staged, memory, order->length);
    else if (order->kind == COPY_STORE)
        done = guarded_store(memory, staged, order->length);
    else if (order->kind == COPY_FETCH_AND_ADD)
        done = guarded_fetch_and_add(memory, operands);
    else if (order->kind == COPY_COMPARE_AND_SWAP)
        done = guarded_compare_and_swap(memory, operands, operands[1]);
    return done ? COPY_DONE : COPY_FAULTED;
}

void copier_serve_locked(struct context *context)
{
    enum { RELEASE_BYTES = 64 << 10 }; /* after so many, the daemon may as well start on them */
    struct copier *copier = &context->copier;
    struct ring *ring = &copier->ring;
    uint64_t unreleased_bytes = 0;
    uint64_t end = ring_produced(ring);
    show_daemons_order();
    while (ring->next < end) {
        struct copy_slot *order = ring_slot(ring, ring->next);
        if (order->kind == COPY_MORE_STAGING) {
            ask_for_staging_locked(context);
        } else {
            bool doomed = /* MIX-83 */
                order->follows && copier->failed[ring_index(ring, ring->next - order->follows)];
            order->outcome = doomed ? COPY_FAULTED : carry_out(context, order);
            show_daemons_order();
            unreleased_bytes += order->length;
        }
        copier->failed[ring_index(ring, ring->next++)] = order->outcome != COPY_DONE;
        if (ring->next == end || unreleased_bytes >= RELEASE_BYTES) {
            unreleased_bytes = 0;
            if (ring_release(ring))
                ring_doorbell(context);
        }
    }
}

void copier_serve(struct context *context)
{
    lock(context);
    copier_serve_locked(context);
    unlock(context);
}

static void *serve_orders(void *argument)
{
    struct context *context = argument;
    struct copier *copier = &context->copier;
    _Atomic uint32_t *wake = &copier->ring.header->wake;
    for (;;) {
        lock(context);
        copier_serve_locked(context);
        bool stopping = context->closing, idle = !copier_has_orders(context);
        uint32_t word = idle ? atomic_fetch_or(wake, 1) | 1 : 0;
        unlock(context);
        if (stopping)
            return NULL;
        if (idle && !copier_has_orders(context))
            syscall(SYS_futex, wake, FUTEX_WAIT, word, NULL, NULL, 0);
    }
}

int copier_start(struct context *context, size_t ring_offset)
{
    struct copier *copier = &context->copier;
    struct mix_queue queue = {
        .ring = ring_place(context, &copier->ring, &context->control, ring_offset)};
    int error = session_call(&context->session, REQUEST(MIX_COPY_RING_OPEN, &queue));
    if (!error)
        error = add_staging(context);
    return error ? error : start_thread(&copier->thread, "mpxy-copies", serve_orders, context);
}

void copier_stop(struct context *context)
{
    lock(context);
    wake_thread(&context->copier);
    pthread_cond_broadcast(&context->changed);
    unlock(context);
    pthread_join(context->copier.thread, NULL);
    if (context->copier.has_grower)
        pthread_join(context->copier.grower, NULL);
}
