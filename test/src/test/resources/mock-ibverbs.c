/*
 * A libibverbs whose devices are lines of a file, for what Soft-RoCE cannot show. It refuses what
 * the kernel refuses, prints what it is asked, and carries datagrams, but no reliable traffic.
 *
 * MOCK_PORTS names that file. Each line is "NAME up|down roce|ib|ib-grh N": a device with one port,
 * whose LID is N and whose GID is ::ffff:127.0.0.N or fe80::N. Files in MOCK_NETWORK set the scene:
 *
 *   hold-CALL   that call does not return while the file is there
 *   absent      no neighbour answers
 *   small-mtu   the switch drops packets of over 1024 bytes
 */
#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr_iova

enum { MOST_DEVICES = 8, QUEUE = 4096, MTU = 4096, SMALL_MTU = 1024, HEADER = 40 };
static const uint16_t partitions[] = {0xffff, 0x0042, 0x8042};

struct port { bool up, roce, requires_grh; int number; };
struct device { struct ibv_device base; int line; };
struct queue { struct ibv_cq base; struct ibv_wc entries[QUEUE]; unsigned head, tail; };
struct handle { struct ibv_ah base; struct ibv_ah_attr path; };
struct region { struct ibv_mr base; uint64_t iova; };
struct receive { uint64_t id; char *memory; };
struct packet { uint32_t pair, sender, length; struct port from; bool global; char bytes[MTU]; };

static struct device devices[MOST_DEVICES];
static struct region *regions[QUEUE];
static unsigned last_key, last_pair = 100;
static struct ibv_qp *datagram_pair;
static struct receive receives[QUEUE];
static unsigned receives_posted, receives_taken;

static void *fail(int error) { errno = error; return NULL; }

static bool read_line(int line, char *name, struct port *port) {
  char state[8], kind[8];
  FILE *file = fopen(getenv("MOCK_PORTS"), "r");
  bool found = true;
  for (int i = 0; found && i <= line; i++) {
    found = fscanf(file, "%63s %7s %7s %d", name, state, kind, &port->number) == 4;
  }
  fclose(file);
  port->up = found && !strcmp(state, "up");
  port->roce = found && !strcmp(kind, "roce");
  port->requires_grh = found && !strcmp(kind, "ib-grh");
  return found;
}

static struct port port_of(struct ibv_context *context) {
  char name[64];
  struct port port;
  read_line(((struct device *)context->device)->line, name, &port);
  return port;
}

static union ibv_gid gid_of(struct port port) {
  return port.roce ? (union ibv_gid){{[10] = 0xff, 0xff, 127, 0, 0, port.number}}
                   : (union ibv_gid){{0xfe, 0x80, [15] = port.number}};
}

static bool is_set(const char *prefix, const char *name) {
  char path[512];
  snprintf(path, sizeof path, "%s/%s%s", getenv("MOCK_NETWORK"), prefix, name);
  return access(path, F_OK) == 0;
}

static struct sockaddr_un socket_of(int number) {
  struct sockaddr_un name = {AF_UNIX};
  snprintf(name.sun_path, sizeof name.sun_path, "%s/port-%d", getenv("MOCK_NETWORK"), number);
  return name;
}

/* Returns an errno. */
static int resolve(const char *call, struct ibv_context *context, struct ibv_ah_attr *path) {
  struct port port = port_of(context);
  fprintf(stderr, "%s global=%d sl=%d class=%d\n", call, path->is_global, path->sl,
          path->grh.traffic_class);
  if ((port.roce || port.requires_grh) && !path->is_global) return EINVAL;
  while (is_set("hold-", call)) usleep(10000);
  return port.roce && is_set("", "absent") ? ETIMEDOUT : 0;
}

static char *memory_of(struct ibv_sge *segment) {
  struct region *region = regions[segment->lkey];
  return (char *)region->base.addr + (segment->addr - region->iova);
}

