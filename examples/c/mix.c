#define _GNU_SOURCE
#include "mix.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { VERSION = 5, FLAG_REQUEST = 1, FLAG_RESPONSE = 2, CAPABILITY_RINGS = 1, SIGNALLED = 1 };
enum { LENGTH_SIZE = 4, HEADER_SIZE = 8, MESSAGE_MAX = 4096, NO_FD = -1 };
enum { HDR_VER, HDR_OP, HDR_FLAGS, HDR_STATUS };
enum { SEND_BIT, RECEIVE_BIT, COMPLETION_BIT };
enum op {
    IA_OPEN = 2, CM_REP = 16, PZ_CREATE = 30, HELLO = 64, ERROR_TEXT = 65, REGION_MAP = 66,
    REGION_READY = 67, DOORBELL_OPEN = 68, RING_CQ_CREATE = 71, RING_QP_CREATE = 72,
    CONNECT = 75, DISCONNECT = 76, ENDED = 77,
};

struct ring_header {
    _Atomic uint32_t wake, unwatched, blocked;
    alignas(64) _Atomic uint64_t produced;
    alignas(64) _Atomic uint64_t released;
};

struct ring_span {
    uint32_t region_id, length;
    uint64_t offset;
};

/* Slots name their unused bytes, because those are to be zero and padding need not be. */
struct send_slot {
    uint64_t id;
    uint8_t opcode, flags, span_count, unused_11;
    uint32_t immediate;
    struct ring_span span;
    uint64_t remote_address;
    uint32_t remote_key, unused_44;
    uint64_t operand, swap;
};

struct recv_slot {
    uint64_t id;
    uint8_t opcode, flags, span_count, unused_11[5];
    struct ring_span span;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "shared memory is little-endian");
_Static_assert(sizeof(struct ring_header) == 192 && sizeof(struct send_slot) == 64
               && sizeof(struct recv_slot) == 32 && sizeof(struct mix_completion) == 32,
               "the structures match the tables of channel.md");

struct region {
    _Atomic uint64_t ready_map[4096];
    struct { struct ring_header header; struct send_slot slots[MIX_SLOTS]; } sends;
    struct { struct ring_header header; struct recv_slot slots[MIX_SLOTS]; } receives;
    struct { struct ring_header header; struct mix_completion slots[MIX_SLOTS]; } completions;
    uint8_t data[];
};

struct mix_client {
    int socket, doorbell;
    struct region *region;
    size_t region_size;
    uint32_t region_id, qp_id;
    uint64_t sends_ended, receives_ended;
    bool region_ready, connected, ended; /* which events have come */
    struct mix_private_data reply;
    int end_cause;
    char end_text[434];
    uint8_t message[MESSAGE_MAX]; /* the last one read */
};

union descriptor_buffer {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(int))];
};

__attribute__((format(printf, 1, 2))) static bool fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("mix: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static bool fail_errno(const char *what)
{
    return fail("%s: %s", what, strerror(errno));
}

/* The socket. Its fields are big-endian and unaligned; the offsets are those of mix.md. */

static void put_be(uint8_t *field, size_t size, uint64_t value)
{
    for (; size > 0; value >>= 8)
        field[--size] = (uint8_t)value;
}

static uint64_t get_be(const uint8_t *field, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | field[i];
    return value;
}

/* The doorbell is the only descriptor that comes, and it can come with earlier bytes (CH-7). */
static bool read_exactly(struct mix_client *client, uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        union descriptor_buffer control;
        struct iovec rest = {bytes + done, size - done};
        struct msghdr header = {.msg_iov = &rest, .msg_iovlen = 1,
                                .msg_control = &control, .msg_controllen = sizeof control};
        ssize_t count = recvmsg(client->socket, &header, MSG_CMSG_CLOEXEC);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return count < 0 ? fail_errno("reading from the daemon") : fail("the daemon has gone");
        struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
        if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
            memcpy(&client->doorbell, CMSG_DATA(rights), sizeof(int));
        done += (size_t)count;
    }
    return true;
}

static bool take_event(struct mix_client *client)
{
    const uint8_t *event = client->message;
    switch (event[HDR_OP]) {
    case ERROR_TEXT: /* comes before every refusal, and before a session's end (MIX-6, MIX-7) */
        return fail("the daemon says: %.504s (status %d)", event + 8, event[HDR_STATUS]);
    case REGION_READY:
        client->region_ready = event[HDR_STATUS] == 0;
        return client->region_ready || fail("the daemon refused the region");
    case CM_REP:
        client->connected = true;
        client->reply.size = get_be(event + 48, 2);
        memcpy(client->reply.bytes, event + 176, MIX_PRIVATE_DATA_MAX);
        return client->reply.size <= MIX_PRIVATE_DATA_MAX || fail("too much private data");
    case ENDED:
        client->ended = true;
        client->end_cause = event[12];
        memcpy(client->end_text, event + 78, sizeof client->end_text - 1);
        return true;
    default: /* MIX-3 */
        return true;
    }
}

