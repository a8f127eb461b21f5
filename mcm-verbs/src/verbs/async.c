/* Asynchronous events: those that the daemon sends, and its own end. */
#include <stdlib.h>
#include <sys/socket.h>

#include "mix/log.h"
#include "verbs/internal.h"

struct async_letter {
    struct letter letter;
    struct ibv_async_event event;
};

static void announce(struct context *context, enum ibv_event_type type, void *object)
{
    struct async_letter *letter = malloc(sizeof *letter);
    if (!letter) {
        log_error("no memory for the event \"%s\"", ibv_event_type_str(type));
        return;
    }
    *letter = (struct async_letter){{.subject = object}, {.element.qp = object, type}};
    mailbox_put(&context->async_events, &letter->letter);
}

static void announce_for_pair(struct context *context, enum ibv_event_type type, struct qp *qp)
{
    qp->is_spent |= type == IBV_EVENT_QP_LAST_WQE_REACHED;
    announce(context, type, qp);
}

void fail_device_locked(struct context *context)
{
    if (atomic_exchange(&context->failed, true))
        return;
    shutdown(context->session.socket, SHUT_RDWR);
    announce(context, IBV_EVENT_DEVICE_FATAL, NULL);
    for (uint32_t index = 1; index < context->qps.end; index++) {
        struct qp *qp = table_get(&context->qps, index);
        if (qp && qp->ibv.handle && qp->ibv.srq && !qp->is_spent)
            announce_for_pair(context, IBV_EVENT_QP_LAST_WQE_REACHED, qp);
    }
}

static void announce_from_daemon(struct context *context, uint32_t id, enum ibv_event_type type)
{
    if (type == IBV_EVENT_SRQ_LIMIT_REACHED) {
        for (uint32_t index = 1; index < context->srqs.end; index++) {
            struct srq *srq = table_get(&context->srqs, index);
            if (srq && srq->ibv.handle == id) {
                srq->limit = 0;
                announce(context, type, srq);
            }
        }
        return;
    }
    for (uint32_t index = 1; index < context->qps.end; index++) {
        struct qp *qp = table_get(&context->qps, index);
        if (qp && qp->ibv.handle == id)
            announce_for_pair(context, type, qp);
    }
}

void on_event(struct session *session, const union mix_message *event)
{
    struct context *context = OWNER(session, struct context, session);
    lock(context);
    if (!event)
        fail_device_locked(context);
    else if (event->hdr.op == MIX_ASYNC_EVENT)
        announce_from_daemon(context, be32toh(event->async.id), be32toh(event->async.type));
    session_handler *cm_handler = context->cm_handler;
    unlock(context);
    if (event && event->hdr.op == MIX_ENDED)
        log_debug("a connection has ended: %.*s", (int)sizeof event->ended.text, event->ended.text);
    if (cm_handler)
        cm_handler(session, event);
}

/* The count of the event's object, and that object's context. NULL for the device's own event. */
static uint32_t *unacknowledged_of(const struct ibv_async_event *event, struct context **context)
{
    if (event->event_type == IBV_EVENT_DEVICE_FATAL)
        return NULL;
    if (event->event_type == IBV_EVENT_SRQ_LIMIT_REACHED) {
        *context = CONTEXT(event->element.srq->context);
        return &SRQ(event->element.srq)->unacknowledged;
    }
    *context = CONTEXT(event->element.qp->context);
    return &QP(event->element.qp)->unacknowledged;
}

int ibv_get_async_event(struct ibv_context *verbs, struct ibv_async_event *event)
{
    struct context *context = CONTEXT(verbs);
    if (context->session.inherited)
        return minus_one_if(EPERM);
    struct letter *letter = NULL;
    while (!letter) {
        if (!mailbox_wait(verbs->async_fd))
            return -1;
        lock(context);
        letter = mailbox_take(&context->async_events, NULL);
        if (letter) {
            *event = ((struct async_letter *)letter)->event;
            uint32_t *unacknowledged = unacknowledged_of(event, &context);
            if (unacknowledged)
                ++*unacknowledged;
        }
        unlock(context);
    }
    free(letter);
    return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
    struct context *context;
    uint32_t *unacknowledged = unacknowledged_of(event, &context);
    if (unacknowledged)
        acknowledge(context, unacknowledged, 1);
}

void acknowledge(struct context *context, uint32_t *unacknowledged, uint32_t count)
{
    if (context->session.inherited)
        return;
    lock(context);
    *unacknowledged -= count < *unacknowledged ? count : *unacknowledged;
    pthread_cond_broadcast(&context->changed);
    unlock(context);
}

void settle_events_locked(struct context *context, const void *object,
                          const uint32_t *unacknowledged)
{
    for (struct letter *letter; (letter = mailbox_take(&context->async_events, object));)
        free(letter);
    while (*unacknowledged)
        await(&context->changed, &context->lock);
}
