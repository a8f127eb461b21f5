/* The ibv_wr_* calls. They build a list of work requests, which ibv_wr_complete posts. */
#include <stdlib.h>

#include "mix/log.h"
#include "verbs/internal.h"

enum {
    SENDS = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM,
    OPERATIONS = SENDS | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM
        | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP
        | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD,
};

/* The pair's public mutex guards it, from ibv_wr_start on. It has room for a full send queue. */
struct batch {
    struct ibv_send_wr *requests;
    struct ibv_sge *sges;
    char *inline_bytes;
    uint32_t count;
    int error; /* the first, which ibv_wr_complete reports */
};

static void start(struct ibv_qp_ex *ex)
{
    pthread_mutex_lock(&ex->qp_base.mutex);
    QP(ex)->batch->count = 0;
    QP(ex)->batch->error = 0;
}

static void abandon(struct ibv_qp_ex *ex)
{
    pthread_mutex_unlock(&ex->qp_base.mutex);
}

static int complete(struct ibv_qp_ex *ex)
{
    const struct batch *batch = QP(ex)->batch;
    int error = batch->error;
    if (!error && batch->count > 0)
        error = post_all_or_none(QP(ex), batch->requests);
    pthread_mutex_unlock(&ex->qp_base.mutex);
    return result_of(error);
}

static void add(struct ibv_qp_ex *ex, struct ibv_send_wr wr)
{
    struct batch *batch = QP(ex)->batch;
    if (!batch->error && batch->count == QP(ex)->attr.cap.max_send_wr)
        batch->error = ENOMEM;
    if (batch->error)
        return;
    wr.wr_id = ex->wr_id;
    wr.send_flags = ex->wr_flags & ~IBV_SEND_INLINE;
    wr.sg_list = &batch->sges[(size_t)batch->count * QP(ex)->sends.max_sge];
    batch->requests[batch->count] = wr;
    if (batch->count > 0)
        batch->requests[batch->count - 1].next = &batch->requests[batch->count];
    batch->count++;
}

static void add_send(struct ibv_qp_ex *ex)
{
    add(ex, (struct ibv_send_wr){.opcode = IBV_WR_SEND});
}

static void add_send_imm(struct ibv_qp_ex *ex, __be32 immediate)
{
    add(ex, (struct ibv_send_wr){.opcode = IBV_WR_SEND_WITH_IMM, .imm_data = immediate});
}

static void add_write(struct ibv_qp_ex *ex, uint32_t key, uint64_t address)
{
    add(ex, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .wr.rdma = {address, key}});
}

static void add_write_imm(struct ibv_qp_ex *ex, uint32_t key, uint64_t address, __be32 immediate)
{
    add(ex,
        (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
                             .imm_data = immediate,
                             .wr.rdma = {address, key}});
}

static void add_read(struct ibv_qp_ex *ex, uint32_t key, uint64_t address)
{
    add(ex, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_READ, .wr.rdma = {address, key}});
}

static void add_compare_and_swap(struct ibv_qp_ex *ex, uint32_t key, uint64_t address,
                                 uint64_t expected, uint64_t swap)
{
    add(ex,
        (struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
                             .wr.atomic = {address, expected, swap, key}});
}

static void add_fetch_and_add(struct ibv_qp_ex *ex, uint32_t key, uint64_t address, uint64_t addend)
{
    add(ex,
        (struct ibv_send_wr){.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                             .wr.atomic = {address, addend, 0, key}});
}

/* The request that a setter's bytes are for, or NULL once the batch has failed. */
static struct ibv_send_wr *latest(struct batch *batch, bool bytes_fit)
{
    if (!batch->error && (batch->count == 0 || !bytes_fit))
        batch->error = EINVAL;
    return batch->error ? NULL : &batch->requests[batch->count - 1];
}

static void set_address(struct ibv_qp_ex *ex, struct ibv_ah *ah, uint32_t number, uint32_t qkey)
{
    struct ibv_send_wr *wr = latest(QP(ex)->batch, is_datagram(QP(ex)));
    if (!wr)
        return;
    wr->wr.ud.ah = ah;
    wr->wr.ud.remote_qpn = number;
    wr->wr.ud.remote_qkey = qkey;
}

static void set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *sges)
{
    struct ibv_send_wr *wr = latest(QP(ex)->batch, count <= QP(ex)->sends.max_sge);
    if (!wr)
        return;
    wr->num_sge = (int)count;
    for (size_t i = 0; i < count; i++)
        wr->sg_list[i] = sges[i];
}

static void set_sge(struct ibv_qp_ex *ex, uint32_t key, uint64_t address, uint32_t length)
{
    set_sge_list(ex, 1, &(struct ibv_sge){address, length, key});
}

/* The program may reuse these buffers as soon as we return. */
static void set_inline_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *buffers)
{
    struct batch *batch = QP(ex)->batch;
    size_t most = QP(ex)->attr.cap.max_inline_data, length = 0;
    struct ibv_send_wr *wr = latest(batch, true);
    if (!wr)
        return;
    char *bytes = batch->inline_bytes + (batch->count - 1) * most;
    for (size_t i = 0; i < count; i++) {
        if (!latest(batch, buffers[i].length <= most - length))
            return;
        if (buffers[i].length > 0)
            memcpy(bytes + length, buffers[i].addr, buffers[i].length);
        length += buffers[i].length;
    }
    wr->send_flags |= IBV_SEND_INLINE;
    set_sge(ex, 0, (uintptr_t)bytes, (uint32_t)length);
}

static void set_inline(struct ibv_qp_ex *ex, void *bytes, size_t length)
{
    set_inline_list(ex, 1, &(struct ibv_data_buf){bytes, length});
}

int batch_create(struct qp *qp, uint64_t operations)
{
    if (operations & ~(uint64_t)(is_datagram(qp) ? SENDS : OPERATIONS))
        return unsupported("a send_ops_flags bit for an operation that the queue pair lacks");
    struct batch *batch = qp->batch = calloc(1, sizeof *batch);
    if (!batch)
        return ENOMEM;
    size_t depth = qp->attr.cap.max_send_wr;
    batch->requests = calloc(depth, sizeof *batch->requests);
    batch->sges = calloc(depth * qp->sends.max_sge, sizeof *batch->sges);
    batch->inline_bytes = calloc(depth, qp->attr.cap.max_inline_data);

    qp->ex.wr_start = start;
    qp->ex.wr_complete = complete;
    qp->ex.wr_abort = abandon;
    qp->ex.wr_send = add_send;
    qp->ex.wr_send_imm = add_send_imm;
    qp->ex.wr_rdma_write = add_write;
    qp->ex.wr_rdma_write_imm = add_write_imm;
    qp->ex.wr_rdma_read = add_read;
    qp->ex.wr_atomic_cmp_swp = add_compare_and_swap;
    qp->ex.wr_atomic_fetch_add = add_fetch_and_add;
    qp->ex.wr_set_ud_addr = set_address;
    qp->ex.wr_set_sge = set_sge;
    qp->ex.wr_set_sge_list = set_sge_list;
    qp->ex.wr_set_inline_data = set_inline;
    qp->ex.wr_set_inline_data_list = set_inline_list;
    return batch->requests && batch->sges && batch->inline_bytes ? 0 : ENOMEM;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    free(batch->requests);
    free(batch->sges);
    free(batch->inline_bytes);
    free(batch);
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *ibv)
{
    return QP(ibv)->batch ? &QP(ibv)->ex : null_with(EOPNOTSUPP);
}
