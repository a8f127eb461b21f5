#include "mix/dial.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mix/log.h"

union descriptor_space {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(int))];
};

int dial_address(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    while (fd != NO_FD && connect(fd, (const struct sockaddr *)address, sizeof *address) != 0) {
        int error = errno;
        if (error != EINTR) {
            close(fd);
            errno = error;
            return NO_FD;
        }
    }
    return fd;
}

static int dial_path(struct sockaddr_un *address, const char *path)
{
    if (strlen(path) >= sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return NO_FD;
    }
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, strlen(path));
    return dial_address(address);
}

static const char *variable(const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : fallback;
}

/* Anyone can be first to make a folder in /tmp. */
static bool is_own_folder(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid();
}

static int dial_usual_folders(struct sockaddr_un *address)
{
    char folders[3][128] = {"/run/mpxyd"};
    const char *runtime = variable("XDG_RUNTIME_DIR", NULL);
    if (runtime)
        (void)snprintf(folders[1], sizeof folders[1], "%s/mpxyd", runtime);
    (void)snprintf(folders[2], sizeof folders[2], "/tmp/mpxyd-%u", geteuid());
    int fd = NO_FD;
    for (int i = 0; i < 3 && fd == NO_FD; i++) {
        char path[512];
        (void)snprintf(path, sizeof path, "%s/mpxyd-%s.sock", folders[i],
                       variable("DAPL_MCM_PORT_ID", "68"));
        if (i == 0 || is_own_folder(folders[i]))
            fd = dial_path(address, path);
    }
    return fd;
}

int dial_daemon(struct sockaddr_un *address)
{
    const char *named = variable("MPXYD_SOCKET", NULL);
    int fd = named ? dial_path(address, named) : dial_usual_folders(address);
    if (fd == NO_FD)
        log_error("no daemon answers at %s (%m): start mpxyd, name its socket in MPXYD_SOCKET, "
                  "or use mpxy run --private",
                  named ? named : "any of the usual sockets");
    return fd;
}

bool send_request(int socket, const struct request *request)
{
    size_t size = request->size;
    int fd = request->fd;
    struct mix_hdr *header = request->message;
    *header = (struct mix_hdr){MIX_VERSION, (uint8_t)request->op, MIX_REQUEST, 0, header->req_id};
    __be32 length = htobe32((uint32_t)size);
    uint8_t frame[sizeof length + sizeof(union mix_message)];
    memcpy(frame, &length, sizeof length);
    memcpy(frame + sizeof length, header, size);
    for (size_t done = 0; done < sizeof length + size;) {
        union descriptor_space control = {.bytes = {0}};
        struct iovec rest = {frame + done, sizeof length + size - done};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (fd != NO_FD && done == 0) {
            message.msg_control = &control;
            message.msg_controllen = sizeof control;
            struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
            rights->cmsg_len = CMSG_LEN(sizeof fd);
            rights->cmsg_level = SOL_SOCKET;
            rights->cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(rights), &fd, sizeof fd);
        }
        ssize_t count = sendmsg(socket, &message, MSG_NOSIGNAL);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool receive_exactly(int socket, void *bytes, size_t size, int *fd)
{
    for (size_t done = 0; done < size;) {
        union descriptor_space control;
        struct iovec rest = {(char *)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (fd && *fd == NO_FD) {
            message.msg_control = &control;
            message.msg_controllen = sizeof control;
        }
        ssize_t count = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return false;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        if (fd && rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
            memcpy(fd, CMSG_DATA(rights), sizeof *fd);
        done += (size_t)count;
    }
    return true;
}

bool receive_message(int socket, union mix_message *message, int *fd)
{
    __be32 length;
    if (!receive_exactly(socket, &length, sizeof length, fd))
        return false;
    size_t size = be32toh(length);
    memset(message, 0, sizeof *message);
    return size >= sizeof message->hdr && size <= sizeof *message
        && receive_exactly(socket, message, size, fd);
}
