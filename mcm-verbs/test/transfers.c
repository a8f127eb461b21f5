/* Each kind of request, when all goes well. */
#include "contract.h"

#include <arpa/inet.h>

static const uint32_t LENGTHS[] = {1, 64, 257, PAGE_BYTES, 70001, MEMORY_BYTES - 1};
enum { LENGTH_COUNT = sizeof LENGTHS / sizeof *LENGTHS, IMMEDIATE = 0x01020304 };

static void expect_success(const struct end *end, uint64_t id, enum ibv_wc_opcode opcode)
{
    struct ibv_wc wc = next_completion(end->sends);
    EXPECT(wc.status, IBV_WC_SUCCESS);
    EXPECT(wc.wr_id, id);
    EXPECT(wc.opcode, opcode);
    EXPECT(wc.qp_num, end->qp->qp_num);
}

static void expect_arrival(enum ibv_wc_opcode opcode, uint32_t length, bool immediate)
{
    struct ibv_wc wc = next_completion(far.receives);
    EXPECT(wc.status, IBV_WC_SUCCESS);
    EXPECT(wc.opcode, opcode);
    EXPECT(wc.byte_len, length);
    EXPECT(wc.qp_num, far.qp->qp_num);
    EXPECT((wc.wc_flags & IBV_WC_WITH_IMM) != 0, immediate);
    if (immediate) {
        EXPECT(ntohl(wc.imm_data), IMMEDIATE);
    }
}

static void move_each_length(enum ibv_wr_opcode opcode, enum ibv_wc_opcode ends_as)
{
    bool read = opcode == IBV_WR_RDMA_READ, send = ends_as == IBV_WC_SEND;
    bool immediate = opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    uint8_t *target = read ? near.memory : far.memory;
    connect_both();
    fill(read ? far.memory : near.memory, MEMORY_BYTES);
    for (int i = 0; i < LENGTH_COUNT; i++) {
        struct ibv_sge local = span(&near, 0, LENGTHS[i]);
        struct ibv_send_wr wr = request(i, opcode, &local);
        wr.imm_data = htonl(IMMEDIATE);
        memset(target, 0, LENGTHS[i]);
        EXPECT(send || immediate ? post_receive(&far, i, whole(far.mr)) : 0, 0);
        EXPECT(post(&near, wr), 0);
        expect_success(&near, i, ends_as);
        if (send || immediate) {
            expect_arrival(send ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM, LENGTHS[i], immediate);
        }
        EXPECT(is_filled(target, LENGTHS[i]), true);
        EXPECT(target[LENGTHS[i]], 0);
    }
}

CASE(sends_arrive)
{
    move_each_length(IBV_WR_SEND, IBV_WC_SEND);
}

CASE(sends_carry_immediate_data)
{
    move_each_length(IBV_WR_SEND_WITH_IMM, IBV_WC_SEND);
}

CASE(writes_arrive)
{
    move_each_length(IBV_WR_RDMA_WRITE, IBV_WC_RDMA_WRITE);
}

CASE(writes_carry_immediate_data)
{
    move_each_length(IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WC_RDMA_WRITE);
}

CASE(reads_arrive)
{
    move_each_length(IBV_WR_RDMA_READ, IBV_WC_RDMA_READ);
}

CASE(requests_may_be_empty)
{
    connect_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(post(&near, request(1, IBV_WR_SEND, NULL)), 0);
    EXPECT(post(&near, request(2, IBV_WR_RDMA_WRITE, NULL)), 0);
    expect_arrival(IBV_WC_RECV, 0, false);
    expect_success(&near, 1, IBV_WC_SEND);
    expect_success(&near, 2, IBV_WC_RDMA_WRITE);
}

static uint64_t word(const struct end *end)
{
    uint64_t value;
    memcpy(&value, end->memory, sizeof value);
    return value;
}

