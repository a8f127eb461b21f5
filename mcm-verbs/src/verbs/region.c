/* Memory that is shared with the daemon, and the rings in it. */
#include <fcntl.h>
#include <linux/memfd.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs/internal.h"

#ifndef F_ADD_SEALS /* before glibc 2.27 */
enum { F_ADD_SEALS = 1033, F_SEAL_SHRINK = 2, F_SEAL_GROW = 4 };
#endif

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

/* The daemon takes only a sealed memfd with every page written (CH-8). */
static int share(struct context *context, struct region *region, int memfd, size_t size)
{
    if (ftruncate(memfd, (off_t)size) != 0
        || fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return errno;
    void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, memfd, 0);
    if (base == MAP_FAILED)
        return errno;
    *region = (struct region){.base = memset(base, 0, size), .size = size};
    struct mix_region message = {.size = htobe64(size)};
    struct request *request = REQUEST(MIX_REGION_MAP, &message);
    request->fd = memfd;
    int error = session_call(&context->session, request);
    region->id = be32toh(message.region_id);
    if (error)
        unmap(region);
    return error;
}

int region_map(struct context *context, struct region *region, size_t size)
{
    int memfd = (int)syscall(SYS_memfd_create, "mpxy", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memfd < 0)
        return errno;
    int error = share(context, region, memfd, size);
    close(memfd);
    if (error)
        return error;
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
