// A kernel computes a vector, sends it to a peer and waits for the answer, many times in one
// launch. Then thousands of its threads post writes. examples/cuda/run builds and runs this.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "accel/host.h"

#ifdef __CUDACC__
#define ANYWHERE static __host__ __device__
#else
#define ANYWHERE static
#endif

constexpr unsigned WORDS = 64, DEPTH = 16384, PATIENCE_MS = 10000;
constexpr unsigned BLOCKS = 16, BLOCK_THREADS = 256, WRITES = 1 << 18;

// Each side has one, in a region.
struct Payloads {
    uint32_t out[WORDS], in[WORDS];
    uint64_t table[WRITES];
};

// All that a kernel needs.
struct Side {
    mpxy_queue queue;
    Payloads *payloads;
    uint32_t region, peer_key;
};

// What runs on the device. On the host, one thread stands for all.

ANYWHERE void relax()
{
#ifndef __CUDA_ARCH__
    std::this_thread::yield();
#endif
}

// A barrier for the block, which tells whether all its threads are well.
ANYWHERE bool meet(bool well)
{
#ifdef __CUDA_ARCH__
    return __syncthreads_and(well);
#else
    return well;
#endif
}

ANYWHERE bool post(const Side &side, const mpxy_request &request)
{
    mpxy_result result;
    while ((result = mpxy_post(side.queue, &request)) == MPXY_AGAIN)
        relax();
    return result == MPXY_OK;
}

ANYWHERE bool await_completion(const Side &side)
{
    completion_slot completion;
    mpxy_result result;
    while ((result = mpxy_poll(side.queue, &completion)) == MPXY_AGAIN)
        relax();
    return result == MPXY_OK && completion.status == 0;
}

ANYWHERE bool post_vector(const Side &side, mpxy_opcode opcode, size_t offset)
{
    mpxy_request request = {};
    request.opcode = opcode;
    request.local = {side.region, WORDS * sizeof(uint32_t), offset};
    return post(side, request);
}

// The answer shows that the send has arrived, so that needs no completion.
ANYWHERE bool exchange(const Side &side)
{
    return post_vector(side, MPXY_RECEIVE, offsetof(Payloads, in))
        && post_vector(side, MPXY_SEND, offsetof(Payloads, out)) && await_completion(side);
}

// No two inputs give one output, so a wrong word in any round shows after the last.
ANYWHERE void compute(const uint32_t *in, uint32_t *out, unsigned thread, unsigned threads)
{
    for (unsigned i = thread; i < WORDS; i += threads)
        out[i] = (in[i] ^ in[i] >> 15) * 2654435761U + i;
}

ANYWHERE void converse(const Side &side, unsigned rounds, unsigned thread, unsigned threads)
{
    for (unsigned round = 0; round < rounds; round++) {
        compute(side.payloads->in, side.payloads->out, thread, threads);
        meet(true);
        if (!meet(thread != 0 || exchange(side)))
            return;
    }
}

ANYWHERE void scatter(const Side &side, unsigned pass, unsigned thread, unsigned threads)
{
    mpxy_request write = {};
    write.opcode = MPXY_WRITE;
    write.key = side.peer_key;
    for (unsigned i = thread; i < WRITES; i += threads) {
        side.payloads->table[i] = uint64_t{pass} << 32 | i;
        write.remote_offset = offsetof(Payloads, table) + i * sizeof(uint64_t);
        write.local = {side.region, sizeof(uint64_t), write.remote_offset};
        if (!post(side, write))
            return;
    }
}

// Requests end in order, so an empty write ends after all before it.
ANYWHERE void flush(const Side &side)
{
    mpxy_request write = {};
    write.opcode = MPXY_WRITE;
    write.signalled = true;
    if (post(side, write))
        await_completion(side);
}

// What runs on the host.

static void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "exchange: failed: %s\n", what);
        std::_Exit(1);
    }
}

#define MPXY(call) require((call) == 0, #call)

// The usual way sends from the host, and the other two from a kernel. Each returns when it is done.
struct Launcher {
    void (*usual)(const Side &, unsigned rounds);
    void (*converse)(const Side &, unsigned rounds);
    void (*scatter)(const Side &, unsigned pass);
};

