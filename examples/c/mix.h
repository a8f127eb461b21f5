/*
 * A client of mpxyd over shared rings, for one thread: one session, one region, one queue pair.
 * CH-n and MIX-n are requirements of docs/protocol/channel.md and docs/protocol/mix.md.
 *
 * A function that fails says why on stderr. After that, only mix_close is of use.
 */
#ifndef MIX_H
#define MIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MIX_SLOTS = 16, /* of each ring: the most sends, and the most receives, outstanding */
    MIX_PRIVATE_DATA_MAX = 64,
    MIX_HANDLE_SIZE = 20,
    MIX_CAUSE_CLOSED = 1,
    MIX_HAS_IMMEDIATE = 1, /* in the flags of a completion */
};

enum mix_opcode { MIX_WRITE, MIX_WRITE_WITH_IMM, MIX_SEND, MIX_SEND_WITH_IMM, MIX_READ };

/* The kinds of completion that are not opcodes. */
enum { MIX_RECEIVED = 7, MIX_RECEIVED_WRITE = 8, MIX_ESTABLISHED = 16, MIX_ENDED = 17 };

struct mix_client;

struct mix_address {
    uint8_t daemon_ip[16];
    uint16_t daemon_port; /* 0 for the client's own daemon */
    uint16_t port;
};

struct mix_private_data {
    size_t size;
    uint8_t bytes[MIX_PRIVATE_DATA_MAX];
};

/* Memory that a peer has granted. */
struct mix_handle {
    uint64_t address, length;
    uint32_t key;
};

struct mix_request {
    uint64_t id;
    enum mix_opcode opcode;
    uint64_t offset; /* of the local bytes in mix_data; leave them alone until the completion */
    uint32_t length, immediate;
    uint64_t remote_address;
    uint32_t remote_key;
};

/* Laid out as completion_slot. */
struct mix_completion {
    uint64_t id, value;
    uint32_t token, position, length;
    uint8_t kind, status, flags;
};

/* Opens a session with the daemon at MPXYD_SOCKET, sharing data_size bytes. NULL on failure. */
struct mix_client *mix_open(const char *name, size_t data_size);
void mix_close(struct mix_client *client);

/* The shared bytes, to which the offsets of requests refer. */
uint8_t *mix_data(const struct mix_client *client);

/* Waits until the listener has accepted. A client connects only once. */
bool mix_connect(struct mix_client *client, const struct mix_address *to, uint32_t timeout_ms,
                 const struct mix_private_data *request, struct mix_private_data *reply);

struct mix_handle mix_decode_handle(const uint8_t bytes[MIX_HANDLE_SIZE]);

/* Each post has one completion, and keeps its slot until mix_wait has returned that. */
bool mix_post_send(struct mix_client *client, const struct mix_request *request);
bool mix_post_receive(struct mix_client *client, uint64_t id, uint64_t offset, uint32_t length);

/* Waits for the next completion. MIX_ENDED is the last; false means that the session failed. */
bool mix_wait(struct mix_client *client, struct mix_completion *completion);

/* Begins to close, or aborts if timeout_ms is 0. Go on calling mix_wait until MIX_ENDED. */
bool mix_disconnect(struct mix_client *client, uint32_t timeout_ms);

/* After MIX_ENDED: why the connection ended, as a cause and in the daemon's words. */
int mix_end_cause(const struct mix_client *client);
const char *mix_end_text(const struct mix_client *client);

#endif
