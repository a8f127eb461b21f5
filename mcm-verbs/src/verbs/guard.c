#include "verbs/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

/* Where this thread goes at a fault. Other models of TLS may allocate, which a handler must not. */
static _Thread_local sigjmp_buf *volatile escape __attribute__((tls_model("initial-exec")));
static struct sigaction before_segv, before_bus;

/* Asking costs a system call, so a thread that lets faults through is not asked at each copy. */
static _Thread_local bool takes_faults __attribute__((tls_model("initial-exec")));

/* The kernel kills a process at a fault that is blocked. Returns whether to restore the mask. */
static bool unblock_faults(sigset_t *mask)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, mask);
    takes_faults = !sigismember(mask, SIGSEGV) && !sigismember(mask, SIGBUS);
    return !takes_faults;
}

static bool leave(const sigset_t *mask, bool result)
{
    escape = NULL;
    if (mask)
        pthread_sigmask(SIG_SETMASK, mask, NULL);
    return result;
}

/* Runs the statement, and returns from the function whether that ended without a fault. */
#define RETURN_GUARDED(statement)                                                                  \
    do {                                                                                           \
        sigset_t mask;                                                                             \
        const sigset_t *volatile restored = !takes_faults && unblock_faults(&mask) ? &mask : NULL; \
        sigjmp_buf here;                                                                           \
        if (sigsetjmp(here, 0))                                                                    \
            return leave(restored, false);                                                         \
        escape = &here;                                                                            \
        atomic_signal_fence(memory_order_seq_cst);                                                 \
        statement;                                                                                 \
        atomic_signal_fence(memory_order_seq_cst);                                                 \
        return leave(restored, true);                                                              \
    } while (0)

static void on_fault(int signal, siginfo_t *info, void *machine)
{
    bool was_sent = info->si_code <= 0;
    sigjmp_buf *ours = escape;
    if (ours && !was_sent) {
        escape = NULL;
        siglongjmp(*ours, 1);
    }
    const struct sigaction *before = signal == SIGSEGV ? &before_segv : &before_bus;
    if (before->sa_handler == SIG_IGN && was_sent)
        return;
    if (before->sa_handler == SIG_DFL || before->sa_handler == SIG_IGN
        || (before->sa_flags & SA_RESETHAND)) {
        sigaction(signal, before, NULL); /* a true fault comes again when we return */
        if (was_sent)
            (void)raise(signal);
        return;
    }
    sigset_t mask = before->sa_mask; /* as the kernel would; our return undoes it */
    if (!(before->sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    takes_faults = false; /* the handler may leave by longjmp, with that mask */
    if (before->sa_flags & SA_SIGINFO)
        before->sa_sigaction(signal, info, machine);
    else
        before->sa_handler(signal);
}

static void install_handler(void)
{
    /* With SA_NODEFER there is no mask to restore, so that sigsetjmp makes no system call. */
    struct sigaction ours = {.sa_sigaction = on_fault,
                             .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART};
    sigaction(SIGSEGV, &ours, &before_segv);
    sigaction(SIGBUS, &ours, &before_bus);
}

/* This is no access of the program's: it changes no byte, whatever other threads store. */
__attribute__((no_sanitize("address", "thread", "undefined"), noinline)) static void
touch_pages(char *start, size_t length, bool writable)
{
    for (size_t at = 0; at < length;) {
        volatile _Atomic char *byte = (volatile _Atomic char *)(start + at);
        char seen = atomic_load_explicit(byte, memory_order_relaxed);
        while (writable && !atomic_compare_exchange_weak(byte, &seen, seen))
            continue;
        at += SMALLEST_PAGE_BYTES - (uintptr_t)byte % SMALLEST_PAGE_BYTES;
    }
}

bool guarded_probe(void *start, size_t length, bool writable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    takes_faults = false; /* a registration can afford to ask again */
    RETURN_GUARDED(touch_pages(start, length, writable));
}

bool guarded_copy(void *to, const void *from, size_t length)
{
    RETURN_GUARDED(memcpy(to, from, length));
}

static void store_last_byte_last(char *to, const char *from, size_t length)
{
    if (length == 0)
        return;
    memcpy(to, from, length - 1);
    atomic_store_explicit((_Atomic char *)&to[length - 1], from[length - 1], memory_order_release);
}

bool guarded_store(void *to, const void *from, size_t length)
{
    RETURN_GUARDED(store_last_byte_last(to, from, length));
}

bool guarded_fetch_and_add(void *word, uint64_t *operand)
{
    RETURN_GUARDED(*operand = atomic_fetch_add((_Atomic uint64_t *)word, *operand));
}

bool guarded_compare_and_swap(void *word, uint64_t *operand, uint64_t swap)
{
    RETURN_GUARDED(atomic_compare_exchange_strong((_Atomic uint64_t *)word, operand, swap));
}
