/*
 * Programs such as perftest link the libraries of real adapters, which import these private calls
 * and so would not load without them. They register, never find a device, and call nothing else.
 */
#include <stdbool.h>

#include "mix/log.h"

#pragma GCC visibility push(default)

bool verbs_allow_disassociate_destroy;

static void ignore_driver(void)
{
}

static int refuse_driver(void)
{
    return unsupported("a private call of an adapter's library");
}

#define IGNORED(name) name(void) __attribute__((alias("ignore_driver")))
#define REFUSED(name) name(void) __attribute__((alias("refuse_driver")))

/* clang-format off */
void IGNORED(verbs_register_driver_25), IGNORED(verbs_register_driver_33),
    IGNORED(verbs_register_driver_34), IGNORED(verbs_register_driver_57),
    IGNORED(verbs_register_driver_59), IGNORED(verbs_register_driver_64),
    IGNORED(verbs_register_driver_65);

int REFUSED(__ioctl_final_num_attrs), REFUSED(__verbs_log), REFUSED(_verbs_init_and_alloc_context),
    REFUSED(execute_ioctl), REFUSED(ibv_cmd_advise_mr), REFUSED(ibv_cmd_alloc_dm),
    REFUSED(ibv_cmd_alloc_dmah), REFUSED(ibv_cmd_alloc_mw), REFUSED(ibv_cmd_alloc_pd),
    REFUSED(ibv_cmd_attach_mcast), REFUSED(ibv_cmd_close_xrcd), REFUSED(ibv_cmd_create_ah),
    REFUSED(ibv_cmd_create_comp_cntr), REFUSED(ibv_cmd_create_counters), REFUSED(ibv_cmd_create_cq),
    REFUSED(ibv_cmd_create_cq_ex), REFUSED(ibv_cmd_create_cq_ex2), REFUSED(ibv_cmd_create_flow),
    REFUSED(ibv_cmd_create_flow_action_esp), REFUSED(ibv_cmd_create_qp),
    REFUSED(ibv_cmd_create_qp_ex), REFUSED(ibv_cmd_create_qp_ex2),
    REFUSED(ibv_cmd_create_rwq_ind_table), REFUSED(ibv_cmd_create_srq),
    REFUSED(ibv_cmd_create_srq_ex), REFUSED(ibv_cmd_create_wq), REFUSED(ibv_cmd_dealloc_mw),
    REFUSED(ibv_cmd_dealloc_pd), REFUSED(ibv_cmd_dereg_mr), REFUSED(ibv_cmd_destroy_ah),
    REFUSED(ibv_cmd_destroy_comp_cntr), REFUSED(ibv_cmd_destroy_counters),
    REFUSED(ibv_cmd_destroy_cq), REFUSED(ibv_cmd_destroy_flow),
    REFUSED(ibv_cmd_destroy_flow_action), REFUSED(ibv_cmd_destroy_qp),
    REFUSED(ibv_cmd_destroy_rwq_ind_table), REFUSED(ibv_cmd_destroy_srq),
    REFUSED(ibv_cmd_destroy_wq), REFUSED(ibv_cmd_detach_mcast), REFUSED(ibv_cmd_export_dmabuf_fd),
    REFUSED(ibv_cmd_free_dm), REFUSED(ibv_cmd_free_dmah), REFUSED(ibv_cmd_get_context),
    REFUSED(ibv_cmd_inc_comp_cntr), REFUSED(ibv_cmd_inc_err_comp_cntr), REFUSED(ibv_cmd_modify_cq),
    REFUSED(ibv_cmd_modify_flow_action_esp), REFUSED(ibv_cmd_modify_qp),
    REFUSED(ibv_cmd_modify_qp_ex), REFUSED(ibv_cmd_modify_srq), REFUSED(ibv_cmd_modify_wq),
    REFUSED(ibv_cmd_open_qp), REFUSED(ibv_cmd_open_xrcd), REFUSED(ibv_cmd_poll_cq),
    REFUSED(ibv_cmd_post_recv), REFUSED(ibv_cmd_post_send), REFUSED(ibv_cmd_post_srq_recv),
    REFUSED(ibv_cmd_qp_attach_comp_cntr), REFUSED(ibv_cmd_query_comp_cntr_caps),
    REFUSED(ibv_cmd_query_context), REFUSED(ibv_cmd_query_device),
    REFUSED(ibv_cmd_query_device_any), REFUSED(ibv_cmd_query_device_ex), REFUSED(ibv_cmd_query_mr),
    REFUSED(ibv_cmd_query_port), REFUSED(ibv_cmd_query_port_speed), REFUSED(ibv_cmd_query_qp),
    REFUSED(ibv_cmd_query_srq), REFUSED(ibv_cmd_read_comp_cntr), REFUSED(ibv_cmd_read_counters),
    REFUSED(ibv_cmd_read_err_comp_cntr), REFUSED(ibv_cmd_reg_dm_mr), REFUSED(ibv_cmd_reg_dmabuf_mr),
    REFUSED(ibv_cmd_reg_mr), REFUSED(ibv_cmd_reg_mr_ex), REFUSED(ibv_cmd_req_notify_cq),
    REFUSED(ibv_cmd_rereg_mr), REFUSED(ibv_cmd_resize_cq), REFUSED(ibv_cmd_set_comp_cntr),
    REFUSED(ibv_cmd_set_err_comp_cntr), REFUSED(ibv_dmabuf_heap_alloc),
    REFUSED(ibv_dmabuf_heap_cc_shared_init), REFUSED(ibv_dmabuf_heap_destroy),
    REFUSED(ibv_dmabuf_heap_free), REFUSED(verbs_init_cq), REFUSED(verbs_open_device),
    REFUSED(verbs_set_ops), REFUSED(verbs_uninit_context);
