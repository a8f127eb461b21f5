/*
 * An MPI job that checks every byte it gets. Each rank's partner is half the job away, and so on
 * another host. Rank 0 ends by printing the least that has passed between hosts.
 *
 *   job calls BYTES      point-to-point, collective and one-sided calls, from 1 byte to that size
 *   job buffers COUNT    sends from so many buffers, which it unmaps and maps again
 *   job all-to-all       one of 16 KiB between all ranks; then waits for a file named "go"
 *   job for-ever         exchanges with its partner until something fails
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, ranks, partner;
static unsigned step;
static long long crossed; /* bytes that this rank has had from other hosts */

static void require(int holds, const char *what, size_t bytes)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d: wrong result of %s, with %zu bytes\n", rank, what, bytes);
    MPI_Abort(WORLD, 1);
}

/* Differs with the step, the sender and the place, so that stale or misplaced bytes show. */
static uint8_t byte_of(int sender, size_t at)
{
    return (uint8_t)(((uint32_t)at * 2654435761U >> 24) + step * 7 + (unsigned)sender * 31);
}

static void fill(uint8_t *bytes, size_t count)
{
    step++;
    for (size_t at = 0; at < count; at++)
        bytes[at] = byte_of(rank, at);
}

static void expect(const uint8_t *bytes, size_t count, int sender, size_t from, const char *what)
{
    uint8_t wrong = 0;
    for (size_t at = 0; at < count; at++)
        wrong |= bytes[at] ^ byte_of(sender, from + at);
    require(!wrong, what, count);
    crossed += sender == partner ? (long long)count : 0;
}

static void exchange(uint8_t *out, uint8_t *in, int bytes, int to, int from)
{
    fill(out, bytes);
    MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, WORLD,
                 MPI_STATUS_IGNORE);
    expect(in, bytes, from, 0, "MPI_Sendrecv");
}

