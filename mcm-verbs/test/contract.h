/* What the cases of the verbs contract share. Each runs in a process of its own. */
#ifndef CONTRACT_H
#define CONTRACT_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_BYTES = 4 << 20,
    PAGE_BYTES = 4096,
    DEPTH = 16,
    SPANS = 8,
    INLINE_BYTES = 64,
    PATIENCE_MS = 20000,
    REMOTE_RIGHTS = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
    ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS,
};

/* One end of a connection. A case may change the last group before it connects. */
struct end {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq *sends, *receives;
    struct ibv_qp *qp;
    struct ibv_srq *srq;
    struct ibv_mr *mr;
    uint8_t *memory;

    struct ibv_qp_init_attr shape;
    struct ibv_qp_attr settings;
    bool by_gid;
};

/* Opened before each case, with zeroed memory and no queue pair, and closed after it. */
extern struct end near, far;
/* The device's IP address. */
extern const char *address;

/* A CASE holds on any device. One of OURS is a promise of mpxy0 that Soft-RoCE does not make or
 * keep. */
#define CASE(name) DEFINE_CASE(name, false)
#define OURS(name) DEFINE_CASE(name, true)
#define DEFINE_CASE(name, ours)                                                                    \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_case(#name, name, ours);                                                               \
    }                                                                                              \
    static void name(void)
void add_case(const char *name, void (*body)(void), bool ours);

/* After a failed EXPECT the case goes on, and after a failed REQUIRE it ends. */
#define EXPECT(actual, wanted)                                                                     \
    expect(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(wanted))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
void expect(const char *file, int line, const char *what, int64_t actual, int64_t wanted);
_Noreturn void give_up(const char *file, int line, const char *what);

/* Takes the queue's next completion. */
#define EXPECT_END(cq, id, wanted)                                                                 \
    do {                                                                                           \
        struct ibv_wc ended = next_completion(cq);                                                 \
        EXPECT(ended.wr_id, id);                                                                   \
        EXPECT(ended.status, wanted);                                                              \
    } while (0)

/* The case that must come last. */
void kill_the_daemon(void);

void open_end(struct end *end, const char *device);
void close_end(struct end *end);

void create_pair(struct end *end);
int to_init(struct end *end);
/* Sets the end's `ah_attr`. */
void aim_at(struct end *end, const struct end *peer);
int to_rtr(struct end *end, const struct end *peer);
int to_rts(struct end *end);
int to_state(struct end *end, enum ibv_qp_state state);
enum ibv_qp_state state_of(const struct end *end);
/* Takes the end to RTS, first creating the queue pairs that are missing. */
void connect_to(struct end *end, struct end *peer);
void connect_both(void);

struct ibv_sge span(const struct end *end, size_t offset, uint32_t length);
struct ibv_sge whole(const struct ibv_mr *mr);
/* A signalled request, aimed at the start of the far end's memory. */
struct ibv_send_wr request(uint64_t id, enum ibv_wr_opcode opcode, struct ibv_sge *local);
int post(struct end *end, struct ibv_send_wr wr);
int post_send(struct end *end, uint64_t id, uint32_t length);
int post_receive(struct end *end, uint64_t id, struct ibv_sge into);

struct ibv_wc next_completion(struct ibv_cq *cq);
/* Whether nothing comes for a tenth of a second. */
bool stays_empty(struct ibv_cq *cq);
bool is_readable(int fd, int within_ms);
/* Waits for the next asynchronous event, and acknowledges it. */
struct ibv_async_event next_event(const struct end *end);
int64_t now_ms(void);

/* No byte of the pattern is zero. */
void fill(uint8_t *bytes, size_t length);
bool is_filled(const uint8_t *bytes, size_t length);
bool is_zero(const uint8_t *bytes, size_t length);

#endif
