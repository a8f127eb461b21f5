/* A queue pair's states, its flushes, and the ways to connect it by number. */
#include "contract.h"

static void expect_a_send_to_arrive(struct end *from, struct end *to)
{
    EXPECT(post_receive(to, 71, span(to, PAGE_BYTES, 8)), 0);
    EXPECT(post_send(from, 72, 8), 0);
    EXPECT_END(to->receives, 71, IBV_WC_SUCCESS);
    EXPECT_END(from->sends, 72, IBV_WC_SUCCESS);
}

CASE(states_are_taken_in_order_and_a_refusal_changes_nothing)
{
    create_pair(&near);
    create_pair(&far);
    EXPECT(near.qp->qp_num > 1 && near.qp->qp_num < 1 << 24, true);
    EXPECT(to_rtr(&near, &far), EINVAL);
    EXPECT(to_rts(&near), EINVAL);
    EXPECT(to_state(&near, IBV_QPS_INIT), EINVAL);
    EXPECT(state_of(&near), IBV_QPS_RESET);
    EXPECT(to_init(&near), 0);
    EXPECT(to_rts(&near), EINVAL);
    EXPECT(to_state(&near, IBV_QPS_RTR), EINVAL);
    EXPECT(state_of(&near), IBV_QPS_INIT);
    EXPECT(to_rtr(&near, &far), 0);
    EXPECT(to_state(&near, IBV_QPS_RTS), EINVAL);
    EXPECT(state_of(&near), IBV_QPS_RTR);
    EXPECT(to_rts(&near), 0);
    EXPECT(to_init(&near), EINVAL);
    EXPECT(near.qp->state, IBV_QPS_RTS);
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    EXPECT(to_rts(&near), EINVAL);
    EXPECT(state_of(&near), IBV_QPS_ERR);
    EXPECT(to_state(&near, IBV_QPS_RESET), 0);
}

CASE(attributes_read_back)
{
    near.settings.retry_cnt = 5;
    near.settings.rnr_retry = 3;
    connect_both();
    struct ibv_qp_attr attr;
    struct ibv_qp_init_attr shape;
    int mask = IBV_QP_DEST_QPN | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT | IBV_QP_CAP
        | IBV_QP_PATH_MTU | IBV_QP_ACCESS_FLAGS;
    REQUIRE(ibv_query_qp(near.qp, &attr, mask, &shape) == 0);
    EXPECT(attr.dest_qp_num, far.qp->qp_num);
    EXPECT(attr.retry_cnt, 5);
    EXPECT(attr.rnr_retry, 3);
    EXPECT(attr.timeout, near.settings.timeout);
    EXPECT(attr.path_mtu, IBV_MTU_1024);
    EXPECT(attr.qp_access_flags, REMOTE_RIGHTS);
    EXPECT(attr.cap.max_send_wr >= DEPTH && attr.cap.max_recv_sge >= SPANS, true);
    EXPECT(shape.send_cq == near.sends && shape.recv_cq == near.receives, true);
}

CASE(receives_may_be_posted_from_init_and_sends_may_not)
{
    create_pair(&near);
    REQUIRE(to_init(&near) == 0);
    EXPECT(post_receive(&near, 1, span(&near, 0, 8)), 0);
    EXPECT(post_send(&near, 2, 8), EINVAL);
}

CASE(a_pair_in_rtr_takes_and_answers_requests)
{
    connect_to(&near, &far);
    REQUIRE(to_init(&far) == 0 && to_rtr(&far, &near) == 0);
    expect_a_send_to_arrive(&near, &far);
    fill(far.memory, 64);
    struct ibv_sge into = span(&near, 0, 64);
    EXPECT(post(&near, request(1, IBV_WR_RDMA_READ, &into)), 0);
    EXPECT_END(near.sends, 1, IBV_WC_SUCCESS);
    EXPECT(is_filled(near.memory, 64), true);
}

CASE(a_send_waits_for_a_peer_that_connects_later)
{
    connect_to(&near, &far);
    REQUIRE(to_init(&far) == 0);
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(post_send(&near, 2, 8), 0);
    EXPECT(stays_empty(far.receives), true);
    REQUIRE(to_rtr(&far, &near) == 0);
    EXPECT_END(far.receives, 1, IBV_WC_SUCCESS);
    EXPECT_END(near.sends, 2, IBV_WC_SUCCESS);
}

CASE(a_pair_connects_to_itself)
{
    connect_to(&near, &near);
    expect_a_send_to_arrive(&near, &near);
}

CASE(pairs_connect_by_gid_alone)
{
    near.by_gid = far.by_gid = true;
    connect_both();
    expect_a_send_to_arrive(&near, &far);
    expect_a_send_to_arrive(&far, &near);
}

