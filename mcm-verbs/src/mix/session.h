/*
 * A session with the daemon. Any thread may make a request; a thread of the session's own reads the
 * responses and the events.
 *
 * Functions return 0 or an error number: EIO once the daemon has gone, and EPERM in a forked child,
 * where the session is still the parent's.
 */
#ifndef MPXY_SESSION_H
#define MPXY_SESSION_H

#include <pthread.h>
#include <stdbool.h>

#include "mix/dial.h"

struct session;

/* Called on the session's thread, so it cannot wait for a response. NULL is the last event: the
 * end. */
typedef void session_handler(struct session *session, const union mix_message *event);

struct session {
    struct sockaddr_un address;
    int socket, doorbell;
    bool inherited; /* through fork */
    session_handler *handler;
    pthread_t reader;
    struct session *next_open;

    pthread_mutex_t turn; /* held from a request to its response */
    pthread_mutex_t lock; /* guards the rest, and sending */
    pthread_cond_t changed;
    const struct request *awaited;
    enum mix_status refusal;
    bool ended;
};

int session_open(struct session *session, uint32_t capabilities, session_handler *handler);
void session_close(struct session *session);

/* Waits until the daemon has carried a request out, and overwrites it with any response. */
int session_call(struct session *session, const struct request *request);

/* The same for a request that frees something, which a daemon that has gone has done too. */
int session_free(struct session *session, const struct request *request);

/* The same directly after another request, which has no response. */
int session_call_after(struct session *session, const struct request *preface,
                       const struct request *request);

/* For the handler: sends two requests that have no response, unless the socket is too full. */
void session_tell(struct session *session, const struct request *first,
                  const struct request *second);

/* Starts a thread that takes none of the program's signals. */
int start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Waits on a condition, where the thread cannot be cancelled and leave the mutex locked. */
void await(pthread_cond_t *condition, pthread_mutex_t *mutex);

#endif
