/* Runs docs/protocol/client-scenario.md: answers each message until an empty one comes. */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>

enum { PORT = 7000, BUFFER_SIZE = 4096, CONNECT_MS = 10000, DISCONNECT_MS = 5000 };

/*
 * There is one buffer for each slot, and its number is the id of its requests. A buffer takes a
 * message, is the source of the answer, and only then takes another (CH-16). So no ring overflows.
 */
static bool receive_into(struct mix_client *client, uint64_t buffer)
{
    return mix_post_receive(client, buffer, buffer * BUFFER_SIZE, BUFFER_SIZE);
}

static bool answer(struct mix_client *client, const struct mix_completion *message,
                   const struct mix_handle *grant)
{
    struct mix_request request = {.id = message->id, .opcode = MIX_SEND,
                                  .offset = message->id * BUFFER_SIZE, .length = message->length};
    if (message->flags & MIX_HAS_IMMEDIATE) {
        request.opcode = MIX_WRITE_WITH_IMM;
        request.immediate = (uint32_t)message->value;
        request.remote_address = grant->address + request.immediate;
        request.remote_key = grant->key;
    }
    return mix_post_send(client, &request);
}

static bool serve(struct mix_client *client, const struct mix_handle *grant)
{
    bool closing = false;
    for (;;) {
        struct mix_completion completion;
        if (!mix_wait(client, &completion))
            return false;
        if (completion.kind == MIX_ENDED)
            break;
        /* A failure ends the connection (MIX-45), and that end tells more than the status. */
        if (completion.status != 0 || completion.kind == MIX_ESTABLISHED || closing)
            continue;
        bool ok;
        if (completion.kind != MIX_RECEIVED) {
            ok = receive_into(client, completion.id);
        } else if (completion.length > 0) {
            ok = answer(client, &completion, grant);
        } else {
            closing = true;
            ok = mix_disconnect(client, DISCONNECT_MS); /* earlier answers still go (MIX-31) */
        }
        if (!ok)
            return false;
    }
    if (closing && mix_end_cause(client) == MIX_CAUSE_CLOSED)
        return true;
    fprintf(stderr, "scenario: the connection ended: %s (cause %d)\n", mix_end_text(client),
            mix_end_cause(client));
    return false;
}

static bool run(struct mix_client *client)
{
    for (uint64_t buffer = 0; buffer < MIX_SLOTS; buffer++) /* allowed before CONNECT (MIX-34) */
        if (!receive_into(client, buffer))
            return false;
    struct mix_private_data greeting = {8, "scenario"}, reply;
    if (!mix_connect(client, &(struct mix_address){.port = PORT}, CONNECT_MS, &greeting, &reply))
        return false;
    if (reply.size != MIX_HANDLE_SIZE) {
        fprintf(stderr, "scenario: a reply of %zu bytes is not a handle\n", reply.size);
        return false;
    }
    struct mix_handle grant = mix_decode_handle(reply.bytes);
    return serve(client, &grant);
}

int main(void)
{
    struct mix_client *client = mix_open("scenario", MIX_SLOTS * BUFFER_SIZE);
    if (!client)
        return EXIT_FAILURE;
    bool ok = run(client);
    mix_close(client);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
