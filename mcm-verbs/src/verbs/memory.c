/* Protection domains, and the registration of a program's memory. Nothing is pinned or remapped. */
#include <stdlib.h>
#include <time.h>

#include "mix/log.h"
#include "verbs/guard.h"
#include "verbs/internal.h"

enum {
    RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ
        | IBV_ACCESS_REMOTE_ATOMIC,
    /* With no windows to bind, MW_BIND allows nothing; the others are hints. */
    HARMLESS_ACCESS = IBV_ACCESS_MW_BIND | IBV_ACCESS_HUGETLB | IBV_ACCESS_OPTIONAL_RANGE,
};

struct ibv_pd *ibv_alloc_pd(struct ibv_context *verbs)
{
    struct pd *pd = calloc(1, sizeof *pd);
    struct mix_pz zone = {0};
    int error = pd ? session_call(&CONTEXT(verbs)->session, REQUEST(MIX_PZ_CREATE, &zone)) : ENOMEM;
    if (error) {
        free(pd);
        return null_with(error);
    }
    pd->ibv = (struct ibv_pd){verbs, (uint32_t)be64toh(zone.zone)};
    pd->zone = zone.zone;
    return &pd->ibv;
}

int ibv_dealloc_pd(struct ibv_pd *ibv)
{
    struct pd *pd = PD(ibv);
    if (pd->users)
        return result_of(EBUSY);
    struct mix_pz zone = {.zone = pd->zone};
    int error = session_free(&CONTEXT(ibv->context)->session, REQUEST(MIX_PZ_FREE, &zone));
    if (!error)
        free(pd);
    return result_of(error);
}

/*
 * Returns the new key, or 0. Its low bits go round the table and the others come from the clock,
 * so that a stale or mistaken key seldom names another region.
 */
static uint32_t enter(struct context *context, struct registration registration)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint32_t tag = MIX_FIRST_KEY | (uint32_t)now.tv_nsec * TABLE_CAPACITY % MIX_FIRST_KEY;
    lock(context);
    for (uint32_t tries = 0; tries < TABLE_CAPACITY && !registration.key; tries++) {
        uint32_t index = ++context->last_key_index % TABLE_CAPACITY;
        const struct registration *old = &context->registrations[index];
        if (!old->key) {
            registration.key =
                (tag | index) ^ (old->last_key == (tag | index) ? TABLE_CAPACITY : 0);
            registration.last_key = registration.key;
            context->registrations[index] = registration;
        }
    }
    unlock(context);
    return registration.key;
}

/* Every copy checks its key under the lock, so after this none touches the memory. */
static void withdraw(struct context *context, uint32_t key)
{
    lock(context);
    context->registrations[key % TABLE_CAPACITY].key = 0;
    unlock(context);
}

/* Spares the round trip, if the daemon has promised room and cannot find fault (MIX-153). */
static bool post_key(struct context *context, const struct mix_keyed *keyed)
{
    uint32_t access = be32toh(keyed->access);
    uint64_t iova = be64toh(keyed->iova);
    if (keyed->iova != keyed->address || (iova | (iova + be64toh(keyed->length))) > INT64_MAX
        || !(access & IBV_ACCESS_LOCAL_WRITE || !(access & ~IBV_ACCESS_REMOTE_READ)))
        return false;
    struct ring *ring = &context->keys;
    lock(context);
    uint64_t room = context->failed ? 0 : ring_released(ring) - ring->next;
    if (room) {
        memcpy(ring_slot(ring, ring->next++), keyed, sizeof *keyed);
        ring_publish(ring);
    }
    unlock(context);
    if (room == KEY_SLOTS / 4) /* in time for a daemon that sleeps to make more */
        ring_doorbell(context);
    return room;
}

static int check_range(const struct context *context, void *start, size_t length, unsigned access)
{
    if (context->session.inherited)
        return EPERM;
    if (access & IBV_ACCESS_ON_DEMAND)
        return unsupported("IBV_ACCESS_ON_DEMAND");
    if (access & ~(RIGHTS | HARMLESS_ACCESS | IBV_ACCESS_ZERO_BASED)
        || length > context->limits.max_mr_size || (uintptr_t)start + length < length)
        return EINVAL;
    return guarded_probe(start, length, access & IBV_ACCESS_LOCAL_WRITE) ? 0 : EFAULT;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
                                unsigned access)
{
    struct context *context = CONTEXT(pd->context);
    int error = check_range(context, start, length, access);
    if (error)
        return null_with(error);
    if (access & IBV_ACCESS_ZERO_BASED)
        iova = 0;
    struct ibv_mr *mr = malloc(sizeof *mr);
    if (!mr)
        return NULL;
    bool writable = access & IBV_ACCESS_LOCAL_WRITE;
    bool is_remote = access & RIGHTS & ~IBV_ACCESS_LOCAL_WRITE;
    uint32_t key =
        enter(context, (struct registration){0, 0, writable, is_remote, pd, start, iova, length});
    struct mix_keyed keyed = {.hdr.req_id = htobe32(MIX_FALLIBLE),
                              .zone = PD(pd)->zone,
                              .address = htobe64((uintptr_t)start),
                              .length = htobe64(length),
                              .iova = htobe64(iova),
                              .access = htobe32(access & RIGHTS),
                              .key = htobe32(key)};
    if (!key)
        error = ENOMEM;
    else if (!post_key(context, &keyed))
        error = session_call(&context->session, REQUEST(MIX_KEY_REGISTER, &keyed));
    if (error) {
        if (key)
            withdraw(context, key);
        free(mr);
        return null_with(error);
    }
    PD(pd)->users++;
    *mr = (struct ibv_mr){pd->context, pd, start, length, .handle = key, .lkey = key, .rkey = key};
    return mr;
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
                               int access)
{
    return ibv_reg_mr_iova2(pd, start, length, iova, (unsigned)access);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access)
{
    return ibv_reg_mr_iova2(pd, start, length, (uintptr_t)start, (unsigned)access);
}

/* Caches deregister after the memory has been unmapped, so the orders that wait are failed. */
int ibv_dereg_mr(struct ibv_mr *mr)
{
    struct context *context = CONTEXT(mr->context);
    if (context->session.inherited)
        return result_of(EPERM);
    withdraw(context, mr->handle);
    struct mix_mr message = {.mr_id = htobe32(mr->handle)};
    session_call(&context->session, REQUEST(MIX_MR_FREE, &message));
    PD(mr->pd)->users--;
    free(mr);
    return 0;
}
