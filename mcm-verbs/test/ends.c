/* Opens, connects and uses the two ends. */
#include "contract.h"

#include <poll.h>
#include <sched.h>
#include <time.h>

enum { PORT = 1, QUIET_MS = 100, ROCE_IPV4_GID = 1 };

static struct ibv_context *open_device(const char *name)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    REQUIRE(devices);
    struct ibv_context *context = NULL;
    for (struct ibv_device **each = devices; *each && !context; each++) {
        if (strcmp(ibv_get_device_name(*each), name) == 0) {
            context = ibv_open_device(*each);
        }
    }
    ibv_free_device_list(devices);
    return context;
}

void open_end(struct end *end, const char *device)
{
    REQUIRE(end->context = open_device(device));
    REQUIRE(end->pd = ibv_alloc_pd(end->context));
    REQUIRE(end->channel = ibv_create_comp_channel(end->context));
    REQUIRE(end->sends = ibv_create_cq(end->context, 16 * DEPTH, NULL, NULL, 0));
    REQUIRE(end->receives = ibv_create_cq(end->context, 16 * DEPTH, end, end->channel, 0));
    REQUIRE(end->memory = calloc(1, MEMORY_BYTES));
    REQUIRE(end->mr = ibv_reg_mr(end->pd, end->memory, MEMORY_BYTES, ALL_RIGHTS));
    end->shape = (struct ibv_qp_init_attr){
        .send_cq = end->sends,
        .recv_cq = end->receives,
        .cap = {DEPTH, DEPTH, SPANS, SPANS, INLINE_BYTES},
        .qp_type = IBV_QPT_RC,
    };
    end->settings = (struct ibv_qp_attr){
        .port_num = PORT,
        .qp_access_flags = REMOTE_RIGHTS,
        .path_mtu = IBV_MTU_1024,
        .max_rd_atomic = 4,
        .max_dest_rd_atomic = 4,
        .min_rnr_timer = 12,
        .timeout = 18,
        .retry_cnt = 7,
        .rnr_retry = 7,
    };
}

void close_end(struct end *end)
{
    EXPECT(end->qp ? ibv_destroy_qp(end->qp) : 0, 0);
    EXPECT(end->srq ? ibv_destroy_srq(end->srq) : 0, 0);
    EXPECT(end->mr ? ibv_dereg_mr(end->mr) : 0, 0);
    EXPECT(ibv_destroy_cq(end->sends), 0);
    EXPECT(ibv_destroy_cq(end->receives), 0);
    EXPECT(ibv_destroy_comp_channel(end->channel), 0);
    EXPECT(ibv_dealloc_pd(end->pd), 0);
    EXPECT(ibv_close_device(end->context), 0);
    free(end->memory);
    *end = (struct end){0};
}

void create_pair(struct end *end)
{
    if (!end->qp) {
        end->shape.srq = end->srq;
        REQUIRE(end->qp = ibv_create_qp(end->pd, &end->shape));
    }
}

static int modify(struct end *end, enum ibv_qp_state state, int mask)
{
    end->settings.qp_state = state;
    return ibv_modify_qp(end->qp, &end->settings, IBV_QP_STATE | mask);
}

int to_state(struct end *end, enum ibv_qp_state state)
{
    return modify(end, state, 0);
}

