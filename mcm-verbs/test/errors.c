/* Requests that must fail, and the status that each gets. */
#include "contract.h"

/* The request fails and changes nothing, the next one is flushed, and the pair is in ERR. */
#define EXPECT_FAILURE(wr, status) EXPECT(failure_of(wr), status)

static enum ibv_wc_status failure_of(struct ibv_send_wr wr)
{
    connect_both();
    fill(near.memory, PAGE_BYTES);
    struct ibv_send_wr next = request(wr.wr_id + 1, IBV_WR_SEND, NULL);
    wr.send_flags = 0;
    wr.next = &next;
    EXPECT(post(&near, wr), 0);
    struct ibv_wc wc = next_completion(near.sends);
    EXPECT(wc.wr_id, wr.wr_id);
    EXPECT(wc.qp_num, near.qp->qp_num);
    EXPECT_END(near.sends, next.wr_id, IBV_WC_WR_FLUSH_ERR);
    EXPECT(state_of(&near), IBV_QPS_ERR);
    EXPECT(is_filled(near.memory, PAGE_BYTES) && is_zero(far.memory, MEMORY_BYTES), true);
    return wc.status;
}

static void register_again(struct end *end, struct ibv_pd *pd, unsigned rights)
{
    EXPECT(ibv_dereg_mr(end->mr), 0);
    REQUIRE(end->mr = ibv_reg_mr(pd, end->memory, MEMORY_BYTES, rights));
}

static void expect_refusal(enum ibv_wr_opcode opcode, enum ibv_wc_status status)
{
    struct ibv_sge local = span(&near, 0, 8);
    EXPECT_FAILURE(request(1, opcode, &local), status);
}

CASE(a_send_without_a_receive_uses_up_its_retries)
{
    near.settings.rnr_retry = 2;
    expect_refusal(IBV_WR_SEND, IBV_WC_RNR_RETRY_EXC_ERR);
}

CASE(seven_retries_wait_for_a_receive_for_ever)
{
    connect_both();
    EXPECT(post_send(&near, 1, 8), 0);
    EXPECT(stays_empty(near.sends), true);
    EXPECT(post_receive(&far, 2, span(&far, 0, 8)), 0);
    EXPECT_END(near.sends, 1, IBV_WC_SUCCESS);
}

/* Soft-RoCE gives LOC_QP_OP_ERR. */
OURS(a_wrong_local_key_fails)
{
    struct ibv_sge local = span(&near, 0, 8);
    local.lkey ^= 0x5a5a00;
    EXPECT_FAILURE(request(1, IBV_WR_RDMA_WRITE, &local), IBV_WC_LOC_PROT_ERR);
}

CASE(a_span_past_its_region_fails)
{
    struct ibv_sge local = span(&near, MEMORY_BYTES - 7, 8);
    EXPECT_FAILURE(request(1, IBV_WR_RDMA_WRITE, &local), IBV_WC_LOC_PROT_ERR);
}

static void expect_refusal_in_another_domain(struct end *end, enum ibv_wc_status status)
{
    struct ibv_pd *other = ibv_alloc_pd(end->context);
    REQUIRE(other);
    register_again(end, other, ALL_RIGHTS);
    expect_refusal(IBV_WR_RDMA_WRITE, status);
    register_again(end, end->pd, ALL_RIGHTS);
    EXPECT(ibv_dealloc_pd(other), 0);
}

/* Soft-RoCE gives LOC_QP_OP_ERR. */
OURS(a_local_key_of_another_domain_fails)
{
    expect_refusal_in_another_domain(&near, IBV_WC_LOC_PROT_ERR);
}

CASE(a_remote_key_of_another_domain_fails)
{
    expect_refusal_in_another_domain(&far, IBV_WC_REM_ACCESS_ERR);
}

CASE(a_read_needs_the_right_to_write_locally)
{
    register_again(&near, near.pd, 0);
    expect_refusal(IBV_WR_RDMA_READ, IBV_WC_LOC_PROT_ERR);
}

CASE(a_wrong_remote_key_fails)
{
    struct ibv_sge local = span(&near, 0, 8);
    struct ibv_send_wr wr = request(1, IBV_WR_RDMA_WRITE, &local);
    wr.wr.rdma.rkey ^= 0x5a5a00;
    EXPECT_FAILURE(wr, IBV_WC_REM_ACCESS_ERR);
}

CASE(a_write_past_the_remote_region_fails)
{
    struct ibv_sge local = span(&near, 0, 8);
    struct ibv_send_wr wr = request(1, IBV_WR_RDMA_WRITE, &local);
    wr.wr.rdma.remote_addr += MEMORY_BYTES - 7;
    EXPECT_FAILURE(wr, IBV_WC_REM_ACCESS_ERR);
}

CASE(a_deregistered_remote_key_fails)
{
    struct ibv_sge local = span(&near, 0, 8);
    struct ibv_send_wr wr = request(1, IBV_WR_RDMA_WRITE, &local);
    register_again(&far, far.pd, ALL_RIGHTS);
    EXPECT_FAILURE(wr, IBV_WC_REM_ACCESS_ERR);
}

