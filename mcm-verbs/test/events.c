/* Completion channels, shared receive queues and asynchronous events. */
#include "contract.h"

#include <fcntl.h>
#include <signal.h>

static void deliver(unsigned flags)
{
    struct ibv_send_wr wr = request(1, IBV_WR_SEND, NULL);
    wr.send_flags |= flags;
    EXPECT(post_receive(&far, 2, span(&far, 0, 8)), 0);
    EXPECT(post(&near, wr), 0);
    EXPECT_END(near.sends, 1, IBV_WC_SUCCESS);
}

static void expect_notice(struct end *end)
{
    struct ibv_cq *cq;
    void *context;
    REQUIRE(is_readable(end->channel->fd, PATIENCE_MS));
    REQUIRE(ibv_get_cq_event(end->channel, &cq, &context) == 0);
    EXPECT(cq == end->receives && context == end, true);
    ibv_ack_cq_events(cq, 1);
}

CASE(arming_gives_one_event_for_the_next_completion)
{
    connect_both();
    EXPECT(ibv_req_notify_cq(far.receives, 0), 0);
    EXPECT(is_readable(far.channel->fd, 100), false);
    deliver(0);
    expect_notice(&far);
    EXPECT_END(far.receives, 2, IBV_WC_SUCCESS);
    deliver(0);
    EXPECT(is_readable(far.channel->fd, 100), false);
    EXPECT_END(far.receives, 2, IBV_WC_SUCCESS);
    EXPECT(ibv_req_notify_cq(far.receives, 0), 0);
    deliver(0);
    expect_notice(&far);
}

CASE(arming_for_solicited_completions_ignores_others)
{
    connect_both();
    EXPECT(ibv_req_notify_cq(far.receives, 1), 0);
    deliver(0);
    EXPECT(is_readable(far.channel->fd, 100), false);
    deliver(IBV_SEND_SOLICITED);
    expect_notice(&far);
    EXPECT_END(far.receives, 2, IBV_WC_SUCCESS);
    EXPECT_END(far.receives, 2, IBV_WC_SUCCESS);
}

OURS(arming_tells_of_a_completion_that_is_there_already)
{
    connect_both();
    deliver(0);
    EXPECT(ibv_req_notify_cq(far.receives, 1), 0);
    EXPECT(is_readable(far.channel->fd, 100), false);
    EXPECT(ibv_req_notify_cq(far.receives, 0), 0);
    expect_notice(&far);
    deliver(IBV_SEND_SOLICITED);
    EXPECT(ibv_req_notify_cq(far.receives, 1), 0);
    expect_notice(&far);
}

CASE(a_flush_gives_an_event)
{
    connect_both();
    EXPECT(post_receive(&far, 1, span(&far, 0, 8)), 0);
    EXPECT(ibv_req_notify_cq(far.receives, 0), 0);
    EXPECT(to_state(&far, IBV_QPS_ERR), 0);
    expect_notice(&far);
    EXPECT_END(far.receives, 1, IBV_WC_WR_FLUSH_ERR);
}

/* Returns a new queue on the far end's channel, which has a notice for it. */
static struct ibv_cq *queue_with_a_notice(void)
{
    struct ibv_cq *cq = ibv_create_cq(far.context, DEPTH, NULL, far.channel, 0);
    REQUIRE(cq);
    struct end end = far;
    end.shape.recv_cq = cq;
    create_pair(&end);
    EXPECT(to_init(&end), 0);
    EXPECT(post_receive(&end, 1, span(&end, 0, 8)), 0);
    EXPECT(ibv_req_notify_cq(cq, 0), 0);
    EXPECT(to_state(&end, IBV_QPS_ERR), 0);
    EXPECT_END(cq, 1, IBV_WC_WR_FLUSH_ERR);
    EXPECT(ibv_destroy_qp(end.qp), 0);
    REQUIRE(is_readable(far.channel->fd, PATIENCE_MS));
    return cq;
}

OURS(a_destroyed_queues_event_goes_with_it)
{
    EXPECT(ibv_destroy_cq(queue_with_a_notice()), 0);
    EXPECT(is_readable(far.channel->fd, 0), false);
}

OURS(a_new_queue_does_not_get_a_destroyed_ones_event)
{
    struct ibv_cq *kept = queue_with_a_notice(), *cq;
    EXPECT(ibv_destroy_cq(queue_with_a_notice()), 0);
    struct ibv_cq *successor = ibv_create_cq(far.context, DEPTH, NULL, far.channel, 0);
    void *context;
    REQUIRE(successor && fcntl(far.channel->fd, F_SETFL, O_NONBLOCK) == 0);
    REQUIRE(ibv_get_cq_event(far.channel, &cq, &context) == 0 && cq == kept);
    ibv_ack_cq_events(kept, 1);
    EXPECT(is_readable(far.channel->fd, 0), false);
    REQUIRE(ibv_get_cq_event(far.channel, &cq, &context) == -1);
    EXPECT(ibv_destroy_cq(kept), 0);
    EXPECT(ibv_destroy_cq(successor), 0);
}

CASE(descriptors_that_do_not_block_give_eagain)
{
    struct ibv_cq *cq;
    void *context;
    struct ibv_async_event event;
    REQUIRE(fcntl(near.channel->fd, F_SETFL, O_NONBLOCK) == 0);
    REQUIRE(fcntl(near.context->async_fd, F_SETFL, O_NONBLOCK) == 0);
    EXPECT(ibv_get_cq_event(near.channel, &cq, &context), -1);
    EXPECT(errno, EAGAIN);
    errno = 0;
    EXPECT(ibv_get_async_event(near.context, &event), -1);
    EXPECT(errno, EAGAIN);
}

