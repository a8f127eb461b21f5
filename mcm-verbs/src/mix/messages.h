/* The messages of MIX that we use, as docs/protocol has them. Fields that we do not are `unused`.
 */
#ifndef MPXY_MESSAGES_H
#define MPXY_MESSAGES_H

#include <endian.h>
#include <linux/types.h>
#include <stdint.h>

enum { MIX_VERSION = 5, MIX_REQUEST = 1, MIX_RESPONSE = 2 };

/* RINGS, PICK_PORT, REGISTER, FAIL_COPIES, NOTIFY and NUMBERED. */
enum { MIX_FOR_VERBS = 1 | 2 | 4 | 8 | 32 | 64 };

/* RINGS, PICK_PORT and WATCH. */
enum { MIX_FOR_ACCELERATORS = 1 | 2 | 256 };

enum mix_op {
    MIX_IA_OPEN = 2,
    MIX_LISTEN = 4,
    MIX_LISTEN_FREE = 5,
    MIX_MR_FREE = 7,
    MIX_QP_FREE = 10,
    MIX_CQ_FREE = 12,
    MIX_CM_REQ = 15,
    MIX_CM_REP = 16,
    MIX_CM_ACCEPT = 17,
    MIX_CM_REJECT = 18,
    MIX_CM_RTU = 19,
    MIX_PZ_CREATE = 30,
    MIX_PZ_FREE = 31,
    MIX_QUERY_DEVICE = 32,
    MIX_HELLO = 64,
    MIX_ERROR_TEXT = 65,
    MIX_REGION_MAP = 66,
    MIX_REGION_READY = 67,
    MIX_DOORBELL_OPEN = 68,
    MIX_GRANT_OPEN = 69,
    MIX_RING_CQ_CREATE = 71,
    MIX_RING_QP_CREATE = 72,
    MIX_SRQ_CREATE = 73,
    MIX_SRQ_FREE = 74,
    MIX_CONNECT = 75,
    MIX_DISCONNECT = 76,
    MIX_ENDED = 77,
    MIX_COPY_RING_OPEN = 82,
    MIX_STAGING_ADD = 83,
    MIX_NOTIFIER_KEY = 85,
    MIX_NOTIFIER_OPEN = 86,
    MIX_NOTICE = 87,
    MIX_QUERY_ADDRESS = 100,
    MIX_KEY_REGISTER = 101,
    MIX_PAIR_CREATE = 102,
    MIX_PAIR_MODIFY = 103,
    MIX_SRQ_MODIFY = 104,
    MIX_ASYNC_EVENT = 105,
    MIX_PORT_BIND = 106,
    MIX_CM_ANNEX = 107,
    MIX_DATAGRAM_PAIR_CREATE = 108,
    MIX_ADDRESS_FIND = 109,
    MIX_KEY_RING_OPEN = 125,
};

enum mix_status {
    MIX_SUCCESS = 0,
    MIX_ENOMEM = 2,
    MIX_ENODEV = 5,
    MIX_EADDRINUSE = 9,
    MIX_ENETUNREACH = 10,
    MIX_EPERM = 13,
};

enum mix_cause {
    CAUSE_CLOSED = 1,
    CAUSE_ABORTED = 2,
    CAUSE_REJECTED = 12,
    CAUSE_NO_LISTENER = 13,
    CAUSE_BACKLOG_FULL = 14,
    CAUSE_WITHDRAWN = 21,
};

enum { MIX_FALLIBLE = 1, MIX_FIRST_KEY = 1 << 30, MIX_MAX_REQUEST_BYTES = 1 << 30 };
enum { MIX_DATAGRAM_PORTS = 1 << 16 };
enum { MIX_PRIVATE_BYTES = 64, MIX_ANNEX_BYTES = 192 };

#pragma pack(push, 1)

struct mix_hdr {
    uint8_t ver, op, flags, status;
    __be32 req_id;
};

struct mix_text {
    struct mix_hdr hdr;
    char text[504];
};

struct mix_hello {
    struct mix_hdr hdr;
    uint8_t min_ver, max_ver, unused_10[2];
    __be32 capabilities;
    uint8_t unused_16[16];
    char name[64];
    uint8_t unused_96[28];
};

struct mix_open {
    struct mix_hdr hdr;
    uint8_t unused_8[110];
};

struct mix_address {
    struct mix_hdr hdr;
    __be16 lid;
    uint8_t gid[16];
};

