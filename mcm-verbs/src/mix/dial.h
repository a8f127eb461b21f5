/* Finds the daemon's socket (CH-1), and moves whole messages over it (CH-2, CH-7). */
#ifndef MPXY_DIAL_H
#define MPXY_DIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/un.h>

#include "mix/messages.h"

enum { NO_FD = -1 };

struct request {
    enum mix_op op;
    void *message;
    size_t size, response_size;
    int fd;       /* to pass with it, or NO_FD */
    bool is_dial; /* so that only the daemon's words tell the remedy for a refusal */
};

#define REQUEST(op, message)                                                                       \
    (&(struct request){op, message, sizeof *(message), sizeof *(message), NO_FD, false})

/* A request that is only a header, with an id. */
#define REQUEST_FOR(op, id) REQUEST(op, &(struct mix_hdr){.req_id = htobe32(id)})

/* Both return a connected socket, or NO_FD with errno. The first notes where it found the daemon.
 */
int dial_daemon(struct sockaddr_un *address);
int dial_address(const struct sockaddr_un *address);

/* Fills in the message's header, but for its req_id. */
bool send_request(int socket, const struct request *request);

/* Pads the message with zeros. Stores in *fd any descriptor that comes, if that has none yet. */
bool receive_message(int socket, union mix_message *message, int *fd);

#endif
