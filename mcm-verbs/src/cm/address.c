/* An id's addresses and its port. The daemon finds the way, so resolving sends nothing. */
#include <unistd.h>

#include "cm/cm.h"

/* An IPv4 address is mapped into IPv6, as MIX has it. */
static struct in6_addr mapped(in_addr_t v4)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htobe32(0xffff), v4}};
}

struct in6_addr ip_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET6
        ? ((const struct sockaddr_in6 *)address)->sin6_addr
        : mapped(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

/* The port is at the same place in both families. */
static __be16 port_of(const struct sockaddr *address)
{
    return ((const struct sockaddr_in *)address)->sin_port;
}

void set_address(struct sockaddr_storage *address, struct in6_addr ip, __be16 port)
{
    struct sockaddr_in v4 = {AF_INET, port, .sin_addr = {ip.s6_addr32[3]}};
    struct sockaddr_in6 v6 = {AF_INET6, port, .sin6_addr = ip};
    memset(address, 0, sizeof *address);
    if (IN6_IS_ADDR_V4MAPPED(&ip))
        memcpy(address, &v4, sizeof v4);
    else
        memcpy(address, &v6, sizeof v6);
}

bool is_wildcard(struct in6_addr ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip) ? ip.s6_addr32[3] == INADDR_ANY : IN6_IS_ADDR_UNSPECIFIED(&ip);
}

bool is_loopback(struct in6_addr ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip) ? ip.s6_addr[12] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&ip);
}

/* Binds or connects a UDP socket, which sends nothing, and gives the address that it then has. */
static bool ask_kernel(struct in6_addr *ip, bool connecting)
{
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = sizeof storage;
    set_address(&storage, *ip, connecting ? htobe16(1) : 0);
    int fd = socket(storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool done = (connecting ? connect(fd, address, size) : bind(fd, address, size)) == 0
        && getsockname(fd, address, &size) == 0;
    close(fd);
    if (done)
        *ip = ip_of(address);
    return done;
}

bool is_local(struct in6_addr ip)
{
    return is_wildcard(ip) || is_loopback(ip) || ask_kernel(&ip, false);
}

static int check_family(const struct sockaddr *address)
{
    if (!address)
        return EINVAL;
    return address->sa_family == AF_INET || address->sa_family == AF_INET6 ? 0 : EAFNOSUPPORT;
}

static struct in6_addr wildcard_like(struct in6_addr ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip) ? mapped(INADDR_ANY) : in6addr_any;
}

struct in6_addr loopback_like(struct in6_addr ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip) ? mapped(htobe32(INADDR_LOOPBACK)) : in6addr_loopback;
}

/* The GID holds the daemon's address, if it has one (MIX-101). */
static bool serves_other_hosts(const struct context *context)
{
    static const uint8_t ours[] = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0x02};
    const uint8_t *gid = context->gid.raw;
    if (memcmp(gid, ours, sizeof ours) == 0)
        return gid[sizeof ours] == 0x6d && gid[12] != IN_LOOPBACKNET;
    return memcmp(gid, &in6addr_loopback, sizeof in6addr_loopback) != 0;
}

static int bind_port(struct id *id, struct in6_addr ip, __be16 port)
{
    if (!is_local(ip))
        return EADDRNOTAVAIL;
    int error = advance(id, ID_IDLE, ID_BOUND);
    if (error)
        return error;
    struct mix_listen binding = {in_space_of(id), .port = port};
    error = session_call(session_of(id), REQUEST(MIX_PORT_BIND, &binding));
    if (error) {
        advance(id, ID_BOUND, ID_IDLE);
        return error;
    }
    id->holds_port = true;
    set_address(&id->rdma.route.addr.src_storage, ip, binding.port);
    /* libfabric probes so, and would tell other hosts to dial loopback if that had a device. */
    bool is_probe = is_loopback(ip) && !port && serves_other_hosts(id->device->context);
    if (!is_wildcard(ip) && !is_probe)
        attach_to_device(id);
    return 0;
}

