#include "mix/share.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef F_ADD_SEALS /* before glibc 2.27 */
enum { F_ADD_SEALS = 1033, F_SEAL_SHRINK = 2, F_SEAL_GROW = 4 };
#endif

/* The daemon takes only a sealed memfd with every page written (CH-8). */
static int share(struct session *session, int memfd, size_t size, void **base, uint32_t *id)
{
    if (ftruncate(memfd, (off_t)size) != 0
        || fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return errno;
    *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, memfd, 0);
    if (*base == MAP_FAILED)
        return errno;
    memset(*base, 0, size);
    struct mix_region message = {.size = htobe64(size)};
    struct request *request = REQUEST(MIX_REGION_MAP, &message);
    request->fd = memfd;
    int error = session_call(session, request);
    *id = be32toh(message.region_id);
    if (error)
        munmap(*base, size);
    return error;
}

int share_memory(struct session *session, size_t size, void **base, uint32_t *id)
{
    int memfd = (int)syscall(SYS_memfd_create, "mpxy", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memfd < 0)
        return errno;
    int error = share(session, memfd, size, base, id);
    close(memfd);
    return error;
}
