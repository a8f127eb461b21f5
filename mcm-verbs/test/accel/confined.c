/*
 * usage: confined [PORT [DAEMON_IP DAEMON_PORT]]
 *
 * One end of checked traffic, which listens unless it has a PORT. Its workers are processes under
 * strict seccomp that share one handle. SIGUSR1 has them finish, and SIGUSR2 closes the connection.
 */
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "accel/host.h"
#include "check.h"

enum { WORKERS = 3, DEPTH = 256, BATCH = 16, WORDS = 600, PATIENCE_MS = 60000, FLUSHED = 5 };

struct message {
    uint64_t words[WORDS];
};

/* Each side's one region. */
static struct shared {
    struct message sources[WORKERS][BATCH], targets[WORKERS][BATCH], echoes[WORKERS][BATCH];
    struct message inbox[DEPTH];
    struct completion_slot arrivals[DEPTH];
    uint64_t arrived[DEPTH]; /* 1 more than the position of each of those */
    uint64_t completed[WORKERS], sent[WORKERS];
    uint64_t checked, finishing;
    uint32_t key, peer_key;
} * shared;

static struct mpxy_queue queue;
static uint32_t region_id;
static unsigned worker, peers_finished;

static struct ring_span span(const void *start, size_t length)
{
    return (struct ring_span){region_id, (uint32_t)length, (const char *)start - (char *)shared};
}

/* Mostly small, so that sends travel in runs too. */
static size_t length_of(uint64_t number)
{
    return sizeof(uint64_t) * (number % 8 ? 4 : 1 + number % WORDS);
}

static uint64_t word_of(uint64_t sender, uint64_t number, size_t index)
{
    return index ? (number * WORKERS + sender + 1) * 0x9e3779b97f4a7c15 + index : sender;
}

static void check_message(const struct message *message, uint64_t sender, uint64_t number)
{
    for (size_t i = 0; i < length_of(number) / sizeof(uint64_t); i++)
        CHECK(message->words[i] == word_of(sender, number, i));
}

static enum mpxy_result post_receive(uint64_t position)
{
    struct message *room = &shared->inbox[position % DEPTH];
    return mpxy_post(queue,
                     &(struct mpxy_request){.opcode = MPXY_RECEIVE,
                                            .local = span(room, sizeof *room),
                                            .id = position});
}

/* An odd number comes as a write with immediate data and a plain send, an even one the other way.
 */
static void check_arrival(const struct completion_slot *arrival)
{
    static uint64_t next[WORKERS], written[WORKERS];
    const struct message *message = &shared->inbox[arrival->id % DEPTH];
    if (arrival->length == 0) {
        peers_finished++;
        return;
    }
    bool is_write = arrival->kind == KIND_RECEIVED_WRITE;
    uint64_t sender = is_write ? arrival->value % WORKERS : message->words[0];
    CHECK(sender < WORKERS);
    uint64_t number = next[sender];
    CHECK(arrival->length == length_of(number));
    CHECK(arrival->flags == (is_write || number % 2 == 0 ? COMPLETION_HAS_IMMEDIATE : 0));
    CHECK(!arrival->flags || arrival->value == number * WORKERS + sender);
    if (is_write) {
        CHECK(written[sender]++ == number / 2 && number % 2 == 1);
        return;
    }
    CHECK(written[sender] == (number + 1) / 2);
    check_message(message, sender, next[sender]++);
    shared->checked++;
}

/* Any worker takes a completion, so the first puts the receives back in order to check them. */
static void check_arrivals(void)
{
    static uint64_t checked, posted = DEPTH;
    while (MPXY_LOAD(ACQUIRE, &shared->arrived[checked % DEPTH]) == checked + 1)
        check_arrival(&shared->arrivals[checked++ % DEPTH]);
    while (posted < checked + DEPTH && post_receive(posted) == MPXY_OK)
        posted++;
}

/* The worker's status is how the connection has ended. */
static void poll_once(void)
{
    struct completion_slot completion;
    enum mpxy_result result = mpxy_poll(queue, &completion);
    if (result > MPXY_AGAIN)
        syscall(SYS_exit, result);
    if (result == MPXY_OK && completion.status != FLUSHED) {
        CHECK(completion.status == 0);
        if (completion.kind < KIND_RECEIVED) {
            MPXY_ADD(RELEASE, &shared->completed[completion.id], 1);
        } else {
            shared->arrivals[completion.id % DEPTH] = completion;
            MPXY_STORE(RELEASE, &shared->arrived[completion.id % DEPTH], completion.id + 1);
        }
    }
    if (worker == 0)
        check_arrivals();
}

static void post(struct mpxy_request request)
{
    request.id = worker;
    while (mpxy_post(queue, &request) != MPXY_OK)
        poll_once();
}

static void await_completions(uint64_t more)
{
    static uint64_t due;
    due += more;
    while (MPXY_LOAD(ACQUIRE, &shared->completed[worker]) < due)
        poll_once();
    CHECK(MPXY_LOAD(RELAXED, &shared->completed[worker]) == due);
}

