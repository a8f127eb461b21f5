/* The order in which requests touch memory, and when they have ceased to. */
#include "contract.h"

enum { SMALL_BYTES = 64, ROUNDS = 10 };

OURS(a_fence_holds_the_requests_behind_it_too)
{
    connect_both();
    fill(far.memory, SMALL_BYTES);
    struct ibv_sge local = span(&near, 0, SMALL_BYTES);
    struct ibv_send_wr read = request(1, IBV_WR_RDMA_READ, &local),
                       fenced = request(2, IBV_WR_RDMA_WRITE, NULL),
                       send = request(3, IBV_WR_SEND, &local);
    fenced.send_flags |= IBV_SEND_FENCE;
    read.next = &fenced;
    fenced.next = &send;
    EXPECT(post_receive(&far, 4, span(&far, PAGE_BYTES, SMALL_BYTES)), 0);
    EXPECT(post(&near, read), 0);
    EXPECT_END(far.receives, 4, IBV_WC_SUCCESS);
    EXPECT(is_filled(far.memory + PAGE_BYTES, SMALL_BYTES), true);
}

OURS(a_write_lands_on_top_of_the_send_before_it)
{
    connect_both();
    fill(near.memory + PAGE_BYTES, SMALL_BYTES);
    struct ibv_sge local = span(&near, PAGE_BYTES, SMALL_BYTES);
    EXPECT(post_receive(&far, 1, span(&far, 0, SMALL_BYTES)), 0);
    EXPECT(post_send(&near, 2, SMALL_BYTES), 0);
    EXPECT(post(&near, request(3, IBV_WR_RDMA_WRITE, &local)), 0);
    EXPECT_END(near.sends, 2, IBV_WC_SUCCESS);
    EXPECT_END(near.sends, 3, IBV_WC_SUCCESS);
    EXPECT_END(far.receives, 1, IBV_WC_SUCCESS);
    EXPECT(is_filled(far.memory, SMALL_BYTES), true);
}

static struct ibv_mr *register_for_receives(void)
{
    struct ibv_mr *mr = ibv_reg_mr(far.pd, far.memory, PAGE_BYTES, IBV_ACCESS_LOCAL_WRITE);
    REQUIRE(mr);
    return mr;
}

OURS(memory_without_remote_rights_receives_each_length)
{
    struct ibv_mr *mr = register_for_receives();
    connect_both();
    fill(near.memory, PAGE_BYTES);
    uintptr_t start = (uintptr_t)far.memory;
    struct ibv_sge spans[] = {{start, 30, mr->lkey}, {start + 30, PAGE_BYTES - 30, mr->lkey}};
    struct ibv_recv_wr wr = {.wr_id = 1, .sg_list = spans, .num_sge = 2}, *refused;
    for (uint32_t length = 1; length < PAGE_BYTES; length += length < 300 ? 17 : 1000) {
        memset(far.memory, 0, PAGE_BYTES);
        EXPECT(ibv_post_recv(far.qp, &wr, &refused), 0);
        EXPECT(post_send(&near, 2, length), 0);
        EXPECT_END(far.receives, 1, IBV_WC_SUCCESS);
        EXPECT_END(near.sends, 2, IBV_WC_SUCCESS);
        EXPECT(is_filled(far.memory, length), true);
        EXPECT(is_zero(far.memory + length, PAGE_BYTES - length), true);
    }
    EXPECT(ibv_dereg_mr(mr), 0);
}

OURS(no_receive_succeeds_behind_one_that_failed)
{
    struct ibv_mr *mr = register_for_receives();
    connect_both();
    EXPECT(post_receive(&far, 1, whole(mr)), 0);
    EXPECT(post_receive(&far, 2, span(&far, PAGE_BYTES, SMALL_BYTES)), 0);
    for (int id = 3; id <= 4; id++) {
        EXPECT(post_send(&near, id, SMALL_BYTES), 0);
        EXPECT_END(near.sends, id, IBV_WC_SUCCESS);
    }
    EXPECT(ibv_dereg_mr(mr), 0);
    EXPECT_END(far.receives, 1, IBV_WC_LOC_PROT_ERR);
    EXPECT_END(far.receives, 2, IBV_WC_WR_FLUSH_ERR);
}

OURS(nothing_lands_once_a_pair_is_reset_or_destroyed)
{
    fill(near.memory, MEMORY_BYTES);
    struct ibv_sge local = span(&near, 0, MEMORY_BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        connect_both();
        for (int id = 0; id < DEPTH; id++) {
            EXPECT(post(&near, request(id, IBV_WR_RDMA_WRITE, &local)), 0);
        }
        EXPECT_END(near.sends, 0, IBV_WC_SUCCESS);
        EXPECT(round % 2 ? to_state(&far, IBV_QPS_RESET) : ibv_destroy_qp(far.qp), 0);
        memset(far.memory, 0, MEMORY_BYTES);
        EXPECT(ibv_destroy_qp(near.qp), 0);
        EXPECT(round % 2 ? ibv_destroy_qp(far.qp) : 0, 0);
        near.qp = far.qp = NULL;
        EXPECT(stays_empty(far.receives), true);
        EXPECT(is_zero(far.memory, MEMORY_BYTES), true);
    }
}
