/* The list of devices, which has ours while a daemon answers, and opening and closing it. */
#include <stdlib.h>

#include "verbs/internal.h"

static struct {
    struct ibv_device ibv;
    void *driver[8]; /* adapters' libraries look here to tell whether a device is theirs */
} device = {.ibv = {.node_type = IBV_NODE_CA,
                    .transport_type = IBV_TRANSPORT_IB,
                    .name = DEVICE_NAME,
                    .dev_name = DEVICE_NAME}};

static _Atomic __be64 device_guid;

static bool daemon_answers(void)
{
    struct session session;
    if (session_open(&session, MIX_FOR_VERBS, NULL))
        return false;
    struct mix_address address = {0};
    int error = session_call(&session, REQUEST(MIX_QUERY_ADDRESS, &address));
    session_close(&session);
    if (error)
        return false;
    union ibv_gid gid;
    memcpy(gid.raw, address.gid, sizeof gid.raw);
    device_guid = gid.global.interface_id;
    return true;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
    struct ibv_device **list = calloc(2, sizeof(struct ibv_device *));
    if (list && daemon_answers())
        list[0] = &device.ibv;
    if (num_devices)
        *num_devices = list && list[0];
    return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    free(list);
}

const char *ibv_get_device_name(struct ibv_device *ibv)
{
    return ibv->name;
}

__be64 ibv_get_device_guid(struct ibv_device *ibv)
{
    (void)ibv;
    return device_guid;
}

int ibv_get_device_index(struct ibv_device *ibv)
{
    (void)ibv;
    return -1; /* the kernel has none for it */
}

static void offer_calls(struct context *context)
{
    context->verbs = (struct verbs_context){
        .create_cq_ex = create_cq_ex,
        .create_qp_ex = create_qp_ex,
        .sz = sizeof context->verbs,
        .context = {.device = &device.ibv,
                    .ops = {.poll_cq = poll_cq,
                            .req_notify_cq = req_notify_cq,
                            .post_send = post_send,
                            .post_recv = post_recv,
                            .post_srq_recv = post_srq_recv},
                    .cmd_fd = context->async_events.readable, /* programs only dup it */
                    .async_fd = context->async_events.readable,
                    .num_comp_vectors = 1,
                    .mutex = PTHREAD_MUTEX_INITIALIZER,
                    .abi_compat = __VERBS_ABI_IS_EXTENDED},
    };
    offer_queries(&context->verbs);
    refuse_extensions(&context->verbs);
}

static int open_rings(struct context *context)
{
    size_t map_bytes = READY_MAP_WORDS * sizeof(uint64_t);
    size_t ring_bytes = ring_plan(&context->copier.ring, RING_COPY, 0, COPY_SLOTS);
    size_t key_bytes = sizeof(struct ring_header) + KEY_SLOTS * sizeof(struct mix_keyed);
    int error = region_map(context, &context->control, map_bytes + ring_bytes + key_bytes);
    if (error)
        return error;
    struct mix_doorbell doorbell = {.region_id = htobe32(context->control.id)};
    error = session_call(&context->session, REQUEST(MIX_DOORBELL_OPEN, &doorbell));
    if (error)
        return error;
    if (context->session.doorbell == NO_FD) /* the kernel drops it if we have no room */
        return EMFILE;
    error = copier_start(context, map_bytes);
    if (error)
        return error;
    context->keys = (struct ring){.slots = KEY_SLOTS, .slot_bytes = sizeof(struct mix_keyed)};
    struct mix_queue keys = {
        .ring = ring_place(context, &context->keys, &context->control, map_bytes + ring_bytes)};
    /* Without it, each registration asks. */
    session_call(&context->session, REQUEST(MIX_KEY_RING_OPEN, &keys));
    return 0;
}

struct ibv_context *ibv_open_device(struct ibv_device *ibv)
{
    if (ibv != &device.ibv)
        return null_with(ENODEV);
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->references = 1;
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->changed, NULL);
    int error = mailbox_open(&context->async_events);
    if (error)
        goto free_context;
    offer_calls(context);
    error = session_open(&context->session, MIX_FOR_VERBS, on_event);
    if (error)
        goto close_mailbox;
    error = learn_device(context);
    if (!error)
        error = open_rings(context);
    if (!error)
        return &context->verbs.context;

    session_close(&context->session);
    region_unmap_all(context);
close_mailbox:
    mailbox_close(&context->async_events);
free_context:
    free(context);
    return null_with(error);
}

/* The daemon frees what the program has not (CH-5). */
int ibv_close_device(struct ibv_context *verbs)
{
    struct context *context = CONTEXT(verbs);
    if (context->session.inherited)
        return 0;
    lock(context);
    context->closing = true;
    context->failed = true; /* so that the session's end is no event */
    unlock(context);
    copier_stop(context);
    session_close(&context->session);
    region_unmap_all(context);
    mailbox_close(&context->async_events);
    release_context(context);
    return 0;
}

void release_context(void *context)
{
    if (--((struct context *)context)->references == 0)
        free(context);
}

/* Memory is copied and not pinned, so a fork needs no care. */

int ibv_fork_init(void)
{
    return 0;
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
    return IBV_FORK_UNNEEDED;
}

EXPORT int ibv_dontfork_range(void *start, size_t length)
{
    (void)start, (void)length;
    return 0;
}

EXPORT int ibv_dofork_range(void *start, size_t length)
    __attribute__((alias("ibv_dontfork_range")));
