/* Each kind of memory, and what may happen to it while it is registered. */
#include "contract.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Whole pages, however large those are. */
enum { MAPPED_BYTES = 64 << 10, ODD_BYTES = 10001 };

static uint8_t *map(int protection, int flags, int fd)
{
    void *pages = mmap(NULL, MAPPED_BYTES, protection, flags, fd, 0);
    REQUIRE(pages != MAP_FAILED);
    return pages;
}

static uint8_t *map_private(void)
{
    return map(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

/* Between the start of the near end's memory and all of the far end's region. */
static enum ibv_wc_status reach(enum ibv_wr_opcode opcode, const struct ibv_mr *mr)
{
    struct ibv_sge local = span(&near, 0, (uint32_t)mr->length);
    struct ibv_send_wr wr = request(1, opcode, &local);
    wr.wr.rdma.remote_addr = (uintptr_t)mr->addr;
    wr.wr.rdma.rkey = mr->rkey;
    EXPECT(post(&near, wr), 0);
    return next_completion(near.sends).status;
}

/* Uses an odd range inside those bytes, and leaves its neighbours alone. */
static void write_and_read(uint8_t *bytes)
{
    memset(bytes, 0, ODD_BYTES + 2);
    struct ibv_mr *mr = ibv_reg_mr(far.pd, bytes + 1, ODD_BYTES, ALL_RIGHTS);
    REQUIRE(mr);
    connect_both();
    fill(near.memory, ODD_BYTES);
    EXPECT(reach(IBV_WR_RDMA_WRITE, mr), IBV_WC_SUCCESS);
    memset(near.memory, 0, ODD_BYTES);
    EXPECT(reach(IBV_WR_RDMA_READ, mr), IBV_WC_SUCCESS);
    EXPECT(ibv_dereg_mr(mr), 0);
    EXPECT(is_filled(bytes + 1, ODD_BYTES) && is_filled(near.memory, ODD_BYTES), true);
    EXPECT(bytes[0] | bytes[ODD_BYTES + 1], 0);
}

CASE(the_stack_registers)
{
    uint8_t bytes[ODD_BYTES + 2];
    write_and_read(bytes);
}

CASE(static_memory_registers)
{
    static uint8_t bytes[ODD_BYTES + 2];
    write_and_read(bytes);
}

CASE(a_region_may_overlap_another)
{
    write_and_read(far.memory);
}

CASE(shared_memory_registers)
{
    write_and_read(map(PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1));
}

static int temporary_file(void)
{
    char name[] = "/dev/shm/contract-XXXXXX";
    int fd = mkstemp(name);
    REQUIRE(fd >= 0 && unlink(name) == 0 && ftruncate(fd, MAPPED_BYTES) == 0);
    return fd;
}

CASE(a_write_to_a_mapped_file_reaches_the_file)
{
    int fd = temporary_file();
    write_and_read(map(PROT_READ | PROT_WRITE, MAP_SHARED, fd));
    uint8_t bytes[ODD_BYTES];
    EXPECT(pread(fd, bytes, ODD_BYTES, 1), ODD_BYTES);
    EXPECT(is_filled(bytes, ODD_BYTES), true);
}

CASE(read_only_memory_registers_only_for_reading)
{
    uint8_t *pages = map_private();
    fill(pages, MAPPED_BYTES);
    REQUIRE(mprotect(pages, MAPPED_BYTES, PROT_READ) == 0);
    EXPECT(ibv_reg_mr(far.pd, pages, MAPPED_BYTES, ALL_RIGHTS) == NULL, true);
    EXPECT(errno, EFAULT);
    struct ibv_mr *mr = ibv_reg_mr(far.pd, pages, MAPPED_BYTES, IBV_ACCESS_REMOTE_READ);
    REQUIRE(mr);
    connect_both();
    EXPECT(reach(IBV_WR_RDMA_READ, mr), IBV_WC_SUCCESS);
    EXPECT(is_filled(near.memory, MAPPED_BYTES), true);
    EXPECT(ibv_dereg_mr(mr), 0);
}

CASE(unmapped_memory_does_not_register)
{
    uint8_t *pages = map_private();
    REQUIRE(munmap(pages, MAPPED_BYTES) == 0);
    EXPECT(ibv_reg_mr(far.pd, pages, MAPPED_BYTES, ALL_RIGHTS) == NULL, true);
    EXPECT(errno, EFAULT);
}

/* It races with the device by design. */
__attribute__((no_sanitize("thread"))) static bool has_landed(const volatile uint8_t *byte)
{
    return *byte != 0;
}

CASE(a_write_lands_while_the_program_makes_no_call)
{
    connect_both();
    fill(near.memory, MAPPED_BYTES);
    struct ibv_sge local = span(&near, 0, MAPPED_BYTES);
    EXPECT(post(&near, request(1, IBV_WR_RDMA_WRITE, &local)), 0);
    for (int64_t deadline = now_ms() + PATIENCE_MS; !has_landed(far.memory + MAPPED_BYTES - 1);) {
        REQUIRE(now_ms() < deadline);
    }
    EXPECT_END(near.sends, 1, IBV_WC_SUCCESS);
    EXPECT(is_filled(far.memory, MAPPED_BYTES), true);
}

CASE(a_forked_child_harms_nothing)
{
    connect_both();
    fill(near.memory, PAGE_BYTES);
    EXPECT(post_receive(&far, 1, span(&far, 0, PAGE_BYTES)), 0);
    pid_t child = fork();
    if (child == 0) {
        memset(near.memory, 0, PAGE_BYTES);
        _exit(0);
    }
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(status, 0);
    EXPECT(post_send(&near, 2, PAGE_BYTES), 0);
    EXPECT_END(far.receives, 1, IBV_WC_SUCCESS);
    EXPECT(is_filled(far.memory, PAGE_BYTES), true);
}

CASE(a_receive_does_not_touch_deregistered_memory)
{
    struct ibv_mr *mr = ibv_reg_mr(far.pd, far.memory, PAGE_BYTES, ALL_RIGHTS);
    REQUIRE(mr);
    connect_both();
    fill(near.memory, 64);
    EXPECT(post_receive(&far, 1, whole(mr)), 0);
    EXPECT(ibv_dereg_mr(mr), 0);
    EXPECT(post_send(&near, 2, 64), 0);
    EXPECT(next_completion(far.receives).status != IBV_WC_SUCCESS, true);
    EXPECT(is_zero(far.memory, PAGE_BYTES), true);
}

/* The pages lie far below where the kernel puts others, so that nothing fills their hole. */
static struct ibv_mr *register_and_unmap(struct end *end, int rights)
{
    connect_both();
    void *pages = mmap((void *)0x20000000, MAPPED_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ibv_mr *mr = ibv_reg_mr(end->pd, pages, MAPPED_BYTES, rights);
    REQUIRE(mr && munmap(pages, MAPPED_BYTES) == 0);
    return mr;
}

OURS(a_write_to_memory_that_was_unmapped_fails)
{
    struct ibv_mr *mr = register_and_unmap(&far, ALL_RIGHTS);
    EXPECT(reach(IBV_WR_RDMA_WRITE, mr) != IBV_WC_SUCCESS, true);
    EXPECT(ibv_dereg_mr(mr), 0);
}

OURS(a_read_of_memory_that_was_unmapped_fails)
{
    struct ibv_mr *mr = register_and_unmap(&far, ALL_RIGHTS);
    EXPECT(reach(IBV_WR_RDMA_READ, mr) != IBV_WC_SUCCESS, true);
    EXPECT(ibv_dereg_mr(mr), 0);
}

OURS(a_small_send_from_memory_that_was_unmapped_fails)
{
    struct ibv_mr *mr = register_and_unmap(&near, ALL_RIGHTS);
    struct ibv_sge from = {(uintptr_t)mr->addr, 8, mr->lkey};
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(post(&near, request(2, IBV_WR_SEND, &from)), 0);
    EXPECT_END(near.sends, 2, IBV_WC_LOC_PROT_ERR);
    EXPECT(ibv_dereg_mr(mr), 0);
}

OURS(a_small_receive_into_memory_that_was_unmapped_fails)
{
    struct ibv_mr *mr = register_and_unmap(&far, IBV_ACCESS_LOCAL_WRITE);
    EXPECT(post_receive(&far, 1, (struct ibv_sge){(uintptr_t)mr->addr, 8, mr->lkey}), 0);
    EXPECT(post_send(&near, 2, 8), 0);
    EXPECT_END(far.receives, 1, IBV_WC_LOC_PROT_ERR);
    EXPECT(ibv_dereg_mr(mr), 0);
}

OURS(a_thread_that_blocks_signals_survives_unmapped_memory)
{
    sigset_t mask;
    sigfillset(&mask);
    sigdelset(&mask, SIGALRM);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &mask, NULL) == 0);
    a_small_send_from_memory_that_was_unmapped_fails();
    unmapped_memory_does_not_register();
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    EXPECT(sigismember(&mask, SIGSEGV), 1);
}

OURS(a_write_to_a_file_that_was_cut_short_fails)
{
    int fd = temporary_file();
    struct ibv_mr *mr =
        ibv_reg_mr(far.pd, map(PROT_READ | PROT_WRITE, MAP_SHARED, fd), MAPPED_BYTES, ALL_RIGHTS);
    REQUIRE(mr && ftruncate(fd, 0) == 0);
    connect_both();
    EXPECT(reach(IBV_WR_RDMA_WRITE, mr) != IBV_WC_SUCCESS, true);
    EXPECT(ibv_dereg_mr(mr), 0);
}

CASE(each_of_many_new_keys_works_at_once)
{
    enum { KEYS = 100 };
    struct ibv_mr *regions[KEYS];
    connect_both();
    fill(near.memory, 1);
    for (int i = 0; i < KEYS; i++) {
        REQUIRE((regions[i] = ibv_reg_mr(far.pd, far.memory + i, 1, ALL_RIGHTS)));
        EXPECT(reach(IBV_WR_RDMA_WRITE, regions[i]), IBV_WC_SUCCESS);
    }
    for (int i = 0; i < KEYS; i++) {
        EXPECT(ibv_dereg_mr(regions[i]), 0);
        EXPECT(far.memory[i], near.memory[0]);
    }
}

OURS(the_limit_refuses_a_registration_and_none_before_it_is_lost)
{
    enum { SLACK = 20 }; /* queues share the limit, and max_mr leaves room for more staging */
    struct ibv_device_attr limits;
    connect_both();
    REQUIRE(ibv_query_device(far.context, &limits) == 0);
    struct ibv_mr **regions = calloc((size_t)limits.max_mr + SLACK, sizeof(struct ibv_mr *));
    int count = 0;
    while (count < limits.max_mr + SLACK
           && (regions[count] = ibv_reg_mr(far.pd, far.memory, 1, ALL_RIGHTS))) {
        count++;
    }
    EXPECT(errno, ENOMEM);
    REQUIRE(abs(count - limits.max_mr) < SLACK);
    EXPECT(reach(IBV_WR_RDMA_WRITE, regions[count - 1]), IBV_WC_SUCCESS);
    while (count) {
        EXPECT(ibv_dereg_mr(regions[--count]), 0);
    }
    free(regions);
}