/* Reads one message into client->message, and acts on it if it is an event. */
static bool read_message(struct mix_client *client)
{
    uint8_t length[LENGTH_SIZE];
    if (!read_exactly(client, length, sizeof length))
        return false;
    size_t size = get_be(length, sizeof length);
    if (size < HEADER_SIZE || size > MESSAGE_MAX)
        return fail("the daemon sent a message of %zu bytes", size);
    memset(client->message, 0, sizeof client->message);
    return read_exactly(client, client->message, size)
        && (client->message[HDR_FLAGS] == FLAG_RESPONSE || take_event(client));
}

/* Fills in the request's header, and sends it with fd unless that is NO_FD. */
static bool send_request(struct mix_client *client, enum op op, uint8_t *request, size_t size,
                         int fd)
{
    request[HDR_VER] = VERSION;
    request[HDR_OP] = (uint8_t)op;
    request[HDR_FLAGS] = FLAG_REQUEST;
    uint8_t frame[LENGTH_SIZE + MESSAGE_MAX];
    put_be(frame, LENGTH_SIZE, size);
    memcpy(frame + LENGTH_SIZE, request, size);
    for (size_t done = 0; done < LENGTH_SIZE + size;) {
        union descriptor_buffer control = {.bytes = {0}};
        struct iovec rest = {frame + done, LENGTH_SIZE + size - done};
        struct msghdr header = {.msg_iov = &rest, .msg_iovlen = 1};
        if (fd != NO_FD && done == 0) { /* with the first byte only (CH-7) */
            header.msg_control = &control;
            header.msg_controllen = sizeof control;
            struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
            rights->cmsg_len = CMSG_LEN(sizeof fd);
            rights->cmsg_level = SOL_SOCKET;
            rights->cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(rights), &fd, sizeof fd);
        }
        ssize_t count = sendmsg(client->socket, &header, MSG_NOSIGNAL);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno == EPIPE || errno == ECONNRESET) {
            while (read_message(client)) /* the daemon's last words say why (MIX-7) */
                continue;
            return false;
        } else if (errno != EINTR) {
            return fail_errno("writing to the daemon");
        }
    }
    return true;
}

/* Sends a request, and overwrites it with the response, which has the same structure. */
static bool call(struct mix_client *client, enum op op, uint8_t *message, size_t size, int fd)
{
    if (!send_request(client, op, message, size, fd))
        return false;
    do {
        if (!read_message(client))
            return false;
    } while (client->message[HDR_FLAGS] != FLAG_RESPONSE);
    memcpy(message, client->message, size);
    if (message[HDR_OP] != op || message[HDR_STATUS] != 0) /* MIX-8 */
        return fail("op %d got op %d with status %d", op, message[HDR_OP], message[HDR_STATUS]);
    return true;
}

/* The session. */

static bool dial(struct mix_client *client)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("MPXYD_SOCKET");
    if (!path || !*path || strlen(path) >= sizeof address.sun_path)
        return fail("set MPXYD_SOCKET to the daemon's socket, a path of at most 107 bytes");
    strcpy(address.sun_path, path);
    client->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client->socket < 0)
        return fail_errno("socket");
    return connect(client->socket, (struct sockaddr *)&address, sizeof address) == 0
        || fail_errno(path);
}

static bool greet(struct mix_client *client, const char *name)
{
    uint8_t hello[124] = {0}, device[118] = {0};
    hello[8] = hello[9] = VERSION;
    put_be(hello + 12, 4, CAPABILITY_RINGS);
    memcpy(hello + 32, name, strnlen(name, 63)); /* leaves the NUL (MIX-13) */
    if (!call(client, HELLO, hello, sizeof hello, NO_FD))
        return false;
    if (!(get_be(hello + 12, 4) & CAPABILITY_RINGS)) /* MIX-11 */
        return fail("the daemon does not offer shared rings");
    return call(client, IA_OPEN, device, sizeof device, NO_FD);
}

