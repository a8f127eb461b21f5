#include "mix/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "mix/log.h"

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *open_sessions;

static void lock_open_sessions(void)
{
    pthread_mutex_lock(&open_lock);
}

static void unlock_open_sessions(void)
{
    pthread_mutex_unlock(&open_lock);
}

/* A child that held the socket would keep the session alive after its parent. */
static void disown_open_sessions(void)
{
    for (struct session *session = open_sessions; session; session = session->next_open) {
        session->inherited = true;
        close(session->socket);
    }
    open_sessions = NULL;
    unlock_open_sessions();
}

static void watch_forks(void)
{
    pthread_atfork(lock_open_sessions, unlock_open_sessions, disown_open_sessions);
}

int start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* a blocked fault would kill the process */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}

/* It precedes the response to whatever is refused (MIX-6). */
static void note_refusal(struct session *session, const struct mix_text *refusal)
{
    pthread_mutex_lock(&session->lock);
    session->refusal = refusal->hdr.status;
    bool has_remedy = refusal->hdr.req_id == 0 || refusal->hdr.status == MIX_ENOMEM
        || (session->awaited && session->awaited->is_dial);
    pthread_mutex_unlock(&session->lock);
    (has_remedy ? log_error : log_debug)("%.*s", (int)sizeof refusal->text, refusal->text);
}

/* The caller of REGION_MAP waits on, for REGION_READY, which has the same structure (MIX-15). */
static bool answers_request(const struct mix_hdr *header)
{
    if (header->flags != MIX_RESPONSE)
        return header->op == MIX_REGION_READY;
    return header->op != MIX_REGION_MAP || header->status != 0;
}

static void answer(struct session *session, const union mix_message *response)
{
    pthread_mutex_lock(&session->lock);
    if (!response) {
        session->ended = true;
    } else if (session->awaited) {
        memcpy(session->awaited->message, response, session->awaited->response_size);
        session->awaited = NULL;
    }
    pthread_mutex_unlock(&session->lock);
    pthread_cond_signal(&session->changed);
}

static void *read_messages(void *argument)
{
    struct session *session = argument;
    union mix_message message;
    while (receive_message(session->socket, &message, &session->doorbell)) {
        if (answers_request(&message.hdr))
            answer(session, &message);
        else if (message.hdr.op == MIX_ERROR_TEXT)
            note_refusal(session, &message.text);
        else if (message.hdr.flags != MIX_RESPONSE && session->handler)
            session->handler(session, &message);
    }
    shutdown(session->socket, SHUT_RDWR);
    if (session->handler)
        session->handler(session, NULL);
    answer(session, NULL);
    return NULL;
}

static int error_of(enum mix_status status)
{
    switch (status) {
    case MIX_SUCCESS:
        return 0;
    case MIX_ENOMEM:
        return ENOMEM;
    case MIX_ENODEV:
        return ENODEV;
    case MIX_EADDRINUSE:
        return EADDRINUSE;
    case MIX_ENETUNREACH:
        return ENETUNREACH;
    case MIX_EPERM:
        return EPERM;
    default:
        return EINVAL;
    }
}

static bool has_response(enum mix_op op)
{
    return op != MIX_CM_ACCEPT && op != MIX_CM_REJECT && op != MIX_DISCONNECT;
}

/* After a failure a part may have gone. The reader still gets the daemon's last words. */
static void send_locked(struct session *session, const struct request *request)
{
    if (request && !send_request(session->socket, request))
        shutdown(session->socket, SHUT_WR);
}

void session_tell(struct session *session, const struct request *first,
                  const struct request *second)
{
    pthread_mutex_lock(&session->lock);
    /* The daemon may read no more until we have, so the session's thread must not block (CH-4). */
    if (poll(&(struct pollfd){session->socket, POLLOUT, 0}, 1, 0) == 1) {
        send_locked(session, first);
        send_locked(session, second);
    }
    pthread_mutex_unlock(&session->lock);
}

int session_call_after(struct session *session, const struct request *preface,
                       const struct request *request)
{
    if (session->inherited)
        return EPERM;
    /* A query follows a request that has no response, so that we learn of a refusal. */
    struct mix_address address = {0};
    const struct request *query =
        has_response(request->op) ? NULL : REQUEST(MIX_QUERY_ADDRESS, &address);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&session->turn);
    pthread_mutex_lock(&session->lock);
    session->awaited = query ? query : request;
    session->refusal = MIX_SUCCESS;
    send_locked(session, preface);
    send_locked(session, request);
    send_locked(session, query);
    while (session->awaited && !session->ended)
        pthread_cond_wait(&session->changed, &session->lock);
    int error = session->awaited ? EIO : error_of(session->refusal);
    session->awaited = NULL;
    pthread_mutex_unlock(&session->lock);
    pthread_mutex_unlock(&session->turn);
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}

int session_call(struct session *session, const struct request *request)
{
    return session_call_after(session, NULL, request);
}

int session_free(struct session *session, const struct request *request)
{
    int error = session_call(session, request);
    return error == EIO ? 0 : error;
}

static int greet(struct session *session, uint32_t capabilities)
{
    struct mix_hello hello = {
        .min_ver = MIX_VERSION, .max_ver = MIX_VERSION, .capabilities = htobe32(capabilities)};
    (void)snprintf(hello.name, sizeof hello.name, "%s", program_invocation_short_name);
    int error = session_call(session, REQUEST(MIX_HELLO, &hello));
    if (error)
        return error;
    if (be32toh(hello.capabilities) != capabilities) {
        log_error("the daemon at %s is too old for %s: upgrade and restart it",
                  session->address.sun_path,
                  capabilities == MIX_FOR_VERBS ? "verbs programs" : "accelerators");
        return EPROTONOSUPPORT;
    }
    struct mix_open open = {0};
    return session_call(session, REQUEST(MIX_IA_OPEN, &open));
}

int session_open(struct session *session, uint32_t capabilities, session_handler *handler)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *session = (struct session){.doorbell = NO_FD,
                                .handler = handler,
                                .turn = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    session->socket = dial_daemon(&session->address);
    if (session->socket == NO_FD)
        return ENODEV;
    int error = start_thread(&session->reader, "mpxy-events", read_messages, session);
    if (error) {
        close(session->socket);
        return error;
    }
    lock_open_sessions();
    session->next_open = open_sessions;
    open_sessions = session;
    unlock_open_sessions();
    error = greet(session, capabilities);
    if (error)
        session_close(session);
    return error;
}

void session_close(struct session *session)
{
    shutdown(session->socket, SHUT_RDWR);
    pthread_join(session->reader, NULL);
    lock_open_sessions();
    struct session **link = &open_sessions;
    while (*link != session)
        link = &(*link)->next_open;
    *link = session->next_open;
    close(session->socket);
    unlock_open_sessions();
    if (session->doorbell != NO_FD)
        close(session->doorbell);
}

void await(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_wait(condition, mutex);
    pthread_setcancelstate(cancel_state, NULL);
}
