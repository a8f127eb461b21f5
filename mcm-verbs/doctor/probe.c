/* The verbs program that 'mpxy doctor' runs. Its status is never 1, which is that of 'mpxy run'. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <string.h>

static int fail(const char *what)
{
    printf("cannot %s: %s\n", what, strerror(errno));
    return 3;
}

int main(void)
{
    static char buffer[64];
    struct ibv_context **devices = rdma_get_devices(NULL);
    struct ibv_port_attr port;
    if (!devices || !devices[0] || ibv_query_port(devices[0], 1, &port) != 0) {
        return fail("open mpxy0 (a daemon that is older than the libraries must be restarted)");
    }
    struct ibv_pd *pd = ibv_alloc_pd(devices[0]);
    if (!pd || !ibv_reg_mr(pd, buffer, sizeof buffer, IBV_ACCESS_LOCAL_WRITE)) {
        return fail("register memory");
    }
    printf("verbs programs find %s, with LID %d, and can register memory\n",
           ibv_get_device_name(devices[0]->device), port.lid);
    return 0;
}