static void point_to_point(uint8_t *out, uint8_t *in, int bytes)
{
    exchange(out, in, bytes, (rank + 1) % ranks, (rank + ranks - 1) % ranks);

    /* The probe makes it a message that was not expected. */
    MPI_Request send;
    MPI_Status status;
    int count;
    fill(out, bytes);
    MPI_Issend(out, bytes, MPI_BYTE, partner, 1, WORLD, &send);
    MPI_Probe(MPI_ANY_SOURCE, 1, WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    require(count == bytes && status.MPI_SOURCE == partner, "MPI_Probe", bytes);
    MPI_Recv(in, bytes, MPI_BYTE, partner, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    expect(in, bytes, partner, 0, "MPI_Issend");
}

static void collective(uint8_t *out, uint8_t *in, int bytes)
{
    fill(out, bytes);
    int root = (int)(step % ranks), share = (bytes + ranks - 1) / ranks;
    MPI_Bcast(out, bytes, MPI_BYTE, root, WORLD);
    expect(out, bytes, root, 0, "MPI_Bcast");

    fill(out, (size_t)share * ranks);
    MPI_Alltoall(out, share, MPI_BYTE, in, share, MPI_BYTE, WORLD);
    for (int from = 0; from < ranks; from++)
        expect(in + (size_t)from * share, share, from, (size_t)rank * share, "MPI_Alltoall");

    fill(out, bytes);
    MPI_Allreduce(out, in, bytes, MPI_UINT8_T, MPI_BXOR, WORLD);
    for (int from = 0; from < ranks; from++)
        for (int at = 0; from != rank && at < bytes; at++)
            in[at] ^= byte_of(from, at);
    expect(in, bytes, rank, 0, "MPI_Allreduce");
}

static void one_sided(uint8_t *out, uint8_t *in, int bytes)
{
    MPI_Win window;
    MPI_Win_create(in, bytes, 1, MPI_INFO_NULL, WORLD, &window);
    fill(out, bytes);
    MPI_Win_fence(0, window);
    MPI_Put(out, bytes, MPI_BYTE, partner, 0, bytes, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    expect(in, bytes, partner, 0, "MPI_Put");

    fill(in, bytes);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, partner, 0, window);
    MPI_Get(out, bytes, MPI_BYTE, partner, 0, bytes, MPI_BYTE, window);
    MPI_Win_unlock(partner, window);
    expect(out, bytes, partner, 0, "MPI_Get");
    MPI_Win_free(&window);
}

/* All draw tickets from rank 0. The sum is right only if each was drawn once. */
static void atomics(void)
{
    enum { DRAWS = 50 };
    int64_t *counter = calloc(1, sizeof *counter), one = 1, ticket, sum = 0, all = DRAWS * ranks;
    MPI_Win window;
    MPI_Win_create(counter, sizeof *counter, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(0, window);
    for (int draw = 0; draw < DRAWS; draw++) {
        MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, 0, 0, MPI_SUM, window);
        MPI_Win_flush(0, window);
        sum += ticket;
    }
    MPI_Win_unlock_all(window);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, WORLD);
    require(sum == all * (all - 1) / 2, "MPI_Fetch_and_op", sizeof sum);
    MPI_Win_free(&window);
    free(counter);
}

static void calls(int most)
{
    for (long bytes = 1; bytes <= most; bytes *= 4) {
        uint8_t *out = malloc(bytes + ranks), *in = calloc(1, bytes + ranks);
        point_to_point(out, in, (int)bytes);
        collective(out, in, (int)bytes);
        one_sided(out, in, (int)bytes);
        free(out);
        free(in);
    }
    atomics();
}

/* Gaps keep a cache from merging the registrations. The second round has new pages there. */
static void buffers(int count)
{
    enum { BYTES = 16 << 10, STRIDE = 2 * BYTES };
    static uint8_t in[BYTES];
    uint8_t *all = NULL;
    for (int round = 0; round < 2; round++) {
        all = mmap(all, (size_t)count * STRIDE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                   -1, 0);
        for (size_t each = 0; each < (size_t)count; each++)
            exchange(all + each * STRIDE, in, BYTES, partner, partner);
        munmap(all, (size_t)count * STRIDE);
    }
}

static void all_to_all(void)
{
    enum { SHARE = 16 << 10 };
    uint8_t *out = malloc((size_t)SHARE * ranks), *in = malloc((size_t)SHARE * ranks);
    fill(out, (size_t)SHARE * ranks);
    MPI_Alltoall(out, SHARE, MPI_BYTE, in, SHARE, MPI_BYTE, WORLD);
    for (int from = 0; from < ranks; from++)
        expect(in + (size_t)from * SHARE, SHARE, from, (size_t)rank * SHARE, "MPI_Alltoall");
    MPI_Barrier(WORLD);
    if (rank == 0)
        fputs("all have exchanged\n", stderr);
    while (access("go", F_OK) != 0)
        usleep(20000);
}

static void for_ever(void)
{
    static uint8_t out[1 << 16], in[sizeof out];
    exchange(out, in, sizeof out, partner, partner);
    MPI_Barrier(WORLD);
    fprintf(stderr, "rank %d is process %d\n", rank, getpid());
    for (;;)
        exchange(out, in, sizeof out, partner, partner);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    partner = (rank + ranks / 2) % ranks;
    if (argc == 3 && strcmp(argv[1], "calls") == 0)
        calls(atoi(argv[2]));
    else if (argc == 3 && strcmp(argv[1], "buffers") == 0)
        buffers(atoi(argv[2]));
    else if (argc == 2 && strcmp(argv[1], "all-to-all") == 0)
        all_to_all();
    else if (argc == 2 && strcmp(argv[1], "for-ever") == 0)
        for_ever();
    else
        MPI_Abort(WORLD, 2);
    MPI_Allreduce(MPI_IN_PLACE, &crossed, 1, MPI_LONG_LONG, MPI_SUM, WORLD);
    if (rank == 0)
        printf("all is right, and %lld bytes crossed\n", crossed);
    MPI_Finalize();
    return 0;
}
