/* Event channels, and the events in them. */
#include <stdlib.h>
#include <unistd.h>

#include "cm/cm.h"
#include "mix/log.h"

struct rdma_event_channel *rdma_create_event_channel(void)
{
    struct event_channel *channel = open_device() ? malloc(sizeof *channel) : NULL;
    if (!channel)
        return NULL;
    int error = mailbox_open(&channel->mailbox);
    if (error) {
        free(channel);
        return null_with(error);
    }
    channel->rdma.fd = channel->mailbox.readable;
    channel->owner = getpid();
    return &channel->rdma;
}

/* A program may leave ids on it, which then must get no further event. */
void rdma_destroy_event_channel(struct rdma_event_channel *rdma)
{
    pthread_mutex_lock(&cm_lock);
    for (struct id *id = all_ids; id; id = id->next)
        if (id->rdma.channel == rdma)
            id->rdma.channel = NULL;
    pthread_mutex_unlock(&cm_lock);
    mailbox_close(&EVENT_CHANNEL(rdma)->mailbox);
    free(EVENT_CHANNEL(rdma));
}

struct event *new_event(struct id *id, enum rdma_cm_event_type type, int status)
{
    struct event *event = calloc(1, sizeof *event);
    if (event)
        event->rdma = (struct rdma_cm_event){.id = &id->rdma, .event = type, .status = status};
    else
        log_error("no memory for the event %s", rdma_event_str(type));
    return event;
}

void deliver_locked(struct id *subject, struct event *event)
{
    if (event && subject->rdma.channel) {
        event->letter.subject = subject;
        mailbox_put(&EVENT_CHANNEL(subject->rdma.channel)->mailbox, &event->letter);
    } else {
        free(event);
    }
    pthread_cond_broadcast(&cm_changed);
}

void announce_locked(struct id *id, enum rdma_cm_event_type type, int status)
{
    deliver_locked(id, new_event(id, type, status));
}

static struct event *take_event(struct rdma_event_channel *channel)
{
    pthread_mutex_lock(&cm_lock);
    struct event *event = (struct event *)mailbox_take(&EVENT_CHANNEL(channel)->mailbox, NULL);
    if (event) {
        ((struct id *)event->letter.subject)->unacknowledged++;
        event->rdma.id->channel = channel; /* a request's new id has had none */
    }
    pthread_mutex_unlock(&cm_lock);
    return event;
}

/* The session's thread can make no request, so these steps wait for the program's. */
static void act_on(struct rdma_cm_event *event)
{
    struct id *id = ID(event->id);
    if (is_udp(id) && event->event == RDMA_CM_EVENT_ESTABLISHED) {
        destroy_stand_in(id);
    } else if (event->event == RDMA_CM_EVENT_CONNECT_RESPONSE && id->rdma.qp) {
        event->status = -start_qp(id, id->rdma.qp);
        event->event = event->status ? RDMA_CM_EVENT_CONNECT_ERROR : RDMA_CM_EVENT_ESTABLISHED;
        if (event->status)
            hang_up(id);
    } else if (event->event == RDMA_CM_EVENT_REJECTED && id->rdma.qp) {
        ibv_modify_qp(id->rdma.qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
    }
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **result)
{
    if (!channel || !result)
        return minus_one_if(EINVAL);
    if (EVENT_CHANNEL(channel)->owner != getpid())
        return minus_one_if(EPERM);
    struct event *event = NULL;
    while (!event) {
        if (!mailbox_wait(channel->fd))
            return -1;
        event = take_event(channel);
    }
    act_on(&event->rdma);
    *result = &event->rdma;
    return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *rdma)
{
    if (!rdma)
        return minus_one_if(EINVAL);
    struct event *event = OWNER(rdma, struct event, rdma);
    pthread_mutex_lock(&cm_lock);
    ((struct id *)event->letter.subject)->unacknowledged--;
    pthread_cond_broadcast(&cm_changed);
    pthread_mutex_unlock(&cm_lock);
    free(event);
    return 0;
}

void hand_over(struct rdma_cm_event *request)
{
    struct letter *letter = &OWNER(request, struct event, rdma)->letter;
    pthread_mutex_lock(&cm_lock);
    ID(request->listen_id)->unacknowledged--;
    letter->subject = ID(request->id);
    ID(request->id)->unacknowledged++;
    pthread_cond_broadcast(&cm_changed);
    pthread_mutex_unlock(&cm_lock);
    request->id->event = request;
}

int finish_call(struct id *id, int error)
{
    if (error || !id->is_synchronous)
        return minus_one_if(error);
    if (id->rdma.event)
        rdma_ack_cm_event(id->rdma.event);
    id->rdma.event = NULL;
    if (rdma_get_cm_event(id->rdma.channel, &id->rdma.event) != 0)
        return -1;
    const struct rdma_cm_event *event = id->rdma.event;
    return minus_one_if(event->status > 0 ? ECONNREFUSED : -event->status);
}

int rdma_migrate_id(struct rdma_cm_id *rdma, struct rdma_event_channel *channel)
{
    struct id *id = ID(rdma);
    if (session_of(id)->inherited || (id->is_synchronous && !channel))
        return minus_one_if(EINVAL);
    struct rdma_event_channel *from = rdma->channel;
    struct rdma_event_channel *to = channel ? channel : rdma_create_event_channel();
    if (!to)
        return -1;
    if (rdma->event)
        rdma_ack_cm_event(rdma->event);
    rdma->event = NULL;
    pthread_mutex_lock(&cm_lock);
    rdma->channel = to;
    for (struct letter *letter;
         from && from != to && (letter = mailbox_take(&EVENT_CHANNEL(from)->mailbox, id));)
        mailbox_put(&EVENT_CHANNEL(to)->mailbox, letter);
    while (id->unacknowledged)
        await(&cm_changed, &cm_lock);
    pthread_mutex_unlock(&cm_lock);
    if (id->is_synchronous && from && from != to)
        rdma_destroy_event_channel(from);
    id->is_synchronous = !channel;
    return 0;
}

const char *rdma_event_str(enum rdma_cm_event_type event)
{
#define NAME(type) [RDMA_CM_EVENT_##type] = "RDMA_CM_EVENT_" #type
    static const char *const names[] = {
        NAME(ADDR_RESOLVED),   NAME(ADDR_ERROR),       NAME(ROUTE_RESOLVED), NAME(ROUTE_ERROR),
        NAME(CONNECT_REQUEST), NAME(CONNECT_RESPONSE), NAME(CONNECT_ERROR),  NAME(UNREACHABLE),
        NAME(REJECTED),        NAME(ESTABLISHED),      NAME(DISCONNECTED),   NAME(DEVICE_REMOVAL),
        NAME(MULTICAST_JOIN),  NAME(MULTICAST_ERROR),  NAME(ADDR_CHANGE),    NAME(TIMEWAIT_EXIT),
    };
    return (size_t)event < sizeof names / sizeof *names ? names[event] : "UNKNOWN EVENT";
}
