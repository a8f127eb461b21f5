/* As much of SCIF, the Xeon Phi's channel to its host, as upstream DAPL calls. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define SCIF_ACCEPT_SYNC 1
#define SCIF_SEND_BLOCK 1
#define SCIF_RECV_BLOCK 1
#define SCIF_PROT_READ 1
#define SCIF_PROT_WRITE 2
#define SCIF_RMA_USECPU 1
#define SCIF_RMA_ORDERED 8
#define SCIF_FENCE_INIT_SELF 1
#define SCIF_SIGNAL_LOCAL 16
#define SCIF_OFED_PORT_8 68
#define SCIF_REGISTER_FAILED ((off_t)-1)
#define SCIF_MMAP_FAILED ((void *)-1)

typedef int scif_epd_t;

struct scif_portID {
  uint16_t node;
  uint16_t port;
};

int scif_get_nodeIDs(uint16_t *nodes, int capacity, uint16_t *own);

scif_epd_t scif_open(void);
int scif_bind(scif_epd_t end, uint16_t port);
int scif_listen(scif_epd_t end, int backlog);
int scif_connect(scif_epd_t end, struct scif_portID *target);
int scif_accept(scif_epd_t end, struct scif_portID *peer, scif_epd_t *accepted, int flags);
int scif_send(scif_epd_t end, void *message, int size, int flags);
int scif_recv(scif_epd_t end, void *message, int size, int flags);
int scif_close(scif_epd_t end);

off_t scif_register(scif_epd_t end, void *memory, size_t size, off_t wanted, int access, int flags);
int scif_unregister(scif_epd_t end, off_t window, size_t size);
void *scif_mmap(void *wanted, size_t size, int access, int flags, scif_epd_t end, off_t window);
int scif_munmap(void *memory, size_t size);
int scif_readfrom(scif_epd_t end, off_t ours, size_t size, off_t theirs, int flags);
int scif_writeto(scif_epd_t end, off_t ours, size_t size, off_t theirs, int flags);
int scif_fence_signal(scif_epd_t end, off_t ours, uint64_t our_value, off_t theirs,
                      uint64_t their_value, int flags);
