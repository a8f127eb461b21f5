/* Unreliable datagrams. */
#include "contract.h"

#include <endian.h>

enum { QKEY = 0x11223344, GRH_BYTES = 40, MTU_BYTES = 4096, ROOM = GRH_BYTES + MTU_BYTES };

static int step(struct end *end, enum ibv_qp_state state, int mask)
{
    end->settings.qp_state = state;
    return ibv_modify_qp(end->qp, &end->settings, IBV_QP_STATE | mask);
}

static void start(struct end *end)
{
    end->shape.qp_type = IBV_QPT_UD;
    end->settings.qkey = QKEY;
    create_pair(end);
    REQUIRE(step(end, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY) == 0);
    REQUIRE(step(end, IBV_QPS_RTR, 0) == 0);
    REQUIRE(step(end, IBV_QPS_RTS, IBV_QP_SQ_PSN) == 0);
}

static struct ibv_ah *start_both(void)
{
    start(&near);
    start(&far);
    fill(near.memory, MTU_BYTES);
    aim_at(&near, &far);
    struct ibv_ah *ah = ibv_create_ah(near.pd, &near.settings.ah_attr);
    REQUIRE(ah);
    return ah;
}

static struct ibv_send_wr datagram(uint64_t id, struct ibv_ah *ah, struct ibv_sge *from)
{
    struct ibv_send_wr wr = request(id, IBV_WR_SEND, from);
    wr.wr.ud.ah = ah;
    wr.wr.ud.remote_qpn = far.qp->qp_num;
    wr.wr.ud.remote_qkey = QKEY;
    return wr;
}

static void send_one(struct ibv_ah *ah, uint32_t length, uint32_t qkey)
{
    struct ibv_sge from = span(&near, 0, length);
    struct ibv_send_wr wr = datagram(length, ah, &from);
    wr.wr.ud.remote_qkey = qkey;
    EXPECT(post(&near, wr), 0);
    EXPECT_END(near.sends, length, IBV_WC_SUCCESS);
}

static void expect_delivery(struct ibv_ah *ah, uint32_t length)
{
    memset(far.memory, 0, ROOM + 1);
    EXPECT(post_receive(&far, 7, span(&far, 0, ROOM)), 0);
    send_one(ah, length, QKEY);
    struct ibv_wc wc = next_completion(far.receives);
    EXPECT(wc.status, IBV_WC_SUCCESS);
    EXPECT(wc.wr_id, 7);
    EXPECT(wc.opcode, IBV_WC_RECV);
    EXPECT(wc.byte_len, GRH_BYTES + length);
    EXPECT(wc.src_qp, near.qp->qp_num);
    EXPECT(is_filled(far.memory + GRH_BYTES, length), true);
    EXPECT(is_zero(far.memory + GRH_BYTES + length, MTU_BYTES + 1 - length), true);
}

CASE(a_datagram_lands_behind_forty_bytes)
{
    struct ibv_ah *ah = start_both();
    expect_delivery(ah, 0);
    expect_delivery(ah, 1);
    expect_delivery(ah, 1000);
    EXPECT(ibv_dealloc_pd(near.pd), EBUSY);
    EXPECT(ibv_destroy_ah(ah), 0);
}

CASE(a_datagram_is_answered_by_its_header)
{
    near.by_gid = true;
    struct ibv_ah *ah = start_both();
    struct ibv_sge from = span(&near, 0, 8);
    struct ibv_send_wr wr = datagram(1, ah, &from);
    wr.opcode = IBV_WR_SEND_WITH_IMM;
    wr.imm_data = htobe32(0xfedcba98);
    EXPECT(post_receive(&far, 2, span(&far, 0, ROOM)), 0);
    EXPECT(post_receive(&near, 3, span(&near, PAGE_BYTES, ROOM)), 0);
    EXPECT(post(&near, wr), 0);
    struct ibv_wc wc = next_completion(far.receives);
    EXPECT(wc.wc_flags, IBV_WC_GRH | IBV_WC_WITH_IMM);
    EXPECT(wc.imm_data, wr.imm_data);

    struct ibv_ah *back = ibv_create_ah_from_wc(far.pd, &wc, (struct ibv_grh *)far.memory, 1);
    REQUIRE(back);
    from = span(&far, GRH_BYTES, 8);
    wr = datagram(4, back, &from);
    wr.wr.ud.remote_qpn = wc.src_qp;
    EXPECT(post(&far, wr), 0);
    EXPECT_END(near.receives, 3, IBV_WC_SUCCESS);
    EXPECT(is_filled(near.memory + PAGE_BYTES + GRH_BYTES, 8), true);
    EXPECT_END(far.sends, 4, IBV_WC_SUCCESS);
    EXPECT(ibv_destroy_ah(back), 0);
    EXPECT(ibv_destroy_ah(ah), 0);
}