int rdma_bind_addr(struct rdma_cm_id *rdma, struct sockaddr *address)
{
    int error = check_family(address);
    return minus_one_if(error ? error : bind_port(ID(rdma), ip_of(address), port_of(address)));
}

int rdma_listen(struct rdma_cm_id *rdma, int backlog)
{
    enum { DEFAULT_BACKLOG = 1024 };
    struct id *id = ID(rdma);
    int error = id->holds_port ? 0 : bind_port(id, mapped(INADDR_ANY), 0);
    if (!error)
        error = advance(id, ID_BOUND, ID_LISTENING);
    if (error)
        return minus_one_if(error);
    /* On InfiniBand a requester that finds the backlog full tries again, so programs ask for few.
     */
    uint16_t most = backlog < DEFAULT_BACKLOG ? DEFAULT_BACKLOG
        : backlog < UINT16_MAX                ? (uint16_t)backlog
                                              : UINT16_MAX;
    struct mix_listen listen = {in_space_of(id), .sp_ctx = (uintptr_t)id,
                                .port = rdma_get_src_port(rdma), .backlog = htobe16(most)};
    error = session_call(session_of(id), REQUEST(MIX_LISTEN, &listen));
    if (error)
        advance(id, ID_LISTENING, ID_BOUND);
    return minus_one_if(error);
}

static int resolved(struct id *id, enum rdma_cm_event_type event)
{
    pthread_mutex_lock(&cm_lock);
    announce_locked(id, event, 0);
    pthread_mutex_unlock(&cm_lock);
    return finish_call(id, 0);
}

int rdma_resolve_addr(struct rdma_cm_id *rdma, struct sockaddr *source,
                      struct sockaddr *destination, int timeout_ms)
{
    (void)timeout_ms;
    struct id *id = ID(rdma);
    struct rdma_addr *addresses = &rdma->route.addr;
    int error = check_family(destination);
    if (error)
        return minus_one_if(error);
    struct in6_addr peer = ip_of(destination), own = peer;
    if (!id->holds_port && source && source->sa_family != AF_UNSPEC)
        error = rdma_bind_addr(rdma, source) ? errno : 0;
    else if (!id->holds_port)
        error = bind_port(id, wildcard_like(peer), 0);
    if (!error)
        error = advance(id, ID_BOUND, ID_ADDRESS_RESOLVED);
    if (error)
        return minus_one_if(error);
    if (is_wildcard(peer)) /* which means this host */
        own = peer = loopback_like(peer);
    /* With no route, as in a container with no network, the daemon may still have one. */
    if (is_wildcard(ip_of(&addresses->src_addr)) && ask_kernel(&own, true))
        set_address(&addresses->src_storage, own, rdma_get_src_port(rdma));
    set_address(&addresses->dst_storage, peer, port_of(destination));
    attach_to_device(id);
    return resolved(id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

void set_route(struct id *id)
{
    const struct context *context = id->device->context;
    id->path = (struct ibv_sa_path_rec){.sgid = context->gid,
                                        .slid = htobe16(context->lid),
                                        .reversible = 1,
                                        .numb_path = 1,
                                        .pkey = 0xffff,
                                        .mtu = IBV_MTU_4096};
    id->rdma.route.path_rec = &id->path;
    id->rdma.route.num_paths = 1;
}

int rdma_resolve_route(struct rdma_cm_id *rdma, int timeout_ms)
{
    (void)timeout_ms;
    int error = advance(ID(rdma), ID_ADDRESS_RESOLVED, ID_ROUTE_RESOLVED);
    if (error)
        return minus_one_if(error);
    set_route(ID(rdma));
    return resolved(ID(rdma), RDMA_CM_EVENT_ROUTE_RESOLVED);
}

__be16 rdma_get_src_port(struct rdma_cm_id *rdma)
{
    return port_of(&rdma->route.addr.src_addr);
}

__be16 rdma_get_dst_port(struct rdma_cm_id *rdma)
{
    return port_of(&rdma->route.addr.dst_addr);
}