struct mix_device_attr {
    struct mix_hdr hdr;
    uint8_t unused_8[80];
    __be64 max_mr_size, unused_96, max_qp, max_qp_wr, unused_120[3], max_cq, max_cqe, max_mr,
        max_pd;
    __be64 unused_176[16], max_srq, max_srq_wr;
    uint8_t unused_320[25];
};

struct mix_pz {
    struct mix_hdr hdr;
    __be64 unused_8, zone;
};

struct mix_region {
    struct mix_hdr hdr;
    __be32 region_id;
    __be64 size;
};

struct mix_keyed {
    struct mix_hdr hdr;
    __be64 zone, address, length, iova;
    __be32 access, key;
};

struct mix_mr {
    struct mix_hdr hdr;
    uint8_t unused_8[8];
    __be32 mr_id;
    uint8_t unused_20[32];
};

struct mix_grant {
    struct mix_hdr hdr;
    __be64 zone;
    __be32 region_id, rights;
    __be64 offset, length, address;
    __be32 key;
};

struct mix_doorbell {
    struct mix_hdr hdr;
    __be32 region_id;
    __be64 offset;
};

struct mix_notifier {
    struct mix_hdr hdr;
    __be32 id;
    __be64 key;
};

struct mix_ring {
    __be32 region_id, slots;
    __be64 offset;
    __be32 ready_bit;
};

struct mix_queue {
    struct mix_hdr hdr;
    struct mix_ring ring;
    __be32 id;
};

struct mix_srq {
    struct mix_hdr hdr;
    __be32 srq_id, limit;
    __be64 zone;
};

/* RING_QP_CREATE takes it up to `recv_cq_id`. */
struct mix_pair {
    struct mix_hdr hdr;
    __be64 zone;
    __be32 cq_id, srq_id, token;
    struct mix_ring send_ring, recv_ring;
    __be32 qp_id, recv_cq_id, number;
};

struct mix_pair_state {
    struct mix_hdr hdr;
    __be32 qp_id, mask, token, access, dest_number;
    __be16 dest_lid;
    uint8_t dest_gid[16], state, timeout, retry_cnt, rnr_retry, min_rnr_timer;
};

struct mix_async {
    struct mix_hdr hdr;
    __be32 id, type;
};

struct mix_listen {
    struct mix_hdr hdr;
    __be64 sp_ctx;
    __be16 port, backlog;
};

struct mix_connect {
    struct mix_hdr hdr;
    __be32 qp_id, timeout_ms;
    uint8_t daemon_ip[16];
    __be16 daemon_port, port, p_size;
    uint8_t p_data[MIX_PRIVATE_BYTES], unused_102[36];
};

struct mix_cm {
    struct mix_hdr hdr;
    __be64 sp_ctx, unused_16;
    __be32 cm_id, qp_id;
    uint8_t unused_32[6];
    __be16 requester_port;
    uint8_t unused_40[8];
    __be16 p_size;
    uint8_t unused_50[72];
    __be16 daemon_port; /* of the requester's daemon; 0 if that is ours */
    uint8_t unused_124[4], daemon_ip[16], unused_144[32], p_data[MIX_PRIVATE_BYTES], unused_240[48];
};

struct mix_annex {
    struct mix_hdr hdr;
    uint8_t annex[MIX_ANNEX_BYTES];
};

struct mix_disconnect {
    struct mix_hdr hdr;
    __be32 qp_id, timeout_ms;
};

struct mix_ended {
    struct mix_hdr hdr;
    __be32 qp_id;
    uint8_t cause, p_size, p_data[MIX_PRIVATE_BYTES];
    char text[434];
};

#pragma pack(pop)

union mix_message {
    struct mix_hdr hdr;
    struct mix_text text;
    struct mix_notifier notifier;
    struct mix_async async;
    struct mix_cm cm;
    struct mix_annex annex;
    struct mix_ended ended;
    uint8_t bytes[4096];
};

_Static_assert(sizeof(struct mix_hello) == 124 && sizeof(struct mix_device_attr) == 345
                   && sizeof(struct mix_pair) == 80 && sizeof(struct mix_pair_state) == 51
                   && sizeof(struct mix_connect) == 138 && sizeof(struct mix_cm) == 288
                   && sizeof(struct mix_ended) == 512,
               "the structures match the specification's tables");

#endif