/* Writes a message, reads it back, and sends it. */
static void post_number(uint64_t number)
{
    size_t place = number % BATCH, length = length_of(number);
    struct message *source = &shared->sources[worker][place];
    for (size_t i = 0; i < length / sizeof(uint64_t); i++)
        source->words[i] = word_of(worker, number, i);
    struct mpxy_request request = {.opcode = number % 2 ? MPXY_WRITE_WITH_IMM : MPXY_WRITE,
                                   .local = span(source, length),
                                   .key = shared->peer_key,
                                   .remote_offset = span(&shared->targets[worker][place], 0).offset,
                                   .immediate = (uint32_t)(number * WORKERS + worker)};
    post(request);
    request.opcode = MPXY_READ;
    request.local = span(&shared->echoes[worker][place], length);
    post(request);
    request.opcode = number % 2 ? MPXY_SEND : MPXY_SEND_WITH_IMM;
    request.local = span(source, length);
    request.signalled = true;
    post(request);
}

static void work(void)
{
    CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    for (uint64_t first = 0; !first || !MPXY_LOAD(RELAXED, &shared->finishing); first += BATCH) {
        for (uint64_t number = first; number < first + BATCH; number++)
            post_number(number);
        await_completions(BATCH);
        for (uint64_t number = first; number < first + BATCH; number++)
            check_message(&shared->echoes[worker][number % BATCH], worker, number);
        shared->sent[worker] += BATCH;
    }
    post((struct mpxy_request){.opcode = MPXY_SEND, .signalled = true});
    await_completions(1);
    while (worker == 0 && peers_finished < WORKERS)
        poll_once();
    syscall(SYS_exit, MPXY_OK);
}

static void join(struct mpxy_connection *connection, int count, char **arguments)
{
    uint16_t port = count > 1 ? (uint16_t)strtoul(arguments[1], NULL, 10) : 0;
    if (port) {
        const char *ip = count > 3 ? arguments[2] : NULL;
        uint16_t daemon_port = ip ? (uint16_t)strtoul(arguments[3], NULL, 10) : 0;
        CHECK(mpxy_connect(connection, ip, daemon_port, port, PATIENCE_MS) == 0);
    } else {
        CHECK(mpxy_listen(connection, &port) == 0);
        fprintf(stderr, "listening on %u\n", port);
        CHECK(mpxy_accept(connection, PATIENCE_MS) == 0);
    }
}

static void exchange_keys(void)
{
    struct mpxy_request receive = {.opcode = MPXY_RECEIVE, .local = span(&shared->peer_key, 4)};
    struct mpxy_request send = {.opcode = MPXY_SEND, .local = span(&shared->key, 4)};
    CHECK(mpxy_post(queue, &receive) == MPXY_OK && mpxy_post(queue, &send) == MPXY_OK);
    struct completion_slot completion;
    enum mpxy_result result;
    while ((result = mpxy_poll(queue, &completion)) == MPXY_AGAIN)
        usleep(1000);
    CHECK(result == MPXY_OK && completion.status == 0 && completion.length == 4);
    for (uint64_t position = 0; position < DEPTH;)
        position += post_receive(position) == MPXY_OK;
}

static void report_workers(void)
{
    static const char *const ends[] = {"finished", "", "disconnected", "closed", "daemon gone"};
    static int reaped;
    for (int status; waitpid(-1, &status, WNOHANG) > 0;) {
        CHECK(WIFEXITED(status));
        printf("%s\n", ends[WEXITSTATUS(status)]);
        if (++reaped < WORKERS)
            continue;
        unsigned long sent = 0;
        for (int i = 0; i < WORKERS; i++)
            sent += shared->sent[i];
        fflush(stdout);
        fprintf(stderr, "sent %lu, checked %lu\n", sent, (unsigned long)shared->checked);
    }
}

int main(int count, char **arguments)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigaddset(&awaited, SIGUSR2);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    struct mpxy_connection *connection;
    if (mpxy_open(&connection, DEPTH) != 0)
        return 2;
    struct mpxy_region region;
    CHECK(mpxy_share(connection, sizeof *shared, MPXY_PEER_READS | MPXY_PEER_WRITES, &region) == 0);
    shared = region.base;
    shared->key = region.key;
    region_id = region.id;
    queue = mpxy_handle(connection);
    join(connection, count, arguments);
    exchange_keys();
    for (worker = 0; worker < WORKERS; worker++) {
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0)
            work();
    }
    fprintf(stderr, "working\n");
    for (;;) {
        int signal = sigwaitinfo(&awaited, NULL);
        if (signal == SIGUSR1)
            MPXY_STORE(RELAXED, &shared->finishing, 1);
        else if (signal == SIGUSR2)
            fprintf(stderr, "close: %s\n", strerror(mpxy_close(connection, 1000)));
        report_workers();
    }
}
