/* Times each ibv_reg_mr and ibv_dereg_mr of 4 KiB on the first device. See bench/registration. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BYTES = 4096, MOST = 10000, PAUSE_US = 5000 /* the daemon sleeps after 500 */ };

static char memory[MOST][BYTES];
static struct ibv_mr *regions[MOST];
static double registering[MOST], deregistering[MOST];

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double start_after(unsigned pause_us)
{
    if (pause_us)
        usleep(pause_us);
    return now_us();
}

static void require(int holds, const char *call)
{
    if (!holds) {
        perror(call);
        exit(1);
    }
}

/* Makes `count` registrations, of which `held` stand at a time. */
static void measure(struct ibv_pd *pd, int count, int held, unsigned pause_us)
{
    for (int first = 0; first < count; first += held) {
        for (int i = first; i < first + held; i++) {
            double start = start_after(pause_us);
            regions[i] =
                ibv_reg_mr(pd, memory[i], BYTES, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
            registering[i] = now_us() - start;
            require(regions[i] != NULL, "ibv_reg_mr");
        }
        for (int i = first; i < first + held; i++) {
            double start = start_after(pause_us);
            require(ibv_dereg_mr(regions[i]) == 0, "ibv_dereg_mr");
            deregistering[i] = now_us() - start;
        }
    }
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void summarise(double *times, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += times[i];
    qsort(times, (size_t)count, sizeof *times, compare);
    printf(" %8.1f %8.1f %8.1f", times[count / 2], sum / count, times[count * 99 / 100]);
}

static void row(struct ibv_pd *pd, const char *name, int count, int held, unsigned pause_us)
{
    measure(pd, count, held, pause_us);
    printf("%-26s", name);
    summarise(registering, count);
    summarise(deregistering, count);
    putchar('\n');
}

int main(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    require(devices && devices[0], "ibv_get_device_list");
    struct ibv_context *context = ibv_open_device(devices[0]);
    struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
    require(pd != NULL, "opening the device");
    memset(memory, 1, sizeof memory);
    printf("%-26s %26s %26s\n", "microseconds", "ibv_reg_mr", "ibv_dereg_mr");
    printf("%-26s %8s %8s %8s %8s %8s %8s\n", "", "median", "mean", "99%", "median", "mean", "99%");
    row(pd, "a new daemon, 10000 held", MOST, MOST, 0);
    for (int round = 0; round < 3; round++) /* for the daemon's compiler */
        measure(pd, MOST, round % 2 ? 1 : MOST, 0);
    row(pd, "back to back, 1 held", MOST, 1, 0);
    row(pd, "back to back, 10000 held", MOST, MOST, 0);
    row(pd, "daemon asleep, 1 held", 400, 1, PAUSE_US);
    row(pd, "daemon asleep, 400 held", 400, 400, PAUSE_US);
    return 0;
}
