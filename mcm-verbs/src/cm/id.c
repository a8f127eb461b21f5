/* The device that all ids share, and the life of an id. */
#include <stdlib.h>

#include "cm/cm.h"
#include "mix/log.h"

enum { DEFAULT_ACK_TIMEOUT = 17, MAX_ACK_TIMEOUT = 31 };

pthread_mutex_t cm_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t cm_changed = PTHREAD_COND_INITIALIZER;
struct id *all_ids;

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *current_device;

/* The parent's ids stay the parent's, and its threads may have held the locks. */
static void start_afresh(void)
{
    cm_lock = device_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    cm_changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    all_ids = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}

static struct device *new_device(void)
{
    struct ibv_device **list = ibv_get_device_list(NULL);
    bool is_ours = list && list[0] && strcmp(list[0]->name, DEVICE_NAME) == 0;
    struct ibv_context *verbs = is_ours ? ibv_open_device(list[0]) : null_with(ENODEV);
    ibv_free_device_list(list);
    if (!verbs)
        return NULL;
    struct device *device = malloc(sizeof *device);
    struct ibv_pd *pd = device ? ibv_alloc_pd(verbs) : NULL;
    if (!pd) {
        int error = errno;
        free(device);
        ibv_close_device(verbs);
        return null_with(error);
    }
    *device = (struct device){CONTEXT(verbs), pd, current_device};
    lock(device->context);
    device->context->cm_handler = on_cm_event;
    unlock(device->context);
    return device;
}

/* After a fork or the daemon's end there is a new one. The old stays, as the program may hold it.
 */
const struct device *open_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&device_lock);
    struct device *device = current_device;
    if (!device || device->context->failed || device->context->session.inherited)
        device = new_device();
    if (device)
        current_device = device;
    pthread_mutex_unlock(&device_lock);
    return device;
}

struct ibv_context **rdma_get_devices(int *num_devices)
{
    const struct device *device = open_device();
    struct ibv_context **list = device ? calloc(2, sizeof(struct ibv_context *)) : NULL;
    if (list)
        list[0] = &device->context->verbs.context;
    if (num_devices)
        *num_devices = list != NULL;
    return list;
}

void rdma_free_devices(struct ibv_context **list)
{
    free(list);
}

struct id *new_id_locked(const struct device *device, void *context, enum rdma_port_space space)
{
    struct id *id = malloc(sizeof *id);
    if (!id)
        return NULL;
    *id = (struct id){.rdma = {.context = context,
                               .ps = space,
                               .qp_type = space == RDMA_PS_UDP ? IBV_QPT_UD : IBV_QPT_RC},
                      .device = device,
                      .next = all_ids,
                      .link = &all_ids,
                      .ack_timeout = DEFAULT_ACK_TIMEOUT};
    if (all_ids)
        all_ids->link = &id->next;
    all_ids = id;
    return id;
}

void attach_to_device(struct id *id)
{
    struct context *context = id->device->context;
    id->rdma.verbs = &context->verbs.context;
    id->rdma.port_num = DEVICE_PORT;
    if (!id->rdma.pd)
        id->rdma.pd = id->device->pd;
    id->rdma.route.addr.addr.ibaddr = (struct rdma_ib_addr){.sgid = context->gid, .pkey = 0xffff};
}

int advance(struct id *id, enum id_state from, enum id_state to)
{
    if (session_of(id)->inherited)
        return EPERM;
    pthread_mutex_lock(&cm_lock);
    bool is_due = id->state == from;
    if (is_due)
        id->state = to;
    pthread_mutex_unlock(&cm_lock);
    return is_due ? 0 : EINVAL;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **result, void *context,
                   enum rdma_port_space space)
{
    if (space != RDMA_PS_TCP && space != RDMA_PS_UDP)
        return minus_one_if(unsupported("a port space other than RDMA_PS_TCP and RDMA_PS_UDP"));
    const struct device *device = open_device();
    struct rdma_event_channel *own = device && !channel ? rdma_create_event_channel() : NULL;
    if (!device || (!channel && !own))
        return -1;
    pthread_mutex_lock(&cm_lock);
    struct id *id = new_id_locked(device, context, space);
    if (id) {
        id->rdma.channel = channel ? channel : own;
        id->is_synchronous = !channel;
        *result = &id->rdma;
    }
    pthread_mutex_unlock(&cm_lock);
    if (!id && own)
        rdma_destroy_event_channel(own);
    return minus_one_if(id ? 0 : ENOMEM);
}

/* Takes the id out of the list, so that it gets no further event. Returns its last state. */
static enum id_state retire(struct id *id)
{
    pthread_mutex_lock(&cm_lock);
    *id->link = id->next;
    if (id->next)
        id->next->link = id->link;
    enum id_state state = id->state;
    pthread_mutex_unlock(&cm_lock);
    return state;
}

/* The program has never seen the id of a request that is still in the mailbox. */
static void drop_events(struct id *id)
{
    struct rdma_event_channel *channel = id->rdma.channel;
    pthread_mutex_lock(&cm_lock);
    for (struct letter *letter;
         channel && (letter = mailbox_take(&EVENT_CHANNEL(channel)->mailbox, id)); free(letter)) {
        struct id *child = ID(((struct event *)letter)->rdma.id);
        if (child != id) {
            pthread_mutex_unlock(&cm_lock);
            retire(child);
            refuse_request(child, NO_SUCH_SERVICE, NULL, 0);
            free(child);
            pthread_mutex_lock(&cm_lock);
        }
    }
    while (id->unacknowledged)
        await(&cm_changed, &cm_lock);
    pthread_mutex_unlock(&cm_lock);
}

int rdma_destroy_id(struct rdma_cm_id *rdma)
{
    struct id *id = ID(rdma);
    if (session_of(id)->inherited)
        return minus_one_if(EPERM);
    if (rdma->event)
        rdma_ack_cm_event(rdma->event);
    enum id_state state = retire(id);
    if (state == ID_REQUESTED)
        refuse_request(id, REJECTED_BY_PROGRAM, NULL, 0);
    if (is_live(state))
        hang_up(id);
    struct mix_hdr port = in_space_of(id);
    port.req_id |= htobe32(be16toh(rdma_get_src_port(rdma)));
    if (id->holds_port)
        session_call(session_of(id), REQUEST(MIX_LISTEN_FREE, &port));
    drop_events(id);
    destroy_stand_in(id);
    if (id->is_synchronous && rdma->channel)
        rdma_destroy_event_channel(rdma->channel);
    free(id->child_qp_attr);
    free(id);
    return 0;
}

int rdma_set_option(struct rdma_cm_id *rdma, int level, int name, void *value, size_t size)
{
    bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;
    if (level != RDMA_OPTION_ID || name < 0 || name > RDMA_OPTION_ID_ACK_TIMEOUT)
        return minus_one_if(unsupported("that option of rdma_set_option"));
    if (size != (is_flag ? sizeof(int) : sizeof(uint8_t))
        || (name == RDMA_OPTION_ID_ACK_TIMEOUT && *(uint8_t *)value > MAX_ACK_TIMEOUT))
        return minus_one_if(EINVAL);
    if (name == RDMA_OPTION_ID_ACK_TIMEOUT)
        ID(rdma)->ack_timeout = *(uint8_t *)value;
    if (name == RDMA_OPTION_ID_AFONLY)
        ID(rdma)->is_v6_only = *(int *)value;
    return 0; /* a port is free again at once, and the type of service is a hint */
}
