/* The attributes of the device, and of its one port, which has one GID and one partition key. */
#include <limits.h>

#include "verbs/internal.h"

enum {
    VENDOR_ID = 0x026d70, /* locally administered, so that it is no maker's */
    FULL_PKEY = 0xffff,
    WIDTH_4X = 2,
    SPEED_QDR = 4,
    LINK_UP = 5,
    OLD_PORT_ATTR_BYTES = offsetof(struct ibv_port_attr, flags),
};

static int at_most(__be64 limit, int most)
{
    return be64toh(limit) < (uint64_t)most ? (int)be64toh(limit) : most;
}

static int less(int count, int taken)
{
    return count > taken ? count - taken : 0;
}

int learn_device(struct context *context)
{
    struct mix_address address = {0};
    int error = session_call(&context->session, REQUEST(MIX_QUERY_ADDRESS, &address));
    if (error)
        return error;
    context->lid = be16toh(address.lid);
    memcpy(context->gid.raw, address.gid, sizeof address.gid);

    struct mix_device_attr daemon = {0};
    struct request *query = REQUEST(MIX_QUERY_DEVICE, &daemon);
    query->size = sizeof daemon.hdr;
    error = session_call(&context->session, query);
    /* Each pair and queue takes a region. So do our own, and what a pair cannot work without. */
    enum { OWN_REGIONS = 1 + MAX_STAGINGS, TWO_QUEUES_AND_A_KEY = 3 };
    int max_mr = less(at_most(daemon.max_mr, TABLE_CAPACITY), OWN_REGIONS);
    int max_queues = less(max_mr, TWO_QUEUES_AND_A_KEY + KEY_SLOTS);
    int max_qp = at_most(daemon.max_qp, max_queues);
    context->limits = (struct ibv_device_attr){
        .node_guid = context->gid.global.interface_id,
        .sys_image_guid = context->gid.global.interface_id,
        .max_mr_size = be64toh(daemon.max_mr_size),
        .page_size_cap = ~UINT64_C(0xfff),
        .vendor_id = VENDOR_ID,
        .max_qp = max_qp,
        .max_qp_wr = at_most(daemon.max_qp_wr, INT_MAX),
        .device_cap_flags = IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN,
        .max_sge = MAX_SGE,
        .max_sge_rd = MAX_SGE,
        .max_cq = at_most(daemon.max_cq, max_queues),
        .max_cqe = at_most(daemon.max_cqe, INT_MAX),
        .max_mr = max_mr,
        .max_pd = at_most(daemon.max_pd, INT_MAX),
        .max_qp_rd_atom = MAX_READ_DEPTH,
        .max_res_rd_atom = max_qp * MAX_READ_DEPTH,
        .max_qp_init_rd_atom = MAX_READ_DEPTH,
        .atomic_cap = IBV_ATOMIC_HCA, /* they are global too, but UCX would then emulate them */
        .max_ah = INT_MAX,
        .max_srq = at_most(daemon.max_srq, max_queues),
        .max_srq_wr = at_most(daemon.max_srq_wr, INT_MAX),
        .max_srq_sge = MAX_SGE,
        .max_pkeys = 1,
        .phys_port_cnt = 1,
    };
    return error;
}

int ibv_query_device(struct ibv_context *verbs, struct ibv_device_attr *attr)
{
    *attr = CONTEXT(verbs)->limits;
    return 0;
}

/* The caller's structure may be of an older or a newer release than ours. */
static void copy_out(void *to, size_t size, const void *from, size_t our_size)
{
    memset(to, 0, size);
    memcpy(to, from, size < our_size ? size : our_size);
}

static int query_device_ex(struct ibv_context *verbs, const struct ibv_query_device_ex_input *input,
                           struct ibv_device_attr_ex *attr, size_t size)
{
    if (input && input->comp_mask)
        return result_of(EINVAL);
    struct ibv_device_attr_ex ours = {.orig_attr = CONTEXT(verbs)->limits, .phys_port_cnt_ex = 1};
    ours.device_cap_flags_ex = ours.orig_attr.device_cap_flags;
    copy_out(attr, size, &ours, sizeof ours);
    return 0;
}

static int query_port(struct ibv_context *verbs, uint8_t port, struct ibv_port_attr *attr,
                      size_t size)
{
    if (port != DEVICE_PORT)
        return result_of(EINVAL);
    struct ibv_port_attr ours = {
        .state = CONTEXT(verbs)->failed ? IBV_PORT_DOWN : IBV_PORT_ACTIVE,
        .max_mtu = IBV_MTU_4096,
        .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 1,
        .port_cap_flags = IBV_PORT_CM_SUP,
        .max_msg_sz = MIX_MAX_REQUEST_BYTES,
        .pkey_tbl_len = 1,
        .lid = CONTEXT(verbs)->lid,
        .max_vl_num = 1,
        .active_width = WIDTH_4X,
        .active_speed = SPEED_QDR,
        .phys_state = LINK_UP,
        .link_layer = IBV_LINK_LAYER_INFINIBAND,
    };
    copy_out(attr, size, &ours, sizeof ours);
    return 0;
}

int ibv_query_port(struct ibv_context *verbs, uint8_t port, struct _compat_ibv_port_attr *attr)
{
    return query_port(verbs, port, (struct ibv_port_attr *)attr, OLD_PORT_ATTR_BYTES);
}

void offer_queries(struct verbs_context *verbs)
{
    verbs->query_device_ex = query_device_ex;
    verbs->query_port = query_port;
}

int _ibv_query_gid_ex(struct ibv_context *verbs, uint32_t port, uint32_t index,
                      struct ibv_gid_entry *entry, uint32_t flags, size_t size)
{
    if (port != DEVICE_PORT || index != 0 || flags || size < sizeof *entry)
        return result_of(EINVAL);
    *entry = (struct ibv_gid_entry){
        .gid = CONTEXT(verbs)->gid, .port_num = DEVICE_PORT, .gid_type = IBV_GID_TYPE_IB};
    return 0;
}

ssize_t _ibv_query_gid_table(struct ibv_context *verbs, struct ibv_gid_entry *entries,
                             size_t max_entries, uint32_t flags, size_t size)
{
    if (max_entries == 0 || _ibv_query_gid_ex(verbs, DEVICE_PORT, 0, entries, flags, size))
        return -result_of(EINVAL);
    return 1;
}

int ibv_query_gid(struct ibv_context *verbs, uint8_t port, int index, union ibv_gid *gid)
{
    if (port != DEVICE_PORT || index != 0)
        return minus_one_if(EINVAL);
    *gid = CONTEXT(verbs)->gid;
    return 0;
}

/* Private to rdma-core, whose tools use it. The type 0 is InfiniBand's. */
EXPORT int ibv_query_gid_type(struct ibv_context *verbs, uint8_t port, int index, int *type)
{
    *type = 0;
    return ibv_query_gid(verbs, port, index, &(union ibv_gid){0});
}

int ibv_query_pkey(struct ibv_context *verbs, uint8_t port, int index, __be16 *pkey)
{
    (void)verbs;
    if (port != DEVICE_PORT || index != 0)
        return minus_one_if(EINVAL);
    *pkey = FULL_PKEY;
    return 0;
}

int ibv_get_pkey_index(struct ibv_context *verbs, uint8_t port, __be16 pkey)
{
    (void)verbs;
    return minus_one_if(port == DEVICE_PORT && pkey == FULL_PKEY ? 0 : ENOENT);
}

/* Only a write's last byte is sure to land after the others. */
int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode op, uint32_t flags)
{
    (void)qp, (void)op, (void)flags;
    return 0;
}
