/* Address handles. The daemon's id for the other daemon lasts as long as the session (MIX-132). */
#include <stdlib.h>

#include "mix/log.h"
#include "verbs/internal.h"

enum { LAST_UNICAST_LID = 0xbfff, MULTICAST_GID = 0xff };

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
    struct context *context = CONTEXT(pd->context);
    if (context->session.inherited)
        return null_with(EPERM);
    if (attr->port_num != DEVICE_PORT || (attr->is_global && attr->grh.sgid_index != 0))
        return null_with(EINVAL);
    if (attr->is_global ? attr->grh.dgid.raw[0] == MULTICAST_GID : attr->dlid > LAST_UNICAST_LID)
        return null_with(unsupported("a multicast address"));
    struct mix_address address = {.lid = htobe16(attr->dlid)};
    if (attr->is_global)
        memcpy(address.gid, attr->grh.dgid.raw, sizeof address.gid);
    int error = session_call(&context->session, REQUEST(MIX_ADDRESS_FIND, &address));
    if (error)
        return null_with(error);
    struct ah *ah = malloc(sizeof *ah);
    if (!ah)
        return NULL;
    *ah = (struct ah){{pd->context, pd, be32toh(address.hdr.req_id)}, attr->is_global};
    PD(pd)->users++;
    return &ah->ibv;
}

int ibv_destroy_ah(struct ibv_ah *ibv)
{
    PD(ibv->pd)->users--;
    free(AH(ibv));
    return 0;
}

int ibv_init_ah_from_wc(struct ibv_context *verbs, uint8_t port, struct ibv_wc *wc,
                        struct ibv_grh *grh, struct ibv_ah_attr *attr)
{
    (void)verbs;
    if (port != DEVICE_PORT)
        return minus_one_if(EINVAL);
    *attr = (struct ibv_ah_attr){.dlid = wc->slid, .port_num = port};
    if (wc->wc_flags & IBV_WC_GRH) {
        attr->is_global = true;
        attr->grh = (struct ibv_global_route){.dgid = grh->sgid, .hop_limit = UINT8_MAX};
    }
    return 0;
}

struct ibv_ah *ibv_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc, struct ibv_grh *grh,
                                     uint8_t port)
{
    struct ibv_ah_attr attr;
    return ibv_init_ah_from_wc(pd->context, port, wc, grh, &attr) ? NULL : ibv_create_ah(pd, &attr);
}