static const Launcher ON_HOST = {
    [](const Side &side, unsigned rounds) {
        uint32_t in[WORDS], out[WORDS];
        for (unsigned round = 0; round < rounds; round++) {
            std::memcpy(in, side.payloads->in, sizeof in);
            compute(in, out, 0, 1);
            std::memcpy(side.payloads->out, out, sizeof out);
            require(exchange(side), "an exchange");
        }
    },
    [](const Side &side, unsigned rounds) { converse(side, rounds, 0, 1); },
    [](const Side &side, unsigned pass) {
        scatter(side, pass, 0, 1);
        flush(side);
    }};

#ifdef __CUDACC__
static void cuda(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

__global__ void compute_kernel(uint32_t *vector)
{
    compute(vector, vector, threadIdx.x, blockDim.x);
}

__global__ void converse_kernel(Side side, unsigned rounds)
{
    converse(side, rounds, threadIdx.x, blockDim.x);
}

__global__ void scatter_kernel(Side side, unsigned pass)
{
    scatter(side, pass, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

static uint32_t *device_vector;
static Side device_side;

template <typename T> static T *map_into_device(T *memory, size_t size)
{
    T *mapped;
    cuda(cudaHostRegister(memory, size, cudaHostRegisterMapped));
    cuda(cudaHostGetDevicePointer(&mapped, memory, 0));
    return mapped;
}

// Kernels keep the cursors in device memory, where atomics are fast. The host lends them meanwhile.
template <typename Launch> static void with_cursors(const Side &side, Launch launch)
{
    cuda(cudaMemcpy(device_side.queue.cursors, side.queue.cursors, sizeof(mpxy_cursors),
                    cudaMemcpyHostToDevice));
    launch();
    cuda(cudaGetLastError());
    cuda(cudaMemcpy(side.queue.cursors, device_side.queue.cursors, sizeof(mpxy_cursors),
                    cudaMemcpyDeviceToHost));
}

static const Launcher ON_DEVICE = {
    [](const Side &side, unsigned rounds) {
        size_t size = sizeof side.payloads->in;
        for (unsigned round = 0; round < rounds; round++) {
            cuda(cudaMemcpyAsync(device_vector, side.payloads->in, size, cudaMemcpyHostToDevice));
            compute_kernel<<<1, WORDS>>>(device_vector);
            cuda(cudaMemcpy(side.payloads->out, device_vector, size, cudaMemcpyDeviceToHost));
            require(exchange(side), "an exchange");
        }
    },
    [](const Side &side, unsigned rounds) {
        with_cursors(side, [=] { converse_kernel<<<1, WORDS>>>(device_side, rounds); });
    },
    [](const Side &side, unsigned pass) {
        with_cursors(side, [=] { scatter_kernel<<<BLOCKS, BLOCK_THREADS>>>(device_side, pass); });
        flush(side);
    }};

static const Launcher &choose_launcher(const Side &side)
{
    cudaDeviceProp device;
    cudaError_t error = cudaGetDeviceProperties(&device, 0);
    if (error != cudaSuccess) {
        std::printf("no GPU (%s): the kernels' bodies run on the host\n",
                    cudaGetErrorString(error));
        return ON_HOST;
    }
    std::printf("on %s\n", device.name);
    device_side = side;
    device_side.payloads = map_into_device(side.payloads, sizeof(Payloads));
    device_side.queue.rings = map_into_device(side.queue.rings, mpxy_rings_size(side.queue));
    cuda(cudaMalloc(&device_side.queue.cursors, sizeof(mpxy_cursors)));
    cuda(cudaMalloc(&device_vector, sizeof side.payloads->in));
    return ON_DEVICE;
}
#else
static const Launcher &choose_launcher(const Side &)
{
    std::printf("no GPU (built without nvcc): the kernels' bodies run on the host\n");
    return ON_HOST;
}
#endif

static void make_answer(const uint32_t *in, uint32_t *out)
{
    for (unsigned i = 0; i < WORDS; i++)
        out[i] = in[(i + 1) % WORDS] + 1;
}

// The peer, for so many rounds. Each receive is posted before the answer that provokes its message.
static void answer(const Side &side, unsigned rounds)
{
    bool well = post_vector(side, MPXY_RECEIVE, offsetof(Payloads, in));
    for (unsigned left = rounds; well && left > 0; left--) {
        require(await_completion(side), "the peer's receive");
        make_answer(side.payloads->in, side.payloads->out);
        well = (left == 1 || post_vector(side, MPXY_RECEIVE, offsetof(Payloads, in)))
            && post_vector(side, MPXY_SEND, offsetof(Payloads, out));
    }
    require(well, "the peer's posts");
}

template <typename Work> static double seconds_for(Work work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

static double round_trip_us(void (*way)(const Side &, unsigned), const Side &near, const Side &far,
                            unsigned rounds)
{
    uint32_t expected[WORDS], sent[WORDS];
    std::memcpy(expected, near.payloads->in, sizeof expected);
    for (unsigned round = 0; round < rounds; round++) {
        compute(expected, sent, 0, 1);
        make_answer(sent, expected);
    }
    std::thread peer(answer, far, rounds);
    double seconds = seconds_for([&] { way(near, rounds); });
    require(std::memcmp(expected, near.payloads->in, sizeof expected) == 0, "the last answer");
    peer.join();
    return seconds / rounds * 1e6;
}

static double posts_a_second(const Launcher &launcher, const Side &near, const Side &far,
                             unsigned pass)
{
    double seconds = seconds_for([&] { launcher.scatter(near, pass); });
    for (unsigned i = 0; i < WRITES; i++)
        require(far.payloads->table[i] == (uint64_t{pass} << 32 | i), "the peer's table");
    return WRITES / seconds;
}

static Side open_side(mpxy_connection **connection, uint32_t *key)
{
    mpxy_region region;
    MPXY(mpxy_open(connection, DEPTH));
    MPXY(mpxy_share(*connection, sizeof(Payloads), MPXY_PEER_WRITES, &region));
    *key = region.key;
    return {mpxy_handle(*connection), static_cast<Payloads *>(region.base), region.id, 0};
}

int main(int count, char **arguments)
{
    int rounds = count > 1 ? std::atoi(arguments[1]) : 50000;
    require(rounds > 0, "the argument is a number of rounds");

    // Both ends are in this process. Between two, the keys would travel in a message.
    mpxy_connection *dialler, *acceptor;
    uint32_t near_key, far_key;
    Side near = open_side(&dialler, &near_key), far = open_side(&acceptor, &far_key);
    near.peer_key = far_key;
    uint16_t port = 0;
    MPXY(mpxy_listen(acceptor, &port));
    std::thread accepting([=] { MPXY(mpxy_accept(acceptor, PATIENCE_MS)); });
    MPXY(mpxy_connect(dialler, nullptr, 0, port, PATIENCE_MS));
    accepting.join();

    // Only the last pass is shown, as the daemon's JVM compiles during the others.
    const Launcher &launcher = choose_launcher(near);
    double usual = 0, direct = 0, rate = 0;
    for (unsigned pass = 1; pass <= 3; pass++) {
        usual = round_trip_us(launcher.usual, near, far, rounds);
        direct = round_trip_us(launcher.converse, near, far, rounds);
        rate = posts_a_second(launcher, near, far, pass);
    }
    std::printf("round trip, sent by the host:   %.1f us\n", usual);
    std::printf("round trip, sent by the kernel: %.1f us\n", direct);
    std::printf("posts from one kernel:          %.2f million a second\n", rate / 1e6);
    std::printf("all data checked\n");
    MPXY(mpxy_close(dialler, PATIENCE_MS));
#ifdef __CUDACC__
    if (&launcher == &ON_DEVICE) {
        cuda(cudaHostUnregister(near.queue.rings));
        cuda(cudaHostUnregister(near.payloads));
    }
#endif
    mpxy_free(dialler);
    mpxy_free(acceptor);
}