static void connect_with_shared_receives(int count)
{
    struct ibv_srq_init_attr shape = {.attr = {.max_wr = DEPTH, .max_sge = 1}};
    REQUIRE(far.srq = ibv_create_srq(far.pd, &shape));
    for (int id = 0; id < count; id++) {
        EXPECT(post_receive(&far, id, span(&far, 0, 8)), 0);
    }
    connect_both();
}

CASE(a_shared_queue_says_once_that_it_is_below_its_limit)
{
    connect_with_shared_receives(4);
    struct ibv_srq_attr attr = {.srq_limit = 3};
    EXPECT(ibv_modify_srq(far.srq, &attr, IBV_SRQ_LIMIT), 0);
    for (int id = 0; id < 4; id++) {
        EXPECT(post_send(&near, id, 8), 0);
        EXPECT_END(far.receives, id, IBV_WC_SUCCESS);
        if (id == 1) {
            struct ibv_async_event event = next_event(&far);
            EXPECT(event.event_type, IBV_EVENT_SRQ_LIMIT_REACHED);
            EXPECT(event.element.srq == far.srq, true);
        }
        EXPECT(is_readable(far.context->async_fd, 50), false);
    }
    EXPECT(ibv_query_srq(far.srq, &attr), 0);
    EXPECT(attr.srq_limit, 0);
}

CASE(a_shared_queues_receives_outlive_a_pair)
{
    connect_with_shared_receives(1);
    REQUIRE(ibv_destroy_srq(far.srq) == EBUSY);
    EXPECT(to_state(&far, IBV_QPS_ERR), 0);
    EXPECT(stays_empty(far.receives), true);
    EXPECT(ibv_destroy_qp(far.qp), 0);
    EXPECT(ibv_destroy_qp(near.qp), 0);
    near.qp = far.qp = NULL;
    connect_both();
    EXPECT(post_send(&near, 1, 8), 0);
    EXPECT_END(far.receives, 0, IBV_WC_SUCCESS);
}

/* Soft-RoCE raises no event. */
OURS(a_pair_on_a_shared_queue_says_when_it_has_taken_its_last_receive)
{
    connect_with_shared_receives(1);
    EXPECT(to_state(&far, IBV_QPS_ERR), 0);
    struct ibv_async_event event = next_event(&far);
    EXPECT(event.event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
    EXPECT(event.element.qp == far.qp, true);
}

static void write_with_a_wrong_key(void)
{
    struct ibv_sge local = span(&near, 0, 8);
    struct ibv_send_wr wr = request(1, IBV_WR_RDMA_WRITE, &local);
    wr.wr.rdma.rkey ^= 0x5a5a00;
    EXPECT(post(&near, wr), 0);
    EXPECT_END(near.sends, 1, IBV_WC_REM_ACCESS_ERR);
}

CASE(a_refused_access_puts_the_target_in_the_error_state)
{
    connect_both();
    EXPECT(post_receive(&far, 2, span(&far, 0, 8)), 0);
    write_with_a_wrong_key();
    struct ibv_wc wc = next_completion(far.receives);
    EXPECT(wc.wr_id, 2);
    EXPECT(wc.status, IBV_WC_WR_FLUSH_ERR);
    EXPECT(state_of(&far), IBV_QPS_ERR);
}

/* Soft-RoCE raises no event. */
OURS(a_refused_access_is_an_event_at_the_target)
{
    connect_both();
    write_with_a_wrong_key();
    struct ibv_async_event event = next_event(&far);
    EXPECT(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
    EXPECT(event.element.qp == far.qp, true);
}

void kill_the_daemon(void)
{
    const char *daemon = getenv("CONTRACT_DAEMON_PID");
    pid_t pid = daemon ? (pid_t)strtol(daemon, NULL, 10) : 0;
    connect_both();
    struct ibv_srq_init_attr shared = {.attr = {.max_wr = DEPTH, .max_sge = 1}};
    struct end sharer = {.pd = near.pd, .shape = near.shape};
    REQUIRE(sharer.srq = ibv_create_srq(near.pd, &shared));
    create_pair(&sharer);
    EXPECT(post_receive(&near, 1, span(&near, 0, 8)), 0);
    EXPECT(post_send(&near, 2, 8), 0);
    EXPECT(ibv_req_notify_cq(near.receives, 0), 0);
    REQUIRE(pid > 1 && kill(pid, SIGKILL) == 0);
    EXPECT(next_event(&near).event_type, IBV_EVENT_DEVICE_FATAL);
    EXPECT(to_state(&sharer, IBV_QPS_ERR), 0);
    struct ibv_async_event event = next_event(&near);
    EXPECT(event.event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
    EXPECT(event.element.qp == sharer.qp, true);
    EXPECT(ibv_destroy_qp(sharer.qp), 0);
    EXPECT(ibv_destroy_srq(sharer.srq), 0);
    expect_notice(&near);
    EXPECT_END(near.receives, 1, IBV_WC_WR_FLUSH_ERR);
    EXPECT_END(near.sends, 2, IBV_WC_WR_FLUSH_ERR);
    EXPECT(ibv_create_qp(near.pd, &near.shape) == NULL, true);
}
