/* Words and numbers for the enumerations of verbs. */
#include "verbs/api.h"

#define NAME_IN(names, value)                                                                      \
    ((size_t)(value) < sizeof(names) / sizeof *(names) && (names)[value] ? (names)[value]          \
                                                                         : "unknown")

const char *ibv_wc_status_str(enum ibv_wc_status status)
{
    static const char *const names[] = {
        [IBV_WC_SUCCESS] = "success",
        [IBV_WC_LOC_LEN_ERR] = "local length error",
        [IBV_WC_LOC_QP_OP_ERR] = "local QP operation error",
        [IBV_WC_LOC_PROT_ERR] = "local protection error",
        [IBV_WC_WR_FLUSH_ERR] = "Work Request Flushed Error",
        [IBV_WC_BAD_RESP_ERR] = "bad response error",
        [IBV_WC_LOC_ACCESS_ERR] = "local access error",
        [IBV_WC_REM_INV_REQ_ERR] = "remote invalid request error",
        [IBV_WC_REM_ACCESS_ERR] = "remote access error",
        [IBV_WC_REM_OP_ERR] = "remote operation error",
        [IBV_WC_RETRY_EXC_ERR] = "transport retry counter exceeded",
        [IBV_WC_RNR_RETRY_EXC_ERR] = "RNR retry counter exceeded",
        [IBV_WC_REM_ABORT_ERR] = "aborted error",
        [IBV_WC_FATAL_ERR] = "fatal error",
        [IBV_WC_RESP_TIMEOUT_ERR] = "response timeout error",
        [IBV_WC_GENERAL_ERR] = "general error",
    };
    return NAME_IN(names, status);
}

const char *ibv_event_type_str(enum ibv_event_type event)
{
    static const char *const names[] = {
        [IBV_EVENT_CQ_ERR] = "CQ error",
        [IBV_EVENT_QP_FATAL] = "local work queue catastrophic error",
        [IBV_EVENT_QP_REQ_ERR] = "invalid request local work queue error",
        [IBV_EVENT_QP_ACCESS_ERR] = "local access violation work queue error",
        [IBV_EVENT_COMM_EST] = "communication established",
        [IBV_EVENT_SQ_DRAINED] = "send queue drained",
        [IBV_EVENT_DEVICE_FATAL] = "local catastrophic error",
        [IBV_EVENT_PORT_ACTIVE] = "port active",
        [IBV_EVENT_PORT_ERR] = "port error",
        [IBV_EVENT_SRQ_ERR] = "SRQ catastrophic error",
        [IBV_EVENT_SRQ_LIMIT_REACHED] = "SRQ limit reached",
        [IBV_EVENT_QP_LAST_WQE_REACHED] = "last WQE reached",
    };
    return NAME_IN(names, event);
}

const char *ibv_node_type_str(enum ibv_node_type node_type)
{
    static const char *const names[] = {
        [IBV_NODE_CA] = "InfiniBand channel adapter",
        [IBV_NODE_SWITCH] = "InfiniBand switch",
        [IBV_NODE_ROUTER] = "InfiniBand router",
        [IBV_NODE_RNIC] = "iWARP NIC",
    };
    return NAME_IN(names, node_type);
}

const char *ibv_port_state_str(enum ibv_port_state port_state)
{
    static const char *const names[] = {
        [IBV_PORT_NOP] = "no state change (NOP)",
        [IBV_PORT_DOWN] = "down",
        [IBV_PORT_INIT] = "init",
        [IBV_PORT_ARMED] = "armed",
        [IBV_PORT_ACTIVE] = "active",
        [IBV_PORT_ACTIVE_DEFER] = "active defer",
    };
    return NAME_IN(names, port_state);
}

/* By enum ibv_rate: the signalling rate, and the nominal one in multiples of 2.5 Gbit/s. */
static const struct {
    int mbps, mult;
} rates[] = {
    {-1, -1},     {-1, -1},      {2500, 1},     {10000, 4},    {30000, 12},
    {5000, 2},    {20000, 8},    {40000, 16},   {60000, 24},   {80000, 32},
    {120000, 48}, {14062, -1},   {56250, -1},   {112500, -1},  {168750, -1},
    {25781, -1},  {103125, -1},  {206250, -1},  {309375, -1},  {28125, 11},
    {53125, 20},  {425000, 160}, {637500, 240}, {850000, 320}, {1275000, 480},
};
enum { RATE_COUNT = sizeof rates / sizeof *rates };

int ibv_rate_to_mbps(enum ibv_rate rate)
{
    return (size_t)rate < RATE_COUNT ? rates[rate].mbps : -1;
}

int ibv_rate_to_mult(enum ibv_rate rate)
{
    return (size_t)rate < RATE_COUNT ? rates[rate].mult : -1;
}

enum ibv_rate mbps_to_ibv_rate(int mbps)
{
    for (int rate = 0; rate < RATE_COUNT; rate++)
        if (rates[rate].mbps == mbps)
            return rate;
    return IBV_RATE_MAX;
}

enum ibv_rate mult_to_ibv_rate(int mult)
{
    for (int rate = 0; rate < RATE_COUNT; rate++)
        if (rates[rate].mult == mult)
            return rate;
    return IBV_RATE_MAX;
}

EXPORT const char *ibv_wr_opcode_str(enum ibv_wr_opcode opcode)
{
    static const char *const names[] = {
        [IBV_WR_RDMA_WRITE] = "rdma-write",
        [IBV_WR_RDMA_WRITE_WITH_IMM] = "rdma-write-with-imm",
        [IBV_WR_SEND] = "send",
        [IBV_WR_SEND_WITH_IMM] = "send-with-imm",
        [IBV_WR_RDMA_READ] = "rdma-read",
        [IBV_WR_ATOMIC_CMP_AND_SWP] = "atomic-cmp-and-swp",
        [IBV_WR_ATOMIC_FETCH_AND_ADD] = "atomic-fetch-and-add",
    };
    return NAME_IN(names, opcode);
}

EXPORT const char *ibv_get_sysfs_path(void)
{
    return "/sys";
}
