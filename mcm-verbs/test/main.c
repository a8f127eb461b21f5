/*
 * usage: contract DEVICE ADDRESS [CASE...]
 *
 * Checks what the manuals of libibverbs and librdmacm promise, on the device that has that IP
 * address.
 *
 *   CONTRACT_FAR_SOCKET  another daemon, for the far end
 *   CONTRACT_DAEMON_PID  the near end's daemon, for the last case to kill
 */
#include "contract.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CASES = 128, CASE_SECONDS = 50 };

struct end near, far;
const char *address;

static struct test_case {
    const char *name;
    void (*body)(void);
    bool ours;
} cases[MOST_CASES];
static int case_count;
static bool failed;

void add_case(const char *name, void (*body)(void), bool ours)
{
    REQUIRE(case_count < MOST_CASES);
    cases[case_count++] = (struct test_case){name, body, ours};
}

void expect(const char *file, int line, const char *what, int64_t actual, int64_t wanted)
{
    if (actual != wanted) {
        printf("  %s:%d: %s is %" PRId64 ", not %" PRId64 "\n", file, line, what, actual, wanted);
        failed = true;
    }
}

void give_up(const char *file, int line, const char *what)
{
    printf("  %s:%d: not so: %s (errno %d)\n", file, line, what, errno);
    _exit(1);
}

static bool passes(const struct test_case *test, const char *device)
{
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(CASE_SECONDS);
        open_end(&near, device);
        const char *far_socket = getenv("CONTRACT_FAR_SOCKET");
        REQUIRE(!far_socket || setenv("MPXYD_SOCKET", far_socket, 1) == 0);
        open_end(&far, device);
        test->body();
        close_end(&near);
        close_end(&far);
        exit(failed);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) {
        printf("  ended by signal %d\n", WTERMSIG(status));
    }
    printf("%s %s\n", status == 0 ? "ok" : "FAILED", test->name);
    return status == 0;
}

static bool is_wanted(const struct test_case *test, const char *device, char **names)
{
    for (char **name = names; *name; name++) {
        if (strcmp(*name, test->name) == 0) {
            return true;
        }
    }
    return !*names && (!test->ours || strcmp(device, "mpxy0") == 0);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: contract DEVICE ADDRESS [CASE...]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    address = argv[2];
    if (getenv("CONTRACT_DAEMON_PID")) {
        add_case("the_daemons_death_flushes_and_is_fatal", kill_the_daemon, true);
    }
    int run = 0, passed = 0;
    for (int i = 0; i < case_count; i++) {
        if (is_wanted(&cases[i], argv[1], argv + 3)) {
            run++;
            passed += passes(&cases[i], argv[1]);
        }
    }
    printf("%d passed, %d failed\n", passed, run - passed);
    return run == 0 || passed < run;
}
