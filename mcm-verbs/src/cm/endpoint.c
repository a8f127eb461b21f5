/* The short way to a synchronous id: rdma_getaddrinfo, rdma_create_ep and rdma_get_request. */
#include <netdb.h>
#include <stdlib.h>

#include "cm/cm.h"

enum { RESOLVE_TIMEOUT_MS = 2000 };

/* One block, so that one free ends it. */
struct addrinfo_block {
    struct rdma_addrinfo info;
    struct sockaddr_storage source, destination;
};

static void put_address(struct sockaddr **pointer, socklen_t *size, struct sockaddr_storage *room,
                        const struct sockaddr *address, socklen_t address_size)
{
    if (!address || address_size == 0 || address_size > sizeof *room)
        return;
    *pointer = memcpy(room, address, address_size);
    *size = address_size;
}

int rdma_getaddrinfo(const char *node, const char *service, const struct rdma_addrinfo *hints,
                     struct rdma_addrinfo **result)
{
    if (!node && !service && !hints)
        return minus_one_if(EINVAL);
    struct rdma_addrinfo wanted = hints ? *hints : (struct rdma_addrinfo){0};
    bool is_passive = wanted.ai_flags & RAI_PASSIVE;
    struct addrinfo *found = NULL;
    if (node || service) {
        struct addrinfo query = {.ai_flags = (is_passive ? AI_PASSIVE : 0)
                                     | (wanted.ai_flags & RAI_NUMERICHOST ? AI_NUMERICHOST : 0),
                                 .ai_family = wanted.ai_family,
                                 .ai_socktype = SOCK_STREAM};
        int error = getaddrinfo(node, service, &query, &found);
        if (error)
            return error;
        *(is_passive ? &wanted.ai_src_addr : &wanted.ai_dst_addr) = found->ai_addr;
        *(is_passive ? &wanted.ai_src_len : &wanted.ai_dst_len) = found->ai_addrlen;
        wanted.ai_family = found->ai_family;
    }
    struct addrinfo_block *block = calloc(1, sizeof *block);
    if (block) {
        struct rdma_addrinfo *info = *result = &block->info;
        bool is_datagram = wanted.ai_qp_type == IBV_QPT_UD || wanted.ai_port_space == RDMA_PS_UDP;
        info->ai_flags = wanted.ai_flags;
        info->ai_family = wanted.ai_family;
        info->ai_qp_type = wanted.ai_qp_type ? wanted.ai_qp_type
            : is_datagram                    ? IBV_QPT_UD
                                             : IBV_QPT_RC;
        info->ai_port_space = wanted.ai_port_space ? wanted.ai_port_space
            : is_datagram                          ? RDMA_PS_UDP
                                                   : RDMA_PS_TCP;
        put_address(&info->ai_src_addr, &info->ai_src_len, &block->source, wanted.ai_src_addr,
                    wanted.ai_src_len);
        put_address(&info->ai_dst_addr, &info->ai_dst_len, &block->destination, wanted.ai_dst_addr,
                    wanted.ai_dst_len);
    }
    if (found)
        freeaddrinfo(found);
    return minus_one_if(block ? 0 : ENOMEM);
}

void rdma_freeaddrinfo(struct rdma_addrinfo *info)
{
    for (struct rdma_addrinfo *next; info; info = next) {
        next = info->ai_next;
        free(info);
    }
}

/* A listener keeps the domain and the attributes for the pairs of its requests. */
static int make_passive(struct rdma_cm_id *rdma, const struct rdma_addrinfo *info,
                        struct ibv_pd *pd, const struct ibv_qp_init_attr *attr)
{
    if (rdma_bind_addr(rdma, info->ai_src_addr) != 0)
        return -1;
    if (pd)
        rdma->pd = pd;
    if (!attr)
        return 0;
    ID(rdma)->child_qp_attr = malloc(sizeof *attr);
    if (!ID(rdma)->child_qp_attr)
        return -1;
    *ID(rdma)->child_qp_attr = *attr;
    return 0;
}

static int make_active(struct rdma_cm_id *rdma, const struct rdma_addrinfo *info, struct ibv_pd *pd,
                       struct ibv_qp_init_attr *attr)
{
    if (rdma_resolve_addr(rdma, info->ai_src_addr, info->ai_dst_addr, RESOLVE_TIMEOUT_MS) != 0
        || rdma_resolve_route(rdma, RESOLVE_TIMEOUT_MS) != 0)
        return -1;
    return attr ? rdma_create_qp(rdma, pd, attr) : 0;
}

static int abandon(struct rdma_cm_id *rdma)
{
    int error = errno;
    rdma_destroy_ep(rdma);
    errno = error;
    return -1;
}

int rdma_create_ep(struct rdma_cm_id **result, struct rdma_addrinfo *info, struct ibv_pd *pd,
                   struct ibv_qp_init_attr *attr)
{
    struct rdma_cm_id *rdma;
    if (rdma_create_id(NULL, &rdma, NULL, info->ai_port_space) != 0)
        return -1;
    if (attr)
        attr->qp_type = info->ai_qp_type;
    if (info->ai_flags & RAI_PASSIVE ? make_passive(rdma, info, pd, attr)
                                     : make_active(rdma, info, pd, attr))
        return abandon(rdma);
    *result = rdma;
    return 0;
}

void rdma_destroy_ep(struct rdma_cm_id *rdma)
{
    rdma_destroy_qp(rdma);
    rdma_destroy_srq(rdma);
    rdma_destroy_id(rdma);
}

int rdma_get_request(struct rdma_cm_id *listener, struct rdma_cm_id **result)
{
    if (!ID(listener)->is_synchronous || advance(ID(listener), ID_LISTENING, ID_LISTENING))
        return minus_one_if(EINVAL);
    struct rdma_cm_event *event;
    if (rdma_get_cm_event(listener->channel, &event) != 0)
        return -1;
    if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST) { /* so the daemon has gone */
        rdma_ack_cm_event(event);
        return minus_one_if(ENODEV);
    }
    struct rdma_cm_id *rdma = event->id;
    int failed = rdma_migrate_id(rdma, NULL);
    hand_over(event);
    const struct ibv_qp_init_attr *wanted = ID(listener)->child_qp_attr;
    if (!failed && wanted) {
        struct ibv_qp_init_attr attr = *wanted;
        failed = rdma_create_qp(rdma, listener->pd, &attr);
    }
    if (failed)
        return abandon(rdma);
    *result = rdma;
    return 0;
}