static uint64_t atomically(enum ibv_wr_opcode opcode, uint64_t operand, uint64_t swap)
{
    struct ibv_sge result = span(&near, 0, 8);
    struct ibv_send_wr wr = request(1, opcode, &result);
    wr.wr.atomic.compare_add = operand;
    wr.wr.atomic.swap = swap;
    EXPECT(post(&near, wr), 0);
    expect_success(&near, 1,
                   opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
    return word(&near);
}

CASE(atomics_give_the_previous_value)
{
    connect_both();
    EXPECT(atomically(IBV_WR_ATOMIC_FETCH_AND_ADD, 0x1ffffffff, 0), 0);
    EXPECT(atomically(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0), 0x1ffffffff);
    EXPECT(atomically(IBV_WR_ATOMIC_CMP_AND_SWP, 5, 6), 0x200000000);
    EXPECT(atomically(IBV_WR_ATOMIC_CMP_AND_SWP, 0x200000000, 7), 0x200000000);
    EXPECT(word(&far), 7);
}

CASE(eight_spans_are_gathered_and_scattered)
{
    enum { PIECE = 300, TOTAL = SPANS * PIECE };
    uint8_t message[TOTAL], joined[TOTAL];
    struct ibv_sge gather[SPANS], scatter[SPANS];
    fill(message, TOTAL);
    for (size_t i = 0; i < SPANS; i++) {
        gather[i] = span(&near, (SPANS - i) * PAGE_BYTES, PIECE);
        scatter[i] = span(&far, i * PAGE_BYTES + 1, PIECE);
        memcpy(near.memory + (SPANS - i) * PAGE_BYTES, message + i * PIECE, PIECE);
    }
    connect_both();
    struct ibv_recv_wr receive = {.sg_list = scatter, .num_sge = SPANS}, *refused;
    struct ibv_send_wr send = request(1, IBV_WR_SEND, gather);
    send.num_sge = SPANS;
    EXPECT(ibv_post_recv(far.qp, &receive, &refused), 0);
    EXPECT(post(&near, send), 0);
    expect_arrival(IBV_WC_RECV, TOTAL, false);
    for (size_t i = 0; i < SPANS; i++) {
        memcpy(joined + i * PIECE, far.memory + i * PAGE_BYTES + 1, PIECE);
    }
    EXPECT(is_filled(joined, TOTAL), true);
}

CASE(inline_data_is_taken_during_the_post_and_needs_no_key)
{
    uint8_t message[INLINE_BYTES];
    struct ibv_sge unregistered = {(uintptr_t)message, sizeof message, 0};
    fill(message, sizeof message);
    connect_both();
    struct ibv_send_wr wr = request(1, IBV_WR_SEND, &unregistered);
    wr.send_flags |= IBV_SEND_INLINE;
    EXPECT(post(&near, wr), 0);
    explicit_bzero(message, sizeof message);
    EXPECT(post_receive(&far, 1, span(&far, 0, INLINE_BYTES)), 0);
    expect_arrival(IBV_WC_RECV, INLINE_BYTES, false);
    EXPECT(is_filled(far.memory, INLINE_BYTES), true);
}

CASE(only_signalled_requests_complete_and_they_free_the_others_places)
{
    connect_both();
    struct ibv_sge local = span(&near, 0, 8);
    for (int id = 1; id <= 8 * DEPTH; id++) {
        struct ibv_send_wr wr =
            request(id, id % 3 ? IBV_WR_RDMA_WRITE : IBV_WR_ATOMIC_FETCH_AND_ADD, &local);
        wr.send_flags = id % DEPTH ? 0 : IBV_SEND_SIGNALED;
        EXPECT(post(&near, wr), 0);
        if (wr.send_flags) {
            EXPECT_END(near.sends, id, IBV_WC_SUCCESS);
        }
    }
}

CASE(a_pair_may_signal_all_and_use_one_completion_queue)
{
    near.shape.sq_sig_all = 1;
    near.shape.recv_cq = near.sends;
    connect_both();
    struct ibv_send_wr wr = request(1, IBV_WR_RDMA_WRITE, NULL);
    wr.send_flags = 0;
    EXPECT(post(&near, wr), 0);
    EXPECT_END(near.sends, 1, IBV_WC_SUCCESS);
    EXPECT(post_receive(&near, 2, span(&near, 0, 8)), 0);
    EXPECT(post_send(&far, 3, 8), 0);
    EXPECT_END(near.sends, 2, IBV_WC_SUCCESS);
}

CASE(a_fenced_send_carries_what_the_read_before_it_brought)
{
    connect_both();
    fill(far.memory, 64);
    struct ibv_sge local = span(&near, 0, 64);
    struct ibv_send_wr read = request(1, IBV_WR_RDMA_READ, &local),
                       send = request(2, IBV_WR_SEND, &local);
    send.send_flags |= IBV_SEND_FENCE;
    read.next = &send;
    EXPECT(post_receive(&far, 1, span(&far, PAGE_BYTES, 64)), 0);
    EXPECT(post(&near, read), 0);
    expect_arrival(IBV_WC_RECV, 64, false);
    EXPECT(is_filled(far.memory + PAGE_BYTES, 64), true);
}

CASE(requests_are_built_with_the_wr_calls)
{
    struct ibv_qp_init_attr_ex shape = {
        .send_cq = near.sends,
        .recv_cq = near.receives,
        .cap = near.shape.cap,
        .qp_type = IBV_QPT_RC,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .pd = near.pd,
        .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_SEND_WITH_IMM,
    };
    REQUIRE(near.qp = ibv_create_qp_ex(near.context, &shape));
    connect_both();
    fill(near.memory, 100);
    EXPECT(post_receive(&far, 1, span(&far, PAGE_BYTES, 64)), 0);
    struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(near.qp);
    ibv_wr_start(builder);
    builder->wr_id = 1;
    builder->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_rdma_write(builder, far.mr->rkey, (uintptr_t)far.memory);
    ibv_wr_set_sge(builder, near.mr->lkey, (uintptr_t)near.memory, 100);
    builder->wr_id = 2;
    ibv_wr_send_imm(builder, htonl(IMMEDIATE));
    ibv_wr_set_sge(builder, near.mr->lkey, (uintptr_t)near.memory, 20);
    EXPECT(ibv_wr_complete(builder), 0);
    expect_success(&near, 1, IBV_WC_RDMA_WRITE);
    expect_success(&near, 2, IBV_WC_SEND);
    expect_arrival(IBV_WC_RECV, 20, true);
    EXPECT(is_filled(far.memory, 100) && is_filled(far.memory + PAGE_BYTES, 20), true);
}

CASE(an_extended_completion_queue_is_read_field_by_field)
{
    struct ibv_cq_init_attr_ex shape = {
        .cqe = DEPTH, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM};
    struct ibv_cq_ex *cq = ibv_create_cq_ex(far.context, &shape);
    REQUIRE(cq);
    EXPECT(ibv_destroy_cq(far.receives), 0);
    far.shape.recv_cq = far.receives = ibv_cq_ex_to_cq(cq);
    connect_both();
    struct ibv_poll_cq_attr plain = {0};
    REQUIRE(ibv_start_poll(cq, &plain) == ENOENT);
    EXPECT(post_receive(&far, 7, span(&far, 0, 64)), 0);
    EXPECT(post_send(&near, 1, 33), 0);
    for (int64_t deadline = now_ms() + PATIENCE_MS; ibv_start_poll(cq, &plain) != 0;) {
        REQUIRE(now_ms() < deadline);
    }
    EXPECT(cq->wr_id, 7);
    EXPECT(cq->status, IBV_WC_SUCCESS);
    EXPECT(ibv_wc_read_opcode(cq), IBV_WC_RECV);
    EXPECT(ibv_wc_read_byte_len(cq), 33);
    EXPECT(ibv_wc_read_qp_num(cq), far.qp->qp_num);
    EXPECT(ibv_next_poll(cq), ENOENT);
    ibv_end_poll(cq);
}
