/* What the library must bear from a program's threads, children and signal handlers. */
#include "contract.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 6, MESSAGES = 64, SHARE_BYTES = MEMORY_BYTES / THREADS };

/* A connection of its own, with its own queues and region, in the contexts that all share. */
static void open_beside(struct end *end, const struct end *shared, size_t offset)
{
    *end = *shared;
    end->memory += offset;
    REQUIRE(end->sends = end->receives = ibv_create_cq(end->context, DEPTH, NULL, NULL, 0));
    REQUIRE(end->mr = ibv_reg_mr(end->pd, end->memory, SHARE_BYTES, ALL_RIGHTS));
    end->shape.send_cq = end->shape.recv_cq = end->sends;
}

static void close_beside(struct end *end)
{
    REQUIRE(ibv_destroy_qp(end->qp) == 0 && ibv_destroy_cq(end->sends) == 0);
    REQUIRE(ibv_dereg_mr(end->mr) == 0);
}

static void *connect_send_and_close(void *offset)
{
    static const uint32_t lengths[] = {1, 255, 256, 257, 4095, 4097, 70001, 600000};
    for (int round = 0; round < ROUNDS; round++) {
        struct end from, to;
        open_beside(&from, &near, *(size_t *)offset);
        open_beside(&to, &far, *(size_t *)offset);
        connect_to(&from, &to);
        connect_to(&to, &from);
        for (int id = 0; id < MESSAGES; id++) {
            uint32_t length = lengths[id % (sizeof lengths / sizeof *lengths)];
            fill(from.memory, length);
            memset(to.memory, 0, length + 1);
            REQUIRE(post_receive(&to, id, span(&to, 0, SHARE_BYTES)) == 0);
            REQUIRE(post_send(&from, id, length) == 0);
            struct ibv_wc wc = next_completion(to.receives);
            REQUIRE(wc.status == IBV_WC_SUCCESS && wc.byte_len == length);
            REQUIRE(is_filled(to.memory, length) && to.memory[length] == 0);
            REQUIRE(next_completion(from.sends).status == IBV_WC_SUCCESS);
        }
        close_beside(&from);
        close_beside(&to);
    }
    return NULL;
}

CASE(threads_make_use_and_free_objects_in_one_context)
{
    pthread_t threads[THREADS];
    size_t offsets[THREADS];
    for (int i = 0; i < THREADS; i++) {
        offsets[i] = (size_t)i * SHARE_BYTES;
        REQUIRE(pthread_create(&threads[i], NULL, connect_send_and_close, &offsets[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    }
}

CASE(a_drained_send_queue_holds_new_sends_until_it_is_ready_again)
{
    connect_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(to_state(&near, IBV_QPS_SQD), 0);
    EXPECT(post_send(&near, 2, 8), 0);
    EXPECT(stays_empty(far.receives), true);
    EXPECT(to_state(&near, IBV_QPS_RTS), 0);
    EXPECT(post_receive(&far, 3, span(&far, 0, 8)), 0);
    EXPECT(post_send(&near, 4, 8), 0);
    EXPECT_END(near.sends, 2, IBV_WC_SUCCESS);
    EXPECT_END(near.sends, 4, IBV_WC_SUCCESS);
}

OURS(a_destroyed_pair_takes_its_completions_along_and_gives_shared_receives_back)
{
    struct ibv_srq_init_attr shape = {.attr = {.max_wr = 1, .max_sge = 1}};
    REQUIRE(far.srq = ibv_create_srq(far.pd, &shape));
    connect_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(ibv_req_notify_cq(far.receives, 0), 0);
    EXPECT(post_send(&near, 2, 8), 0);
    REQUIRE(is_readable(far.channel->fd, PATIENCE_MS));
    EXPECT(post_receive(&far, 3, span(&far, 0, 8)), ENOMEM);
    EXPECT(ibv_destroy_qp(far.qp), 0);
    far.qp = NULL;
    EXPECT(stays_empty(far.receives), true);
    EXPECT(post_receive(&far, 3, span(&far, 0, 8)), 0);
}

OURS(a_forked_child_cannot_use_or_free_what_is_its_parents)
{
    connect_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(post_send(&near, 2, 4) == EPERM);
        REQUIRE(ibv_poll_cq(far.receives, 1, &(struct ibv_wc){0}) < 0);
        REQUIRE(ibv_destroy_qp(near.qp) == EPERM && ibv_dereg_mr(far.mr) == EPERM);
        _exit(ibv_close_device(near.context));
    }
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(status, 0);
    EXPECT(post_send(&near, 3, 8), 0);
    EXPECT(next_completion(far.receives).byte_len, 8);
    EXPECT_END(near.sends, 3, IBV_WC_SUCCESS);
}

/* Without the sanitizers' own handlers, the child ends by the signal. */
OURS(a_fault_of_the_programs_own_still_ends_it)
{
    volatile char *page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
        alarm(PATIENCE_MS / 1000);
        *page = 1;
        _exit(0);
    }
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(WIFSIGNALED(status) ? WTERMSIG(status) == SIGSEGV : status != 0, true);
}
