/* Connecting through rdma_cm. */
#include "contract.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>

enum { CONNECT_BYTES = 56, ACCEPT_BYTES = 196, REJECT_BYTES = 148 };
enum { NO_LISTENER = 8, REJECTED_BY_USER = 28 };
enum { QUESTION_BYTES = 180, ANSWER_BYTES = 136, NO_SERVICE = 1, SERVICE_REFUSED = 2 };

static struct rdma_event_channel *active_events, *passive_events;
static struct rdma_cm_id *active, *listener, *passive;
static enum rdma_port_space space = RDMA_PS_TCP;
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
    REQUIRE(rdma_create_id(active_events, &active, NULL, space) == 0);
    REQUIRE(rdma_create_id(passive_events, &listener, &listener, space) == 0);
    struct sockaddr_in any_port = at_port(0);
    REQUIRE(rdma_bind_addr(listener, (struct sockaddr *)&any_port) == 0);
    EXPECT(rdma_get_src_port(listener) != 0, true);
}

/* The library makes the completion queues. */
static void create_pair_on(struct rdma_cm_id *id)
{
    struct ibv_qp_init_attr shape = {.cap = {DEPTH, DEPTH, 1, 1, 0}, .qp_type = id->qp_type};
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

static void resolve(void)
{
    struct sockaddr_in target = at_port(rdma_get_src_port(listener));
    REQUIRE(rdma_resolve_addr(active, NULL, (struct sockaddr *)&target, PATIENCE_MS) == 0);
    expect_event(active_events, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
    REQUIRE(rdma_resolve_route(active, PATIENCE_MS) == 0);
    expect_event(active_events, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
}

static void dial(void)
{
    resolve();
    create_pair_on(active);
    struct rdma_conn_param param = offer(space == RDMA_PS_UDP ? QUESTION_BYTES : CONNECT_BYTES);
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

OURS(a_disconnect_waits_a_while_for_the_last_completion_to_be_polled)
{
    establish();
    struct end from = {.qp = active->qp};
    struct ibv_recv_wr receive = {.wr_id = 1}, *refused;
    EXPECT(ibv_post_recv(passive->qp, &receive, &refused), 0);
    EXPECT(post(&from, request(2, IBV_WR_SEND, NULL)), 0);
    EXPECT_END(passive->recv_cq, 1, IBV_WC_SUCCESS);

    int64_t start = now_ms();
    EXPECT(rdma_disconnect(passive), 0);
    expect_event(active_events, RDMA_CM_EVENT_DISCONNECTED, 0);
    EXPECT(now_ms() - start >= 90, true);
    EXPECT_END(active->send_cq, 2, IBV_WC_SUCCESS);
    expect_event(passive_events, RDMA_CM_EVENT_DISCONNECTED, 0);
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

OURS(a_send_gives_up_on_an_acceptor_that_never_reaches_rtr)
{
    take_request();
    uint8_t timeout = 10;
    EXPECT(rdma_set_option(active, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, 1), 0);
    struct ibv_cq *cq = ibv_create_cq(passive->verbs, 1, NULL, NULL, 0);
    struct ibv_qp_init_attr shape = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC};
    struct ibv_qp *idle = ibv_create_qp(passive->pd, &shape);
    REQUIRE(idle);
    struct rdma_conn_param param = offer(0);
    param.qp_num = idle->qp_num;
    REQUIRE(rdma_accept(passive, &param) == 0);
    expect_event(active_events, RDMA_CM_EVENT_ESTABLISHED, 0);
    EXPECT(post(&(struct end){.qp = active->qp}, request(1, IBV_WR_SEND, NULL)), 0);
    EXPECT_END(active->send_cq, 1, IBV_WC_RETRY_EXC_ERR);
    EXPECT(ibv_destroy_qp(idle), 0);
    EXPECT(ibv_destroy_cq(cq), 0);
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

static void listen_for_datagrams(void)
{
    space = RDMA_PS_UDP;
    bind_listener();
    REQUIRE(rdma_listen(listener, 1) == 0);
}

static void take_question(void)
{
    passive = expect_event(passive_events, RDMA_CM_EVENT_CONNECT_REQUEST, QUESTION_BYTES).id;
    EXPECT(passive->ps, RDMA_PS_UDP);
    EXPECT(passive->qp_type, IBV_QPT_UD);
}

static struct rdma_ud_param answer(uint32_t qp_num)
{
    struct rdma_conn_param param = offer(ANSWER_BYTES);
    param.qp_num = qp_num;
    REQUIRE(rdma_accept(passive, &param) == 0);
    struct rdma_ud_param found =
        expect_event(active_events, RDMA_CM_EVENT_ESTABLISHED, ANSWER_BYTES).param.ud;
    EXPECT(found.qkey, RDMA_UDP_QKEY);
    EXPECT(is_readable(passive_events->fd, 0), false);
    return found;
}

CASE(a_udp_port_tells_where_to_send_datagrams)
{
    enum { HEADER_BYTES = 40, BYTES = 100 };
    listen_for_datagrams();
    dial();
    EXPECT(state_of(&(struct end){.qp = active->qp}), IBV_QPS_RTS);
    take_question();
    create_pair_on(passive);
    struct rdma_ud_param found = answer(0);
    EXPECT(found.qp_num, passive->qp->qp_num);

    struct ibv_mr *mr = ibv_reg_mr(active->pd, near.memory, PAGE_BYTES, IBV_ACCESS_LOCAL_WRITE);
    struct ibv_ah *ah = ibv_create_ah(active->pd, &found.ah_attr);
    REQUIRE(mr && ah);
    fill(near.memory, BYTES);
    struct ibv_sge from = {(uintptr_t)near.memory, BYTES, mr->lkey};
    struct ibv_sge into = {from.addr + BYTES, HEADER_BYTES + BYTES, mr->lkey};
    struct ibv_send_wr send = request(2, IBV_WR_SEND, &from);
    send.wr.ud.ah = ah;
    send.wr.ud.remote_qpn = found.qp_num;
    send.wr.ud.remote_qkey = found.qkey;
    EXPECT(post_receive(&(struct end){.qp = passive->qp}, 1, into), 0);
    EXPECT(post(&(struct end){.qp = active->qp}, send), 0);
    EXPECT_END(passive->recv_cq, 1, IBV_WC_SUCCESS);
    EXPECT_END(active->send_cq, 2, IBV_WC_SUCCESS);
    EXPECT(is_filled(near.memory + BYTES + HEADER_BYTES, BYTES), true);
    EXPECT(ibv_destroy_ah(ah), 0);
    EXPECT(ibv_dereg_mr(mr), 0);
    destroy_all();
}

CASE(udp_ids_need_no_pairs_and_limit_their_private_data)
{
    listen_for_datagrams();
    resolve();
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT};
    int mask = 0;
    EXPECT(rdma_init_qp_attr(active, &attr, &mask), 0);
    EXPECT(mask, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
    EXPECT(attr.qkey, RDMA_UDP_QKEY);
    struct rdma_conn_param param = offer(QUESTION_BYTES);
    REQUIRE(rdma_connect(active, &param) == 0);
    take_question();
    EXPECT(answer(0x1234).qp_num, 0x1234);
    destroy(&active);
    destroy(&passive);

    REQUIRE(rdma_create_id(active_events, &active, NULL, space) == 0);
    resolve();
    param = offer(QUESTION_BYTES + 1);
    EXPECT(rdma_connect(active, &param), -1);
    EXPECT(errno, EINVAL);
    destroy_all();
}

CASE(a_rejected_udp_request_is_unreachable)
{
    listen_for_datagrams();
    dial();
    take_question();
    EXPECT(rdma_reject(passive, private_data, ANSWER_BYTES), 0);
    EXPECT(expect_event(active_events, RDMA_CM_EVENT_UNREACHABLE, ANSWER_BYTES).status,
           SERVICE_REFUSED);
    EXPECT(state_of(&(struct end){.qp = active->qp}), IBV_QPS_RTS);
    destroy_all();
}

CASE(udp_has_ports_of_its_own)
{
    bind_listener();
    REQUIRE(rdma_listen(listener, 1) == 0);
    destroy(&active);
    space = RDMA_PS_UDP;
    REQUIRE(rdma_create_id(active_events, &active, NULL, space) == 0);
    dial();
    EXPECT(expect_event(active_events, RDMA_CM_EVENT_UNREACHABLE, 0).status, NO_SERVICE);
    destroy(&active);

    struct sockaddr_in same = at_port(rdma_get_src_port(listener));
    REQUIRE(rdma_create_id(active_events, &active, NULL, space) == 0);
    REQUIRE(rdma_create_id(passive_events, &passive, NULL, space) == 0);
    EXPECT(rdma_bind_addr(passive, (struct sockaddr *)&same), 0);
    EXPECT(rdma_bind_addr(active, (struct sockaddr *)&same), -1);
    EXPECT(errno, EADDRINUSE);
    destroy(&passive);
    EXPECT(rdma_bind_addr(active, (struct sockaddr *)&same), 0);
    destroy_all();
}

static struct rdma_cm_id *datagram_endpoint(int flags, in_port_t port)
{
    char service[8];
    snprintf(service, sizeof service, "%u", ntohs(port));
    struct rdma_addrinfo hints = {.ai_flags = flags,
                                  .ai_qp_type = IBV_QPT_UD,
                                  .ai_port_space = RDMA_PS_UDP},
                         *info;
    struct ibv_qp_init_attr shape = {.cap = {DEPTH, DEPTH, 1, 1, 0}};
    struct rdma_cm_id *id;
    REQUIRE(rdma_getaddrinfo(address, service, &hints, &info) == 0);
    REQUIRE(rdma_create_ep(&id, info, NULL, &shape) == 0);
    rdma_freeaddrinfo(info);
    return id;
}

static void *answer_one_question(void *unused)
{
    REQUIRE(rdma_get_request(listener, &passive) == 0);
    EXPECT(rdma_accept(passive, NULL), 0);
    return unused;
}

CASE(synchronous_udp_endpoints_find_each_other)
{
    listener = datagram_endpoint(RAI_PASSIVE, 0);
    REQUIRE(rdma_listen(listener, 1) == 0);
    active = datagram_endpoint(0, rdma_get_src_port(listener));
    pthread_t server;
    REQUIRE(pthread_create(&server, NULL, answer_one_question, NULL) == 0);
    REQUIRE(rdma_connect(active, NULL) == 0);
    pthread_join(server, NULL);
    EXPECT(active->event->param.ud.qp_num, passive->qp->qp_num);
    EXPECT(passive->qp->qp_type, IBV_QPT_UD);
    rdma_destroy_ep(active);
    rdma_destroy_ep(passive);
    rdma_destroy_ep(listener);
}
