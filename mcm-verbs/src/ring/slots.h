/* The rings' layouts, without atomic types, so that C++ and CUDA can include them. */
#ifndef MPXY_SLOTS_H
#define MPXY_SLOTS_H

#include <stdint.h>

enum { RING_PRODUCED_AT = 64, RING_RELEASED_AT = 128, RING_SLOTS_AT = 192 };

struct ring_span {
    uint32_t region_id, length;
    uint64_t offset;
};

enum { SLOT_SIGNALLED = 1, SLOT_SOLICITED = 2 };

struct send_slot {
    uint64_t id;
    uint8_t opcode, flags, span_count;
    uint32_t immediate;
    struct ring_span span;
    uint64_t remote_address;
    uint32_t remote_key;
    uint64_t operand, swap;
};

struct recv_slot {
    uint64_t id;
    uint8_t opcode, flags, span_count;
    struct ring_span span;
};

/* The kinds of completion below these are the opcodes of sends. */
enum { KIND_RECEIVED = 7, KIND_RECEIVED_WRITE = 8, KIND_ESTABLISHED = 16, KIND_ENDED = 17 };
enum { COMPLETION_HAS_IMMEDIATE = 1, COMPLETION_GLOBAL = 8 };

struct completion_slot {
    uint64_t id, value;
    uint32_t token, position, length;
    uint8_t kind, status, flags;
};

#endif