CASE(a_wrong_qkey_loses_only_its_datagram)
{
    struct ibv_ah *ah = start_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, ROOM)), 0);
    send_one(ah, 10, QKEY + 1);
    send_one(ah, 20, QKEY);
    EXPECT(next_completion(far.receives).byte_len, GRH_BYTES + 20);
    EXPECT(ibv_destroy_ah(ah), 0);
}

CASE(datagrams_fill_a_shared_queue)
{
    REQUIRE(far.srq = ibv_create_srq(far.pd, &(struct ibv_srq_init_attr){.attr = {DEPTH, 1, 0}}));
    struct ibv_ah *ah = start_both();
    expect_delivery(ah, 30);
    expect_delivery(ah, 1000);
    EXPECT(ibv_destroy_ah(ah), 0);
}

OURS(a_datagram_pair_needs_a_qkey_and_is_flushed_in_error)
{
    near.shape.qp_type = IBV_QPT_UD;
    create_pair(&near);
    EXPECT(step(&near, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT), EINVAL);
    start(&near);
    EXPECT(post_receive(&near, 1, span(&near, 0, ROOM)), 0);
    EXPECT(to_state(&near, IBV_QPS_ERR), 0);
    EXPECT(post_receive(&near, 2, span(&near, 0, ROOM)), 0);
    EXPECT_END(near.receives, 1, IBV_WC_WR_FLUSH_ERR);
    EXPECT_END(near.receives, 2, IBV_WC_WR_FLUSH_ERR);
}

OURS(a_datagram_over_the_mtu_stops_only_the_sends)
{
    struct ibv_ah *ah = start_both();
    struct ibv_sge from = span(&near, 0, MTU_BYTES + 1), fitting = span(&near, 0, 1);
    EXPECT(post(&near, datagram(1, ah, &from)), 0);
    EXPECT(post(&near, datagram(2, ah, &fitting)), 0);
    EXPECT_END(near.sends, 1, IBV_WC_LOC_LEN_ERR);
    EXPECT_END(near.sends, 2, IBV_WC_WR_FLUSH_ERR);
    EXPECT(state_of(&near), IBV_QPS_SQE);
    EXPECT(to_state(&near, IBV_QPS_RTS), 0);
    expect_delivery(ah, MTU_BYTES);
    EXPECT(ibv_destroy_ah(ah), 0);
}

OURS(a_datagram_pair_outlives_a_small_receive_and_a_reset)
{
    struct ibv_ah *ah = start_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, GRH_BYTES + 9)), 0);
    send_one(ah, 10, QKEY);
    EXPECT_END(far.receives, 1, IBV_WC_LOC_LEN_ERR);
    expect_delivery(ah, 10);

    EXPECT(post_receive(&far, 2, span(&far, 0, ROOM)), 0);
    EXPECT(to_state(&far, IBV_QPS_RESET), 0);
    start(&far);
    expect_delivery(ah, 500);
    EXPECT(ibv_destroy_ah(ah), 0);
}

OURS(a_datagram_by_lid_names_its_senders)
{
    struct ibv_ah *ah = start_both();
    struct ibv_port_attr port;
    REQUIRE(ibv_query_port(near.context, 1, &port) == 0);
    EXPECT(post_receive(&far, 1, span(&far, 0, ROOM)), 0);
    send_one(ah, 10, 0x80000000); /* which stands for the sender's own qkey */
    struct ibv_wc wc = next_completion(far.receives);
    EXPECT(wc.slid, port.lid);
    EXPECT(wc.wc_flags, 0);
    EXPECT(ibv_destroy_ah(ah), 0);
}
