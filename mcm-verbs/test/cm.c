/* Connecting through rdma_cm. */
#include "contract.h"

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

enum { CONNECT_BYTES = 56, ACCEPT_BYTES = 196, REJECT_BYTES = 148 };
enum { NO_LISTENER = 8, REJECTED_BY_USER = 28 };

static struct rdma_event_channel *active_events, *passive_events;
static struct rdma_cm_id *active, *listener, *passive;
static uint8_t private_data[ACCEPT_BYTES];

/* Takes the next event, which must start with that much of the private data. */
static struct rdma_cm_event expect_event(struct rdma_event_channel *channel,
                                         enum rdma_cm_event_type type, size_t private_bytes)
{
    struct rdma_cm_event *event;
    REQUIRE(is_readable(channel->fd, PATIENCE_MS) && rdma_get_cm_event(channel, &event) == 0);
    EXPECT(event->event, type);
    REQUIRE(event->event == type);
    if (private_bytes) {
        REQUIRE(event->param.conn.private_data_len >= private_bytes);
        EXPECT(is_filled(event->param.conn.private_data, private_bytes), true);
    }
    struct rdma_cm_event copy = *event;
    EXPECT(rdma_ack_cm_event(event), 0);
    return copy;
}

static struct sockaddr_in at_port(in_port_t port)
{
    struct sockaddr_in where = {.sin_family = AF_INET, .sin_port = port};
    REQUIRE(inet_pton(AF_INET, address, &where.sin_addr) == 1);
    return where;
}

static void bind_listener(void)
{
    fill(private_data, sizeof private_data);
    REQUIRE((active_events = rdma_create_event_channel())
            && (passive_events = rdma_create_event_channel()));
    REQUIRE(rdma_create_id(active_events, &active, NULL, RDMA_PS_TCP) == 0);
    REQUIRE(rdma_create_id(passive_events, &listener, &listener, RDMA_PS_TCP) == 0);
    struct sockaddr_in any_port = at_port(0);
    REQUIRE(rdma_bind_addr(listener, (struct sockaddr *)&any_port) == 0);
    EXPECT(rdma_get_src_port(listener) != 0, true);
}

/* The library makes the completion queues. */
static void create_pair_on(struct rdma_cm_id *id)
{
    struct ibv_qp_init_attr shape = {.cap = {DEPTH, DEPTH, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    REQUIRE(rdma_create_qp(id, NULL, &shape) == 0);
}

static struct rdma_conn_param offer(uint8_t private_bytes)
{
    return (struct rdma_conn_param){.private_data = private_data,
                                    .private_data_len = private_bytes,
                                    .responder_resources = 2,
                                    .initiator_depth = 2,
                                    .retry_count = 7,
                                    .rnr_retry_count = 7};
}

static void dial(void)
{
    struct sockaddr_in target = at_port(rdma_get_src_port(listener));
    REQUIRE(rdma_resolve_addr(active, NULL, (struct sockaddr *)&target, PATIENCE_MS) == 0);
    expect_event(active_events, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
    REQUIRE(rdma_resolve_route(active, PATIENCE_MS) == 0);
    expect_event(active_events, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
    create_pair_on(active);
    struct rdma_conn_param param = offer(CONNECT_BYTES);
    REQUIRE(rdma_connect(active, &param) == 0);
}

static void take_request(void)
{
    bind_listener();
    REQUIRE(rdma_listen(listener, 1) == 0);
    dial();
    struct rdma_cm_event event =
        expect_event(passive_events, RDMA_CM_EVENT_CONNECT_REQUEST, CONNECT_BYTES);
    passive = event.id;
    EXPECT(event.listen_id == listener && passive != listener && passive->context == &listener,
           true);
    EXPECT(event.param.conn.initiator_depth, 2);
    EXPECT(rdma_get_dst_port(passive), rdma_get_src_port(active));
    EXPECT(passive->verbs == active->verbs, true);
}

static void establish(void)
{
    take_request();
    create_pair_on(passive);
    struct rdma_conn_param param = offer(ACCEPT_BYTES);
    REQUIRE(rdma_accept(passive, &param) == 0);
    expect_event(active_events, RDMA_CM_EVENT_ESTABLISHED, ACCEPT_BYTES);
    expect_event(passive_events, RDMA_CM_EVENT_ESTABLISHED, 0);
}

static void destroy(struct rdma_cm_id **id)
{
    if (*id && (*id)->qp) {
        rdma_destroy_qp(*id);
    }
    EXPECT(*id ? rdma_destroy_id(*id) : 0, 0);
    *id = NULL;
}

static void destroy_all(void)
{
    destroy(&active);
    destroy(&passive);
    destroy(&listener);
    rdma_destroy_event_channel(active_events);
    rdma_destroy_event_channel(passive_events);
}

CASE(a_connection_carries_private_data_and_sends_and_its_end_flushes)
{
    establish();
    struct end from = {.qp = active->qp}, to = {.qp = passive->qp};
    struct ibv_recv_wr second = {.wr_id = 2}, first = {.wr_id = 1, .next = &second}, *refused;
    EXPECT(state_of(&from), IBV_QPS_RTS);
    EXPECT(ibv_post_recv(to.qp, &first, &refused), 0);
    EXPECT(post(&from, request(3, IBV_WR_SEND, NULL)), 0);
    EXPECT_END(passive->recv_cq, 1, IBV_WC_SUCCESS);
    EXPECT_END(active->send_cq, 3, IBV_WC_SUCCESS);

    EXPECT(rdma_disconnect(active), 0);
    EXPECT(state_of(&from), IBV_QPS_ERR);
    expect_event(passive_events, RDMA_CM_EVENT_DISCONNECTED, 0);
    EXPECT(rdma_disconnect(passive), 0);
    expect_event(active_events, RDMA_CM_EVENT_DISCONNECTED, 0);
    EXPECT_END(passive->recv_cq, 2, IBV_WC_WR_FLUSH_ERR);
    destroy_all();
}

CASE(destroying_an_id_disconnects_its_peer)
{
    establish();
    destroy(&passive);
    expect_event(active_events, RDMA_CM_EVENT_DISCONNECTED, 0);
    destroy_all();
}

OURS(a_pair_of_another_context_is_refused)
{
    take_request();
    create_pair(&near);
    struct rdma_conn_param param = offer(0);
    param.qp_num = near.qp->qp_num;
    EXPECT(rdma_accept(passive, &param), -1);
    EXPECT(errno, EINVAL);
    destroy_all();
}

CASE(a_rejection_carries_private_data)
{
    take_request();
    EXPECT(rdma_reject(passive, private_data, REJECT_BYTES), 0);
    EXPECT(expect_event(active_events, RDMA_CM_EVENT_REJECTED, REJECT_BYTES).status,
           REJECTED_BY_USER);
    destroy_all();
}

CASE(a_port_without_a_listener_rejects)
{
    bind_listener();
    dial();
    EXPECT(expect_event(active_events, RDMA_CM_EVENT_REJECTED, 0).status, NO_LISTENER);
    destroy_all();
}

CASE(a_port_is_bound_only_once)
{
    bind_listener();
    REQUIRE(rdma_listen(listener, 1) == 0);
    struct sockaddr_in taken = at_port(rdma_get_src_port(listener));
    EXPECT(rdma_bind_addr(active, (struct sockaddr *)&taken), -1);
    EXPECT(errno, EADDRINUSE);
    destroy_all();
}
