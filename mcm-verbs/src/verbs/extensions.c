/*
 * The calls that rdma-core's header makes through the context, and that we do not support. With no
 * function there they would fail too, but could not be made to name themselves.
 */
#include "mix/log.h"
#include "verbs/internal.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

#define NO_OBJECT(tag, name, ...)                                                                  \
    static struct tag *no_##name(__VA_ARGS__)                                                      \
    {                                                                                              \
        return null_with(unsupported("ibv_" #name));                                               \
    }

#define NO_ACTION(name, ...)                                                                       \
    static int no_##name(__VA_ARGS__)                                                              \
    {                                                                                              \
        return unsupported("ibv_" #name);                                                          \
    }

/* clang-format off */
NO_OBJECT(ibv_mw, alloc_mw, struct ibv_pd *pd, enum ibv_mw_type type)
NO_OBJECT(ibv_mr, alloc_null_mr, struct ibv_pd *pd)
NO_OBJECT(ibv_dm, alloc_dm, struct ibv_context *c, struct ibv_alloc_dm_attr *a)
NO_OBJECT(ibv_td, alloc_td, struct ibv_context *c, struct ibv_td_init_attr *a)
NO_OBJECT(ibv_pd, alloc_parent_domain, struct ibv_context *c, struct ibv_parent_domain_init_attr *a)
NO_OBJECT(ibv_counters, create_counters, struct ibv_context *c, struct ibv_counters_init_attr *a)
NO_OBJECT(ibv_flow, create_flow, struct ibv_qp *qp, struct ibv_flow_attr *a)
NO_OBJECT(ibv_flow_action, create_flow_action_esp, struct ibv_context *c,
          struct ibv_flow_action_esp_attr *a)
NO_OBJECT(ibv_rwq_ind_table, create_rwq_ind_table, struct ibv_context *c,
          struct ibv_rwq_ind_table_init_attr *a)
NO_OBJECT(ibv_srq, create_srq_ex, struct ibv_context *c, struct ibv_srq_init_attr_ex *a)
NO_OBJECT(ibv_wq, create_wq, struct ibv_context *c, struct ibv_wq_init_attr *a)
NO_OBJECT(ibv_qp, open_qp, struct ibv_context *c, struct ibv_qp_open_attr *a)
NO_OBJECT(ibv_xrcd, open_xrcd, struct ibv_context *c, struct ibv_xrcd_init_attr *a)
NO_ACTION(advise_mr, struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
          struct ibv_sge *sges, uint32_t count)
NO_ACTION(get_srq_num, struct ibv_srq *srq, uint32_t *number)
NO_ACTION(modify_cq, struct ibv_cq *cq, struct ibv_modify_cq_attr *a)
NO_ACTION(modify_qp_rate_limit, struct ibv_qp *qp, struct ibv_qp_rate_limit_attr *a)
NO_ACTION(query_rt_values_ex, struct ibv_context *c, struct ibv_values_ex *values)
/* clang-format on */

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */

static int no_post_srq_ops(struct ibv_srq *srq, struct ibv_ops_wr *op, struct ibv_ops_wr **bad_op)
{
    (void)srq;
    *bad_op = op;
    return unsupported("ibv_post_srq_ops");
}

void refuse_extensions(struct verbs_context *verbs)
{
    verbs->context.ops.alloc_mw = no_alloc_mw;
    verbs->alloc_null_mr = no_alloc_null_mr;
    verbs->alloc_dm = no_alloc_dm;
    verbs->alloc_td = no_alloc_td;
    verbs->alloc_parent_domain = no_alloc_parent_domain;
    verbs->create_counters = no_create_counters;
    verbs->ibv_create_flow = no_create_flow;
    verbs->create_flow_action_esp = no_create_flow_action_esp;
    verbs->create_rwq_ind_table = no_create_rwq_ind_table;
    verbs->create_srq_ex = no_create_srq_ex;
    verbs->create_wq = no_create_wq;
    verbs->open_qp = no_open_qp;
    verbs->open_xrcd = no_open_xrcd;
    verbs->advise_mr = no_advise_mr;
    verbs->get_srq_num = no_get_srq_num;
    verbs->modify_cq = no_modify_cq;
    verbs->modify_qp_rate_limit = no_modify_qp_rate_limit;
    verbs->query_rt_values = no_query_rt_values_ex;
    verbs->post_srq_ops = no_post_srq_ops;
}