CASE(the_error_state_flushes_every_request_in_order)
{
    connect_both();
    for (int id = 0; id < 3; id++) {
        struct ibv_send_wr unsignalled = request(id, IBV_WR_SEND, NULL);
        unsignalled.send_flags = 0;
        EXPECT(post(&near, unsignalled), 0);
        EXPECT(post_receive(&near, 10 + id, span(&near, 0, 8)), 0);
    }
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    for (int id = 0; id < 3; id++) {
        EXPECT_END(near.sends, id, IBV_WC_WR_FLUSH_ERR);
        EXPECT_END(near.receives, 10 + id, IBV_WC_WR_FLUSH_ERR);
    }
    EXPECT(stays_empty(near.sends) && stays_empty(near.receives), true);
}

CASE(the_error_state_flushes_a_pair_that_never_connected)
{
    create_pair(&near);
    REQUIRE(to_init(&near) == 0);
    EXPECT(post_receive(&near, 1, span(&near, 0, 8)), 0);
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    EXPECT_END(near.receives, 1, IBV_WC_WR_FLUSH_ERR);
}

CASE(a_send_that_is_posted_in_the_error_state_is_flushed)
{
    connect_both();
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    EXPECT(post_send(&near, 1, 8), 0);
    EXPECT_END(near.sends, 1, IBV_WC_WR_FLUSH_ERR);
}

/* Soft-RoCE leaves it posted. */
OURS(a_receive_that_is_posted_in_the_error_state_is_flushed)
{
    connect_both();
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    EXPECT(post_receive(&near, 1, span(&near, 0, 8)), 0);
    EXPECT_END(near.receives, 1, IBV_WC_WR_FLUSH_ERR);
}

CASE(reset_drops_requests_and_the_pair_connects_again)
{
    connect_both();
    expect_a_send_to_arrive(&near, &far);
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(to_state(&far, IBV_QPS_RESET), 0);
    EXPECT(to_state(&near, IBV_QPS_RESET), 0);
    EXPECT(stays_empty(far.receives), true);
    connect_both();
    expect_a_send_to_arrive(&near, &far);
}

/* Soft-RoCE takes a count of 7 for ever. */
static void retry_briefly(void)
{
    near.settings.timeout = 14;
    near.settings.retry_cnt = 3;
}

CASE(a_peers_end_shows_only_at_the_next_send)
{
    retry_briefly();
    connect_both();
    EXPECT(post_receive(&near, 1, span(&near, 0, 8)), 0);
    EXPECT(ibv_destroy_qp(far.qp), 0);
    far.qp = NULL;
    EXPECT(stays_empty(near.receives), true);
    EXPECT(state_of(&near), IBV_QPS_RTS);
    EXPECT(post_send(&near, 2, 8), 0);
    EXPECT_END(near.sends, 2, IBV_WC_RETRY_EXC_ERR);
    EXPECT_END(near.receives, 1, IBV_WC_WR_FLUSH_ERR);
    EXPECT(state_of(&near), IBV_QPS_ERR);
}

CASE(a_send_to_a_peer_that_never_connects_uses_up_its_retries)
{
    retry_briefly();
    connect_to(&near, &far);
    EXPECT(post_send(&near, 1, 8), 0);
    EXPECT_END(near.sends, 1, IBV_WC_RETRY_EXC_ERR);
}

/* A queue may hold more than it was asked to. */
enum { TOO_MANY = 4 * DEPTH };

CASE(a_full_receive_queue_names_the_first_request_that_it_refuses)
{
    create_pair(&near);
    REQUIRE(to_init(&near) == 0);
    struct ibv_recv_wr list[TOO_MANY] = {0}, *refused = list;
    for (int i = 1; i < TOO_MANY; i++) {
        list[i - 1].next = &list[i];
    }
    EXPECT(ibv_post_recv(near.qp, list, &refused), ENOMEM);
    EXPECT(refused - list >= near.shape.cap.max_recv_wr, true);
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    for (const struct ibv_recv_wr *taken = list; taken < refused; taken++) {
        EXPECT_END(near.receives, 0, IBV_WC_WR_FLUSH_ERR);
    }
    EXPECT(stays_empty(near.receives), true);
}

CASE(a_full_send_queue_names_the_first_request_that_it_refuses)
{
    connect_both();
    struct ibv_send_wr list[TOO_MANY], *refused = list;
    for (int i = 0; i < TOO_MANY; i++) {
        list[i] = request(i, IBV_WR_SEND, NULL);
        list[i].next = i + 1 < TOO_MANY ? &list[i + 1] : NULL;
    }
    EXPECT(ibv_post_send(near.qp, list, &refused), ENOMEM);
    EXPECT(refused - list >= near.shape.cap.max_send_wr, true);
}

CASE(what_is_in_use_cannot_be_destroyed)
{
    create_pair(&near);
    REQUIRE(ibv_destroy_cq(near.sends) == EBUSY);
    REQUIRE(ibv_dealloc_pd(near.pd) == EBUSY);
    REQUIRE(ibv_destroy_comp_channel(near.channel) == EBUSY);
}