static void complete(struct ibv_cq *cq, struct ibv_wc completion) {
  struct queue *queue = (struct queue *)cq;
  queue->entries[queue->head++ % QUEUE] = completion;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *out) {
  struct queue *queue = (struct queue *)cq;
  int count = 0;
  while (count < most && queue->tail != queue->head) out[count++] = queue->entries[queue->tail++ % QUEUE];
  return count;
}

static int notify_cq(struct ibv_cq *cq, int solicited) { return 0; }

static int post_recv(struct ibv_qp *pair, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) {
  if (pair->qp_type == IBV_QPT_UD) {
    receives[receives_posted++ % QUEUE] = (struct receive){request->wr_id, memory_of(request->sg_list)};
  }
  return 0;
}

static int post_send(struct ibv_qp *pair, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
  if (pair->qp_type != IBV_QPT_UD) return 0;
  struct ibv_ah_attr *path = &((struct handle *)request->wr.ud.ah)->path;
  struct packet packet = {request->wr.ud.remote_qpn, pair->qp_num, 0, port_of(pair->context), path->is_global};
  for (struct ibv_sge *segment = request->sg_list; segment < request->sg_list + request->num_sge; segment++) {
    memcpy(packet.bytes + packet.length, memory_of(segment), segment->length);
    packet.length += segment->length;
  }
  struct sockaddr_un to = socket_of(path->is_global ? path->grh.dgid.raw[15] : path->dlid);
  if (packet.length <= SMALL_MTU || !is_set("", "small-mtu")) {
    sendto(pair->send_cq->channel->fd, &packet, sizeof packet, 0, (struct sockaddr *)&to, sizeof to);
  }
  complete(pair->send_cq, (struct ibv_wc){.wr_id = request->wr_id, .qp_num = pair->qp_num});
  return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **token) {
  struct packet packet;
  if (recv(channel->fd, &packet, sizeof packet, 0) < 0) return -1;
  *cq = datagram_pair->recv_cq;
  if (packet.pair != datagram_pair->qp_num) return 0;
  if (port_of(channel->context).requires_grh && !packet.global) return 0;
  struct receive receive = receives[receives_taken++ % QUEUE];
  union ibv_gid sender = gid_of(packet.from);
  if (packet.from.roce) memcpy(receive.memory + 32, sender.raw + 12, 4);
  else ((struct ibv_grh *)receive.memory)->sgid = sender;
  memcpy(receive.memory + HEADER, packet.bytes, packet.length);
  complete(*cq, (struct ibv_wc){.wr_id = receive.id, .opcode = IBV_WC_RECV, .qp_num = packet.pair,
                                .byte_len = HEADER + packet.length, .src_qp = packet.sender,
                                .wc_flags = packet.global ? IBV_WC_GRH : 0,
                                .slid = packet.from.roce ? 0 : packet.from.number});
  return 0;
}

struct ibv_device **ibv_get_device_list(int *count) {
  struct ibv_device **list = calloc(MOST_DEVICES + 1, sizeof *list);
  struct port port;
  for (*count = 0; read_line(*count, devices[*count].base.name, &port); ++*count) {
    devices[*count].line = *count;
    list[*count] = &devices[*count].base;
  }
  return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
  struct ibv_context *context = calloc(1, sizeof *context);
  context->device = device;
  context->async_fd = eventfd(0, 0);
  context->ops = (struct ibv_context_ops){
      .poll_cq = poll_cq, .req_notify_cq = notify_cq, .post_send = post_send, .post_recv = post_recv};
  return context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *out) {
  *out = (struct ibv_device_attr){.max_mr_size = 1UL << 40, .max_qp = 1000, .max_qp_wr = QUEUE, .max_sge = 8,
                                  .max_cqe = QUEUE, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16,
                                  .phys_port_cnt = 1};
  return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t number, struct _compat_ibv_port_attr *out) {
  struct port port = port_of(context);
  struct ibv_port_attr attributes = {
      .state = port.up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN, .active_mtu = IBV_MTU_4096, .gid_tbl_len = 1,
      .max_msg_sz = 1 << 30, .pkey_tbl_len = port.roce ? 1 : 3, .lid = port.roce || !port.up ? 0 : port.number,
      .link_layer = port.roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
      .flags = port.requires_grh ? IBV_QPF_GRH_REQUIRED : 0};
  memcpy(out, &attributes, offsetof(struct ibv_port_attr, port_cap_flags2));
  return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t number, int index, union ibv_gid *out) {
  *out = gid_of(port_of(context));
  return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t number, uint32_t index,
                      struct ibv_gid_entry *out, uint32_t flags, size_t size) {
  out->gid_type = port_of(context).roce ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_IB;
  return ibv_query_gid(context, number, index, &out->gid);
}