CASE(a_write_needs_the_regions_right)
{
    register_again(&far, far.pd, ALL_RIGHTS & ~IBV_ACCESS_REMOTE_WRITE);
    expect_refusal(IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
}

CASE(a_read_needs_the_regions_right)
{
    register_again(&far, far.pd, ALL_RIGHTS & ~IBV_ACCESS_REMOTE_READ);
    expect_refusal(IBV_WR_RDMA_READ, IBV_WC_REM_ACCESS_ERR);
}

CASE(an_atomic_needs_the_regions_right)
{
    register_again(&far, far.pd, ALL_RIGHTS & ~IBV_ACCESS_REMOTE_ATOMIC);
    expect_refusal(IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_REM_ACCESS_ERR);
}

/* Adapters differ in which of the two they give. */
CASE(a_write_needs_the_pairs_right)
{
    far.settings.qp_access_flags = IBV_ACCESS_REMOTE_READ;
    struct ibv_sge local = span(&near, 0, 8);
    enum ibv_wc_status status = failure_of(request(1, IBV_WR_RDMA_WRITE, &local));
    EXPECT(status == IBV_WC_REM_ACCESS_ERR ? IBV_WC_REM_INV_REQ_ERR : status,
           IBV_WC_REM_INV_REQ_ERR);
}

/* Soft-RoCE refuses the post. */
OURS(a_misaligned_atomic_fails)
{
    struct ibv_sge local = span(&near, 0, 8);
    struct ibv_send_wr wr = request(1, IBV_WR_ATOMIC_FETCH_AND_ADD, &local);
    wr.wr.atomic.remote_addr += 4;
    EXPECT_FAILURE(wr, IBV_WC_REM_INV_REQ_ERR);
}

/* Soft-RoCE gives LOC_QP_OP_ERR and REM_OP_ERR. */
OURS(a_receive_that_is_too_small_fails_at_both_ends)
{
    connect_both();
    fill(near.memory, 64);
    EXPECT(post_receive(&far, 1, span(&far, 0, 63)), 0);
    EXPECT(post_receive(&far, 2, span(&far, 0, 64)), 0);
    EXPECT(post_send(&near, 3, 64), 0);
    EXPECT_END(far.receives, 1, IBV_WC_LOC_LEN_ERR);
    EXPECT_END(far.receives, 2, IBV_WC_WR_FLUSH_ERR);
    EXPECT_END(near.sends, 3, IBV_WC_REM_INV_REQ_ERR);
    EXPECT(far.memory[63], 0);
}

/* Soft-RoCE gives the receive LOC_QP_OP_ERR. */
OURS(a_receive_with_a_wrong_key_fails_at_both_ends)
{
    connect_both();
    fill(near.memory, 64);
    struct ibv_sge into = span(&far, 0, 64);
    into.lkey ^= 0x5a5a00;
    EXPECT(post_receive(&far, 1, into), 0);
    EXPECT(post_send(&near, 2, 64), 0);
    EXPECT_END(far.receives, 1, IBV_WC_LOC_PROT_ERR);
    EXPECT_END(near.sends, 2, IBV_WC_REM_OP_ERR);
    EXPECT(is_zero(far.memory, 64), true);
}

CASE(a_post_past_the_pairs_limits_is_refused)
{
    connect_both();
    struct ibv_sge local[4 * SPANS] = {span(&near, 0, near.shape.cap.max_inline_data + 1)};
    struct ibv_send_wr too_long = request(1, IBV_WR_SEND, local), too_many = too_long;
    too_long.send_flags |= IBV_SEND_INLINE;
    too_many.num_sge = (int)near.shape.cap.max_send_sge + 1;
    REQUIRE(too_many.num_sge <= 4 * SPANS);
    EXPECT(post(&near, too_long) != 0, true);
    EXPECT(post(&near, too_many) != 0, true);
    EXPECT(stays_empty(near.sends), true);
}

CASE(a_pair_past_the_devices_limits_is_refused)
{
    struct ibv_device_attr device;
    REQUIRE(ibv_query_device(near.context, &device) == 0);
    near.shape.cap.max_send_sge = device.max_sge + 1;
    EXPECT(ibv_create_qp(near.pd, &near.shape) == NULL, true);
    EXPECT(errno, EINVAL);
}

CASE(the_right_to_write_remotely_needs_the_local_one)
{
    EXPECT(ibv_reg_mr(near.pd, near.memory, PAGE_BYTES, IBV_ACCESS_REMOTE_WRITE) == NULL, true);
    EXPECT(errno, EINVAL);
}

OURS(what_is_not_supported_says_so)
{
    near.shape.qp_type = IBV_QPT_UC;
    EXPECT(ibv_create_qp(near.pd, &near.shape) == NULL, true);
    EXPECT(errno, EOPNOTSUPP);
    errno = 0;
    EXPECT(ibv_alloc_mw(near.pd, IBV_MW_TYPE_1) == NULL, true);
    EXPECT(errno, EOPNOTSUPP);
}