int to_init(struct end *end)
{
    return modify(end, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

void aim_at(struct end *end, const struct end *peer)
{
    struct ibv_port_attr port;
    REQUIRE(ibv_query_port(peer->context, PORT, &port) == 0);
    bool roce = port.link_layer == IBV_LINK_LAYER_ETHERNET;
    struct ibv_ah_attr *path = &end->settings.ah_attr;
    *path = (struct ibv_ah_attr){.port_num = PORT, .is_global = roce || end->by_gid};
    if (path->is_global) {
        path->grh.hop_limit = 1;
        path->grh.sgid_index = roce ? ROCE_IPV4_GID : 0;
        REQUIRE(ibv_query_gid(peer->context, PORT, path->grh.sgid_index, &path->grh.dgid) == 0);
    } else {
        path->dlid = port.lid;
    }
}

int to_rtr(struct end *end, const struct end *peer)
{
    aim_at(end, peer);
    end->settings.dest_qp_num = peer->qp->qp_num;
    return modify(end, IBV_QPS_RTR,
                  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN
                      | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
}

int to_rts(struct end *end)
{
    return modify(end, IBV_QPS_RTS,
                  IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY
                      | IBV_QP_TIMEOUT);
}

enum ibv_qp_state state_of(const struct end *end)
{
    struct ibv_qp_attr attr;
    struct ibv_qp_init_attr shape;
    REQUIRE(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &shape) == 0);
    return attr.qp_state;
}

void connect_to(struct end *end, struct end *peer)
{
    create_pair(end);
    create_pair(peer);
    REQUIRE(to_init(end) == 0);
    REQUIRE(to_rtr(end, peer) == 0);
    REQUIRE(to_rts(end) == 0);
}

void connect_both(void)
{
    connect_to(&near, &far);
    connect_to(&far, &near);
}

struct ibv_sge span(const struct end *end, size_t offset, uint32_t length)
{
    return (struct ibv_sge){(uintptr_t)end->memory + offset, length, end->mr->lkey};
}

struct ibv_sge whole(const struct ibv_mr *mr)
{
    return (struct ibv_sge){(uintptr_t)mr->addr, (uint32_t)mr->length, mr->lkey};
}

struct ibv_send_wr request(uint64_t id, enum ibv_wr_opcode opcode, struct ibv_sge *local)
{
    struct ibv_send_wr wr = {.wr_id = id,
                             .sg_list = local,
                             .num_sge = local ? 1 : 0,
                             .opcode = opcode,
                             .send_flags = IBV_SEND_SIGNALED};
    if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        wr.wr.atomic.remote_addr = (uintptr_t)far.memory;
        wr.wr.atomic.rkey = far.mr->rkey;
    } else {
        wr.wr.rdma.remote_addr = (uintptr_t)far.memory;
        wr.wr.rdma.rkey = far.mr->rkey;
    }
    return wr;
}

int post(struct end *end, struct ibv_send_wr wr)
{
    struct ibv_send_wr *refused;
    return ibv_post_send(end->qp, &wr, &refused);
}

int post_send(struct end *end, uint64_t id, uint32_t length)
{
    struct ibv_sge from = span(end, 0, length);
    return post(end, request(id, IBV_WR_SEND, &from));
}

int post_receive(struct end *end, uint64_t id, struct ibv_sge into)
{
    struct ibv_recv_wr wr = {.wr_id = id, .sg_list = &into, .num_sge = 1}, *refused;
    return end->srq ? ibv_post_srq_recv(end->srq, &wr, &refused)
                    : ibv_post_recv(end->qp, &wr, &refused);
}

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool completes(struct ibv_cq *cq, struct ibv_wc *wc, int within_ms)
{
    for (int64_t deadline = now_ms() + within_ms; now_ms() < deadline; sched_yield()) {
        int count = ibv_poll_cq(cq, 1, wc);
        REQUIRE(count >= 0);
        if (count > 0) {
            return true;
        }
    }
    return false;
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
    struct ibv_wc wc;
    REQUIRE(completes(cq, &wc, PATIENCE_MS));
    return wc;
}

bool stays_empty(struct ibv_cq *cq)
{
    struct ibv_wc wc;
    return !completes(cq, &wc, QUIET_MS);
}

bool is_readable(int fd, int within_ms)
{
    struct pollfd watched = {.fd = fd, .events = POLLIN};
    return poll(&watched, 1, within_ms) == 1;
}

struct ibv_async_event next_event(const struct end *end)
{
    struct ibv_async_event event;
    REQUIRE(is_readable(end->context->async_fd, PATIENCE_MS));
    REQUIRE(ibv_get_async_event(end->context, &event) == 0);
    ibv_ack_async_event(&event);
    return event;
}

static uint8_t pattern(size_t at)
{
    return (uint8_t)(at % 251 + 1);
}

void fill(uint8_t *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        bytes[at] = pattern(at);
    }
}

bool is_filled(const uint8_t *bytes, size_t length)
{
    size_t at = 0;
    while (at < length && bytes[at] == pattern(at)) {
        at++;
    }
    return at == length;
}

bool is_zero(const uint8_t *bytes, size_t length)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}
