/*
 * SCIF between two processes of one guest, so that upstream's daemon can serve a client. An end is
 * a Unix socket, and a window is known by its address. A process with SCIF_CARD set plays the card.
 */
#include "scif.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

enum { HOST, CARD, NODES };
enum { FIRST_FREE_PORT = 2000, FREE_PORTS = 1000 };
enum { MIX_VERSION = 5, MIX_RTU = 19, MIX_HEADER_BYTES = 8, RTU_DELAY_US = 300000 };

static int own_node(void) { return getenv("SCIF_CARD") ? CARD : HOST; }

int scif_get_nodeIDs(uint16_t *nodes, int capacity, uint16_t *own) {
  *own = own_node();
  return NODES;
}

static int attach(scif_epd_t end, int node, int port, bool listening) {
  struct sockaddr_un abstract = {AF_UNIX};
  sprintf(&abstract.sun_path[1], "scif/%d/%d", node, port);
  struct sockaddr *name = (struct sockaddr *)&abstract;
  return listening ? bind(end, name, sizeof abstract) : connect(end, name, sizeof abstract);
}

scif_epd_t scif_open(void) { return socket(AF_UNIX, SOCK_STREAM, 0); }

int scif_bind(scif_epd_t end, uint16_t port) {
  if (port != 0) return attach(end, own_node(), port, true) == 0 ? port : -1;
  for (int tried = 0; tried < FREE_PORTS; tried++) {
    if (scif_bind(end, FIRST_FREE_PORT + tried) > 0) return FIRST_FREE_PORT + tried;
  }
  return -1;
}

int scif_listen(scif_epd_t end, int backlog) { return listen(end, backlog); }

int scif_connect(scif_epd_t end, struct scif_portID *target) {
  return attach(end, target->node, target->port, false);
}

int scif_accept(scif_epd_t end, struct scif_portID *peer, scif_epd_t *accepted, int flags) {
  peer->node = own_node() == HOST ? CARD : HOST;
  peer->port = 0;
  return (*accepted = accept(end, NULL, NULL)) == -1 ? -1 : 0;
}

/* Without its blocking flag, a call that can move nothing returns 0. */
static int moved(ssize_t result) { return result == -1 && errno == EAGAIN ? 0 : (int)result; }

int scif_send(scif_epd_t end, void *message, int size, int flags) {
  const uint8_t *header = message;
  /* Upstream's daemon loses an RTU that comes before it has finished with the REP, and hangs. */
  if (own_node() == CARD && size > MIX_HEADER_BYTES && header[0] == MIX_VERSION &&
      header[1] == MIX_RTU) {
    usleep(RTU_DELAY_US);
  }
  return moved(send(end, message, size, MSG_NOSIGNAL | (flags & SCIF_SEND_BLOCK ? 0 : MSG_DONTWAIT)));
}

int scif_recv(scif_epd_t end, void *message, int size, int flags) {
  if (size == 0) return 0;
  ssize_t result = recv(end, message, size, flags & SCIF_RECV_BLOCK ? MSG_WAITALL : MSG_DONTWAIT);
  if (result == 0) {
    errno = ECONNRESET;
    return -1;
  }
  return moved(result);
}

int scif_close(scif_epd_t end) { return close(end); }

off_t scif_register(scif_epd_t end, void *memory, size_t size, off_t wanted, int access, int flags) {
  return (off_t)memory;
}

int scif_unregister(scif_epd_t end, off_t window, size_t size) { return 0; }

/* Only a daemon with mcm_op_poll 1 would need these two. */
void *scif_mmap(void *wanted, size_t size, int access, int flags, scif_epd_t end, off_t window) {
  errno = ENOSYS;
  return SCIF_MMAP_FAILED;
}

int scif_munmap(void *memory, size_t size) {
  errno = ENOSYS;
  return -1;
}

static int transfer(scif_epd_t end, off_t ours, size_t size, off_t theirs, bool writing) {
  struct ucred other;
  socklen_t other_size = sizeof other;
  if (getsockopt(end, SOL_SOCKET, SO_PEERCRED, &other, &other_size) != 0) return -1;
  struct iovec near = {(void *)ours, size};
  struct iovec far = {(void *)theirs, size};
  ssize_t done = (writing ? process_vm_writev : process_vm_readv)(other.pid, &near, 1, &far, 1, 0);
  return done == (ssize_t)size ? 0 : -1;
}

int scif_readfrom(scif_epd_t end, off_t ours, size_t size, off_t theirs, int flags) {
  return transfer(end, ours, size, theirs, false);
}

/* A reader may be watching the final byte, which is therefore written by itself. */
int scif_writeto(scif_epd_t end, off_t ours, size_t size, off_t theirs, int flags) {
  size_t body = size == 0 ? 0 : size - 1;
  if (transfer(end, ours, body, theirs, true) != 0) return -1;
  return transfer(end, ours + body, size - body, theirs + body, true);
}

/* Transfers have ended when they return, so there is nothing to wait for. */
int scif_fence_signal(scif_epd_t end, off_t ours, uint64_t our_value, off_t theirs,
                      uint64_t their_value, int flags) {
  __atomic_store_n((uint64_t *)ours, our_value, __ATOMIC_SEQ_CST);
  return 0;
}
