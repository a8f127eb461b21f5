#include "mix/mailbox.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int mailbox_open(struct mailbox *mailbox)
{
    /* Datagrams have no end of file: programs expect a thread that waits to sleep through a close.
     */
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair) != 0)
        return errno;
    *mailbox = (struct mailbox){.readable = pair[0], .writable = pair[1], .end = &mailbox->first};
    return 0;
}

void mailbox_close(struct mailbox *mailbox)
{
    for (struct letter *letter = mailbox->first, *next; letter; letter = next) {
        next = letter->next;
        free(letter);
    }
    close(mailbox->readable);
    close(mailbox->writable);
}

/* Not through libc's send and recv, at which a thread can be cancelled with the owner's lock. */
static void move_byte(long call, int socket)
{
    char byte = 0;
    syscall(call, socket, &byte, sizeof byte, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, NULL);
}

void mailbox_put(struct mailbox *mailbox, struct letter *letter)
{
    if (!mailbox->first)
        move_byte(SYS_sendto, mailbox->writable);
    letter->next = NULL;
    *mailbox->end = letter;
    mailbox->end = &letter->next;
}

struct letter *mailbox_take(struct mailbox *mailbox, const void *subject)
{
    struct letter **link = &mailbox->first;
    while (*link && subject && (*link)->subject != subject)
        link = &(*link)->next;
    struct letter *letter = *link;
    if (!letter)
        return NULL;
    *link = letter->next;
    if (!*link)
        mailbox->end = link;
    if (!mailbox->first)
        move_byte(SYS_recvfrom, mailbox->readable);
    return letter;
}

bool mailbox_wait(int readable)
{
    char byte;
    return recv(readable, &byte, sizeof byte, MSG_PEEK) > 0;
}
