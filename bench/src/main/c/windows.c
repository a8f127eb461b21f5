/*
 * usage: windows stream|ping BYTES SECONDS
 *
 * Two MPI ranks. A stream is windows of 64 sends, each answered once all have arrived. After a
 * warm-up, rank 0 prints the number of messages, their seconds, and half the median round in µs.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 64, MOST_ROUNDS = 1 << 20, MORE = 0, LAST = 1 };

static int rank, bytes, window;
static char *buffer;
static double rounds[MOST_ROUNDS];

/* Rank 0's tag tells rank 1 whether it is the last. */
static int play_round(int tag)
{
    static MPI_Request requests[WINDOW];
    static MPI_Status statuses[WINDOW];
    for (int i = 0; i < window; i++) {
        if (rank == 0)
            MPI_Isend(buffer, bytes, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(buffer, bytes, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(window, requests, statuses);
    int answer = window == 1 ? bytes : 0;
    if (rank == 0)
        MPI_Recv(buffer, answer, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(buffer, answer, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    return rank == 0 ? tag : statuses[0].MPI_TAG;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void lead(double seconds)
{
    play_round(MORE); /* connects */
    for (double start = MPI_Wtime(); MPI_Wtime() - start < seconds / 4;)
        play_round(MORE);
    int count = 0;
    double start = MPI_Wtime(), now = start;
    while (now - start < seconds && count < MOST_ROUNDS) {
        double before = now;
        play_round(MORE);
        now = MPI_Wtime();
        rounds[count++] = now - before;
    }
    play_round(LAST);
    qsort(rounds, count, sizeof *rounds, compare);
    printf("result %d %f %f\n", count * window, now - start, rounds[count / 2] / 2 * 1e6);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc != 4)
        MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    window = strcmp(argv[1], "stream") == 0 ? WINDOW : 1;
    bytes = atoi(argv[2]);
    buffer = memset(malloc(bytes), 1, bytes);
    if (rank == 0)
        lead(atof(argv[3]));
    while (rank == 1 && play_round(MORE) != LAST)
        continue;
    MPI_Finalize();
    return 0;
}