/* Comes before REGION_MAP, after which the memfd cannot be mapped for writing (CH-9). */
static bool map_memfd(struct mix_client *client, int memfd)
{
    if (ftruncate(memfd, (off_t)client->region_size) < 0)
        return fail_errno("ftruncate");
    if (fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
        return fail_errno("sealing the region");
    void *base = mmap(NULL, client->region_size, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (base == MAP_FAILED)
        return fail_errno("mmap");
    client->region = memset(base, 0, client->region_size); /* backs every page (CH-8) */
    return true;
}

static bool share_region(struct mix_client *client)
{
    int memfd = memfd_create("mix", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memfd < 0)
        return fail_errno("memfd_create");
    uint8_t region[20] = {0};
    put_be(region + 12, 8, client->region_size);
    bool ok = map_memfd(client, memfd) && call(client, REGION_MAP, region, sizeof region, memfd);
    if (close(memfd) < 0)
        return fail_errno("closing the memfd");
    client->region_id = (uint32_t)get_be(region + 8, 4);
    while (ok && !client->region_ready) /* MIX-15 */
        ok = read_message(client);
    return ok;
}

static bool open_doorbell(struct mix_client *client)
{
    uint8_t doorbell[20] = {0};
    put_be(doorbell + 8, 4, client->region_id);
    put_be(doorbell + 12, 8, offsetof(struct region, ready_map));
    return call(client, DOORBELL_OPEN, doorbell, sizeof doorbell, NO_FD)
        && (client->doorbell != NO_FD || fail("the doorbell came without its descriptor"));
}

static void put_ring(uint8_t *ring, uint32_t region_id, size_t offset, unsigned ready_bit)
{
    put_be(ring, 4, region_id);
    put_be(ring + 4, 4, MIX_SLOTS);
    put_be(ring + 8, 8, offset);
    put_be(ring + 16, 4, ready_bit);
}

static bool create_pair(struct mix_client *client)
{
    uint8_t zone[24] = {0}, queue[32] = {0}, pair[72] = {0};
    put_ring(queue + 8, client->region_id, offsetof(struct region, completions), COMPLETION_BIT);
    if (!call(client, PZ_CREATE, zone, sizeof zone, NO_FD)
        || !call(client, RING_CQ_CREATE, queue, sizeof queue, NO_FD))
        return false;
    put_be(pair + 8, 8, get_be(zone + 16, 8));
    put_be(pair + 16, 4, get_be(queue + 28, 4));
    put_ring(pair + 28, client->region_id, offsetof(struct region, sends), SEND_BIT);
    put_ring(pair + 48, client->region_id, offsetof(struct region, receives), RECEIVE_BIT);
    if (!call(client, RING_QP_CREATE, pair, sizeof pair, NO_FD))
        return false;
    client->qp_id = (uint32_t)get_be(pair + 68, 4);
    return true;
}

struct mix_client *mix_open(const char *name, size_t data_size)
{
    struct mix_client *client = calloc(1, sizeof *client);
    if (!client) {
        fail_errno("calloc");
        return NULL;
    }
    client->socket = client->doorbell = NO_FD;
    client->region_size = sizeof(struct region) + data_size;
    if (dial(client) && greet(client, name) && share_region(client) && open_doorbell(client)
        && create_pair(client))
        return client;
    mix_close(client);
    return NULL;
}

void mix_close(struct mix_client *client)
{
    if (client->socket != NO_FD && close(client->socket) < 0) /* the daemon frees all (CH-5) */
        fail_errno("closing the socket");
    if (client->doorbell != NO_FD && close(client->doorbell) < 0)
        fail_errno("closing the doorbell");
    if (client->region && munmap(client->region, client->region_size) < 0)
        fail_errno("munmap");
    free(client);
}

uint8_t *mix_data(const struct mix_client *client)
{
    return client->region->data;
}

/* The connection. */

bool mix_connect(struct mix_client *client, const struct mix_address *to, uint32_t timeout_ms,
                 const struct mix_private_data *request, struct mix_private_data *reply)
{
    if (request->size > MIX_PRIVATE_DATA_MAX)
        return fail("too much private data");
    uint8_t message[138] = {0};
    put_be(message + 8, 4, client->qp_id);
    put_be(message + 12, 4, timeout_ms);
    memcpy(message + 16, to->daemon_ip, sizeof to->daemon_ip);
    put_be(message + 32, 2, to->daemon_port);
    put_be(message + 34, 2, to->port);
    put_be(message + 36, 2, request->size);
    memcpy(message + 38, request->bytes, request->size);
    if (!call(client, CONNECT, message, sizeof message, NO_FD))
        return false;
    while (!client->connected && !client->ended) /* MIX-25 */
        if (!read_message(client))
            return false;
    *reply = client->reply;
    return client->connected || fail("cannot connect: %s", client->end_text);
}

bool mix_disconnect(struct mix_client *client, uint32_t timeout_ms)
{
    uint8_t request[16] = {0};
    put_be(request + 8, 4, client->qp_id);
    put_be(request + 12, 4, timeout_ms);
    return send_request(client, DISCONNECT, request, sizeof request, NO_FD);
}

int mix_end_cause(const struct mix_client *client)
{
    return client->end_cause;
}

const char *mix_end_text(const struct mix_client *client)
{
    return client->end_text;
}

struct mix_handle mix_decode_handle(const uint8_t bytes[MIX_HANDLE_SIZE])
{
    return (struct mix_handle){.address = get_be(bytes, 8), .key = (uint32_t)get_be(bytes + 8, 4),
                               .length = get_be(bytes + 12, 8)};
}

/* The rings. Any order weaker than the atomics' default would lose wake-ups (CH-12). */

/* Follows every move of a ring (CH-24). */
static bool wake_daemon(struct mix_client *client, struct ring_header *ring, unsigned ready_bit)
{
    if (!atomic_load(&ring->unwatched) || !atomic_exchange(&ring->unwatched, 0))
        return true;
    atomic_fetch_or(&client->region->ready_map[ready_bit / 64], UINT64_C(1) << ready_bit % 64);
    uint64_t one = 1;
    return write(client->doorbell, &one, sizeof one) >= 0 || fail_errno("ringing the doorbell");
}

static struct ring_span data_span(const struct mix_client *client, uint64_t offset, uint32_t length)
{
    return (struct ring_span){client->region_id, length, offsetof(struct region, data) + offset};
}

bool mix_post_send(struct mix_client *client, const struct mix_request *request)
{
    struct ring_header *ring = &client->region->sends.header;
    uint64_t position = atomic_load(&ring->produced);
    if (position - client->sends_ended == MIX_SLOTS) /* CH-13 */
        return fail("the send ring is full");
    client->region->sends.slots[position % MIX_SLOTS] = (struct send_slot){
        .id = request->id, .opcode = (uint8_t)request->opcode, .flags = SIGNALLED,
        .span_count = 1, .span = data_span(client, request->offset, request->length),
        .immediate = request->immediate,
        .remote_address = request->remote_address, .remote_key = request->remote_key};
    atomic_store(&ring->produced, position + 1);
    return wake_daemon(client, ring, SEND_BIT);
}

bool mix_post_receive(struct mix_client *client, uint64_t id, uint64_t offset, uint32_t length)
{
    struct ring_header *ring = &client->region->receives.header;
    uint64_t position = atomic_load(&ring->produced);
    if (position - client->receives_ended == MIX_SLOTS) /* CH-13 */
        return fail("the receive ring is full");
    client->region->receives.slots[position % MIX_SLOTS] =
        (struct recv_slot){.id = id, .span_count = 1, .span = data_span(client, offset, length)};
    atomic_store(&ring->produced, position + 1);
    return wake_daemon(client, ring, RECEIVE_BIT);
}

/* A daemon that has gone wakes nobody, so sleep briefly and watch the socket too (CH-6). */
static bool await_entry(struct mix_client *client, struct ring_header *ring, uint64_t position)
{
    const struct timespec nap = {.tv_nsec = 100 * 1000 * 1000};
    while (atomic_load(&ring->produced) == position) {
        int readable = poll(&(struct pollfd){.fd = client->socket, .events = POLLIN}, 1, 0);
        if (readable < 0 && errno != EINTR)
            return fail_errno("poll");
        if (readable > 0) {
            if (!read_message(client))
                return false;
            continue;
        }
        uint32_t word = atomic_fetch_or(&ring->wake, 1) | 1;
        if (atomic_load(&ring->produced) == position /* again, now that we would be woken */
            && syscall(SYS_futex, &ring->wake, FUTEX_WAIT, word, &nap) < 0
            && errno != EAGAIN && errno != ETIMEDOUT && errno != EINTR)
            return fail_errno("futex");
    }
    return true;
}

bool mix_wait(struct mix_client *client, struct mix_completion *completion)
{
    struct ring_header *ring = &client->region->completions.header;
    uint64_t position = atomic_load(&ring->released);
    if (!await_entry(client, ring, position))
        return false;
    *completion = client->region->completions.slots[position % MIX_SLOTS];
    atomic_store(&ring->released, position + 1);
    if (!wake_daemon(client, ring, COMPLETION_BIT))
        return false;
    /* Counted here, because a work ring's `released` can lag behind its completions (CH-15). */
    if (completion->kind < MIX_RECEIVED)
        client->sends_ended++;
    else if (completion->kind <= MIX_RECEIVED_WRITE)
        client->receives_ended++;
    while (completion->kind == MIX_ENDED && !client->ended) /* the cause comes on the socket */
        if (!read_message(client))
            return false;
    return true;
}
