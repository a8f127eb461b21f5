/* Memory that is shared with the daemon, and the rings in it. */
#include <search.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mix/share.h"
#include "verbs/internal.h"

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = ((const struct region *)left)->id, b = ((const struct region *)right)->id;
    return (a > b) - (a < b);
}

static void unmap(void *item)
{
    struct region *region = item;
    munmap(region->base, region->size);
    region->base = NULL;
}

int region_map(struct context *context, struct region *region, size_t size)
{
    void *base;
    uint32_t id;
    int error = share_memory(&context->session, size, &base, &id);
    if (error)
        return error;
    *region = (struct region){.base = base, .size = size, .id = id};
    lock(context);
    bool listed = tsearch(region, &context->regions, compare_ids);
    unlock(context);
    if (!listed)
        region_free(context, region);
    return listed ? 0 : ENOMEM;
}

void region_free(struct context *context, struct region *region)
{
    if (!region->base)
        return;
    lock(context);
    tdelete(region, &context->regions, compare_ids);
    unlock(context);
    struct mix_mr message = {.mr_id = htobe32(region->id)};
    session_call(&context->session, REQUEST(MIX_MR_FREE, &message));
    unmap(region);
}

const struct region *region_find_locked(struct context *context, uint32_t id)
{
    struct region **node = tfind(&(struct region){.id = id}, &context->regions, compare_ids);
    return node ? *node : NULL;
}

void region_unmap_all(struct context *context)
{
    tdestroy(context->regions, unmap);
}

size_t ring_plan(struct ring *ring, enum ring_kind kind, uint32_t index, uint32_t entries)
{
    _Static_assert(RING_COPY * TABLE_CAPACITY == READY_MAP_WORDS * 64, "every ring has a bit");
    *ring = (struct ring){
        .slots = 1,
        .slot_bytes = kind == RING_SEND ? sizeof(struct send_slot) : sizeof(struct recv_slot),
        .ready_bit = kind == RING_COPY ? 0 : index * RING_COPY + kind,
    };
    while (ring->slots < entries)
        ring->slots *= 2;
    return sizeof *ring->header + whole_lines((size_t)ring->slots * ring->slot_bytes);
}

struct mix_ring ring_place(struct context *context, struct ring *ring, const struct region *region,
                           size_t offset)
{
    ring->header = (void *)(region->base + offset);
    ring->ready_map = (void *)context->control.base;
    return (struct mix_ring){htobe32(region->id), htobe32(ring->slots), htobe64(offset),
                             htobe32(ring->ready_bit)};
}

/* Not through libc's write, at which a thread can be cancelled with the lock. */
void ring_doorbell(const struct context *context)
{
    uint64_t one = 1;
    syscall(SYS_write, context->session.doorbell, &one, sizeof one);
}
