/*
 * Upstream DAPL goes by LIDs, which RoCE lacks. Preloaded into its processes, this gives the
 * guest's rxeN the LID N + 1, and sends what is meant for the LID L to the GID fe80::ff:fe00:L.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>

#define LIBRARYS(function) ((__typeof__(function) *)dlvsym(RTLD_NEXT, #function, "IBVERBS_1.1"))

static __typeof__(((struct verbs_context *)0)->query_port) drivers_query;

static int query_with_lid(struct ibv_context *context, uint8_t number, struct ibv_port_attr *port,
                          size_t size) {
  int result = drivers_query(context, number, port, size);
  int device;
  if (result == 0 && sscanf(context->device->name, "rxe%d", &device) == 1) port->lid = device + 1;
  return result;
}

/* The header queries a port through a pointer in the context, not through a symbol. */
struct ibv_context *ibv_open_device(struct ibv_device *device) {
  struct ibv_context *context = LIBRARYS(ibv_open_device)(device);
  if (context != NULL) {
    struct verbs_context *extended = verbs_get_ctx(context);
    drivers_query = extended->query_port;
    extended->query_port = query_with_lid;
  }
  return context;
}

static struct ibv_ah_attr by_gid(struct ibv_ah_attr path) {
  char text[INET6_ADDRSTRLEN];
  sprintf(text, "fe80::ff:fe00:%x", path.dlid);
  path.is_global = 1;
  path.grh = (struct ibv_global_route){.hop_limit = 1};
  inet_pton(AF_INET6, text, path.grh.dgid.raw);
  return path;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *domain, struct ibv_ah_attr *path) {
  struct ibv_ah_attr global = by_gid(*path);
  return LIBRARYS(ibv_create_ah)(domain, &global);
}

int ibv_modify_qp(struct ibv_qp *pair, struct ibv_qp_attr *wanted, int mask) {
  struct ibv_qp_attr global = *wanted;
  if (mask & IBV_QP_AV) global.ah_attr = by_gid(wanted->ah_attr);
  return LIBRARYS(ibv_modify_qp)(pair, &global, mask);
}