int ibv_query_pkey(struct ibv_context *context, uint8_t number, int index, __be16 *out) {
  *out = htons(partitions[index]);
  return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  struct ibv_comp_channel *channel = calloc(1, sizeof *channel);
  struct sockaddr_un name = socket_of(port_of(context).number);
  *channel = (struct ibv_comp_channel){context, socket(AF_UNIX, SOCK_DGRAM, 0)};
  return bind(channel->fd, (struct sockaddr *)&name, sizeof name) == 0 ? channel : NULL;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *token,
                             struct ibv_comp_channel *channel, int vector) {
  struct queue *queue = calloc(1, sizeof *queue);
  queue->base.channel = channel;
  return &queue->base;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  struct ibv_pd *domain = calloc(1, sizeof *domain);
  domain->context = context;
  return domain;
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *domain, void *memory, size_t size, uint64_t iova, int access) {
  struct region *region = calloc(1, sizeof *region);
  unsigned key = __atomic_add_fetch(&last_key, 1, __ATOMIC_RELAXED) % QUEUE;
  *region = (struct region){{.addr = memory, .lkey = key, .rkey = key}, iova};
  regions[key] = region;
  return &region->base;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted) {
  struct ibv_qp *pair = calloc(1, sizeof *pair);
  *pair = (struct ibv_qp){.context = domain->context, .send_cq = wanted->send_cq, .recv_cq = wanted->recv_cq,
                          .qp_num = ++last_pair, .qp_type = wanted->qp_type};
  if (pair->qp_type == IBV_QPT_UD) datagram_pair = pair;
  return pair;
}

int ibv_modify_qp(struct ibv_qp *pair, struct ibv_qp_attr *wanted, int mask) {
  if (mask & IBV_QP_PKEY_INDEX) fprintf(stderr, "pkey=%04x\n", partitions[wanted->pkey_index]);
  if (!(mask & IBV_QP_AV)) return 0;
  fprintf(stderr, "path_mtu=%d\n", 128 << wanted->path_mtu);
  pair->qp_context = pair; /* It is in use. */
  int error = resolve("ibv_modify_qp", pair->context, &wanted->ah_attr);
  pair->qp_context = NULL;
  return error;
}

int ibv_destroy_qp(struct ibv_qp *pair) {
  if (pair->qp_context != NULL) abort();
  fprintf(stderr, "ibv_destroy_qp %u\n", pair->qp_num);
  return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *domain, struct ibv_ah_attr *path) {
  int error = resolve("ibv_create_ah", domain->context, path);
  if (error) return fail(error);
  struct handle *handle = calloc(1, sizeof *handle);
  handle->path = *path;
  return &handle->base;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
  errno = EAGAIN;
  return -1;
}

const char *ibv_get_device_name(struct ibv_device *device) { return device->name; }
const char *ibv_event_type_str(enum ibv_event_type type) { return "an event"; }
void ibv_free_device_list(struct ibv_device **list) { free(list); }
int ibv_close_device(struct ibv_context *context) { return close(context->async_fd); }
int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { return close(channel->fd); }

/* The process is short-lived, so these free nothing. */
void ibv_ack_async_event(struct ibv_async_event *event) {}
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
int ibv_destroy_cq(struct ibv_cq *cq) { return 0; }
int ibv_dealloc_pd(struct ibv_pd *domain) { return 0; }
int ibv_dereg_mr(struct ibv_mr *region) { return 0; }
int ibv_destroy_ah(struct ibv_ah *handle) { return 0; }
