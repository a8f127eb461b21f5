/* Completion channels. Each is a notifier, so that the daemon itself wakes whoever waits (CH-28).
 */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mix/log.h"
#include "verbs/internal.h"

static const uint64_t SOLICITED_ONLY = UINT64_C(1) << 63; /* MIX-108 */

static int open_notifier(struct context *context, struct channel *channel)
{
    struct mix_notifier notifier = {0};
    int error = session_call(&context->session, REQUEST(MIX_NOTIFIER_KEY, &notifier));
    if (error)
        return error;
    int fd = dial_address(&context->session.address);
    if (fd == NO_FD)
        return errno;
    union mix_message response;
    if (!send_request(fd, REQUEST(MIX_NOTIFIER_OPEN, &notifier))
        || !receive_message(fd, &response, NULL)) {
        error = EIO;
    } else if (response.hdr.op == MIX_ERROR_TEXT) {
        log_error("%.*s", (int)sizeof response.text.text, response.text.text);
        error = ENOMEM;
    } else {
        *channel = (struct channel){
            {&context->verbs.context, fd, 0}, be32toh(response.notifier.id), false};
        return 0;
    }
    close(fd);
    return error;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *verbs)
{
    struct channel *channel = malloc(sizeof *channel);
    int error = channel ? open_notifier(CONTEXT(verbs), channel) : ENOMEM;
    if (error) {
        free(channel);
        return null_with(error);
    }
    return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *ibv)
{
    if (ibv->refcnt)
        return result_of(EBUSY);
    close(ibv->fd);
    free(CHANNEL(ibv));
    return 0;
}

int req_notify_cq(struct ibv_cq *ibv, int solicited_only)
{
    struct cq *cq = CQ(ibv);
    if (CONTEXT(ibv->context)->session.inherited)
        return result_of(EPERM);
    if (!ibv->channel)
        return 0;
    uint64_t word = (uint64_t)cq->cookie << 32 | CHANNEL(ibv->channel)->notifier_id, unarmed = 0;
    if (solicited_only) /* which does not narrow an earlier request for any entry */
        atomic_compare_exchange_strong(&cq->ring.header->notify, &unarmed, word | SOLICITED_ONLY);
    else
        atomic_store(&cq->ring.header->notify, word);
    /* UCX does not poll again after arming, as adapters tell of what is there already (MIX-129). */
    if (ring_produced(&cq->ring) != ring_released(&cq->ring)) {
        ring_mark_ready(&cq->ring);
        ring_doorbell(CONTEXT(ibv->context));
    }
    return 0;
}

/* With the daemon gone, it is we who tell of the flushes. */
static struct cq *find_due_locked(struct context *context, const struct ibv_comp_channel *channel)
{
    for (uint32_t index = 1; index < context->cqs.end; index++) {
        struct cq *cq = table_get(&context->cqs, index);
        if (cq && cq->ibv.channel == channel && cq->ibv.handle
            && has_completions_locked(context, cq) && atomic_exchange(&cq->ring.header->notify, 0))
            return cq;
    }
    return NULL;
}

struct notice {
    __be32 length;
    struct mix_hdr hdr;
};

/* Not through libc's recv, at which a thread can be cancelled with the lock. */
static bool read_notice_locked(int fd, struct notice *notice, int flags)
{
    long count =
        syscall(SYS_recvfrom, fd, notice, sizeof *notice, flags | MSG_DONTWAIT, NULL, NULL);
    return count == sizeof *notice && notice->hdr.op == MIX_NOTICE;
}

/* NULL if the notice has outlived its queue. */
static struct cq *subject_locked(struct context *context, const struct notice *notice)
{
    uint32_t cookie = be32toh(notice->hdr.req_id);
    struct cq *cq = table_get(&context->cqs, cookie % TABLE_CAPACITY);
    return cq && cq->cookie == cookie ? cq : NULL;
}

/* With a stale notice first, the descriptor would be readable and yet ibv_get_cq_event wait. */
void drop_stale_notices_locked(struct context *context, const struct ibv_comp_channel *channel)
{
    struct notice notice = {0};
    while (CHANNEL(channel)->has_lost_cq && read_notice_locked(channel->fd, &notice, MSG_PEEK)
           && !subject_locked(context, &notice))
        read_notice_locked(channel->fd, &notice, 0);
}

/* Notices are taken only under the lock, so that the one that is dropped is the one peeked at. */
static int await_notice(struct context *context, const struct ibv_comp_channel *channel, int fd,
                        struct ibv_cq **ibv, void **cq_context)
{
    for (;;) {
        struct notice notice;
        ssize_t count = recv(fd, &notice, sizeof notice, MSG_PEEK);
        if (count < 0 && errno != ECONNRESET)
            return errno;
        bool ended = count != sizeof notice || notice.hdr.op != MIX_NOTICE;
        struct cq *cq = NULL;
        lock(context);
        if (context->closing) {
            ended = true;
        } else if (ended) {
            fail_device_locked(context);
            cq = find_due_locked(context, channel);
        } else if (read_notice_locked(fd, &notice, 0)) {
            cq = subject_locked(context, &notice);
        }
        bool found = cq && cq->ibv.channel == channel;
        if (found) {
            drop_stale_notices_locked(context, channel);
            cq->unacknowledged++;
            *ibv = &cq->ibv;
            *cq_context = cq->ibv.cq_context;
        }
        unlock(context);
        if (found || ended)
            return found ? 0 : EIO;
    }
}

/* Programs close the device, or cancel the thread, while it waits here. */
int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **ibv, void **cq_context)
{
    struct context *context = CONTEXT(channel->context);
    if (context->session.inherited)
        return minus_one_if(EPERM);
    int error;
    context->references++;
    pthread_cleanup_push(release_context, context);
    error = await_notice(context, channel, channel->fd, ibv, cq_context);
    pthread_cleanup_pop(true);
    return minus_one_if(error);
}

void ibv_ack_cq_events(struct ibv_cq *ibv, unsigned count)
{
    acknowledge(CONTEXT(ibv->context), &CQ(ibv)->unacknowledged, count);
}
