/*
 * A queue of events with a descriptor that is readable while it has any. A program may poll the
 * descriptor, and set O_NONBLOCK on it. The owner's lock guards all but mailbox_wait.
 */
#ifndef MPXY_MAILBOX_H
#define MPXY_MAILBOX_H

#include <stdbool.h>

/* The start of an event, which comes from malloc. */
struct letter {
    struct letter *next;
    void *subject; /* what it is about */
};

struct mailbox {
    int readable, writable; /* a pair of sockets, with one byte in it while there are letters */
    struct letter *first, **end;
};

int mailbox_open(struct mailbox *mailbox);
void mailbox_close(struct mailbox *mailbox);
void mailbox_put(struct mailbox *mailbox, struct letter *letter);

/* Takes out the oldest letter about that subject, or about any if that is NULL. NULL if none. */
struct letter *mailbox_take(struct mailbox *mailbox, const void *subject);

/* Waits on `readable` as a read would. Returns false, with errno, where a read would fail. */
bool mailbox_wait(int readable);

#endif
