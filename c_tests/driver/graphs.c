/* Regions and copies that the program captures into a CUDA graph, and replays between other work. */
#include <openacc.h>

#include "probe.h"
#include "regions.h"

enum { COUNT = 1024, ROWS = 200, QUEUE = 1, REPLAYS = 3 };

static double field[ROWS][COUNT];

static CUstream stream_of_the_queue(void)
{
    acc_copyin(field, sizeof field);
    increase(field[0], COUNT, 0, QUEUE);
    acc_wait(QUEUE);
    return acc_get_cuda_stream(QUEUE);
}

static CUgraphExec capture(CUstream stream, void (*work)(void))
{
    CUgraph graph;
    CUgraphExec runnable;
    CUDA(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    work();
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    return runnable;
}

/* Uses every cached argument, staging buffer and small block many times over. */
static void other_work(void)
{
    for (int round = 0; round < 5 * ROWS; round++) {
        double zeros[8] = {0}, *row = field[round % ROWS];
#pragma acc parallel loop present(row[0 : COUNT]) copyin(zeros) async(QUEUE)
        for (int i = 0; i < COUNT; i++)
            row[i] += zeros[i % 8];
        increase(row, COUNT, 0, QUEUE);
    }
}

static void replay(CUgraphExec graph, CUstream stream)
{
    for (int round = 0; round < REPLAYS; round++) {
        other_work();
        CUDA(cuGraphLaunch(graph, stream));
    }
    acc_wait_all();
    acc_update_self(field, sizeof field);
}

static void add_to_each_row(void)
{
    for (int row = 0; row < ROWS; row++)
        increase(field[row], COUNT, row + 1, QUEUE);
}

static void check_rows_are_replayed(CUstream stream)
{
    replay(capture(stream, add_to_each_row), stream);
    for (int row = 0; row < ROWS; row++)
        check_all(field[row], COUNT, REPLAYS * (row + 1));
}

CASE(each_launch_keeps_its_arguments)
{
    check_rows_are_replayed(stream_of_the_queue());
}

CASE(so_it_does_with_no_optimiser) // ENV ACC_RS_OPTIMIZE=0
{
    check_rows_are_replayed(stream_of_the_queue());
}

CASE(watching_does_not_spoil_a_capture) // ENV ACC_RS_PROFILE=1 ACC_RS_SYNCHRONOUS=1 ACC_RS_POOL_LIMIT=0
{
    check_rows_are_replayed(stream_of_the_queue());
}

CASE(a_lent_stream_can_be_captured_at_its_first_use)
{
    CUstream stream;
    acc_copyin(field, sizeof field);
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    acc_set_cuda_stream(QUEUE, stream);
    check_rows_are_replayed(stream);
    acc_shutdown(acc_device_nvidia);
}

static void add_through_scratch(void)
{
    static double scratch[COUNT];
    double terms[2] = {2, 3}, *row = field[0];
#pragma acc enter data create(scratch) async(QUEUE)
#pragma acc parallel loop present(scratch) copyin(terms) async(QUEUE)
    for (int i = 0; i < COUNT; i++)
        scratch[i] = terms[i % 2] + terms[1 - i % 2];
#pragma acc parallel loop present(scratch, row[0 : COUNT]) async(QUEUE)
    for (int i = 0; i < COUNT; i++)
        row[i] += scratch[i];
#pragma acc exit data delete(scratch) async(QUEUE)
}

CASE(a_graph_keeps_the_memory_that_it_was_given)
{
    static double later[COUNT];
    CUstream stream = stream_of_the_queue();
    CUgraphExec graph = capture(stream, add_through_scratch);
    acc_wait(QUEUE);
    acc_copyin(later, sizeof later);
    replay(graph, stream);
    acc_copyout(later, sizeof later);
    check_all(field[0], COUNT, REPLAYS * 5);
    check_all(later, COUNT, 0);
}

static void round_trip(void)
{
#pragma acc update device(field[0 : 1]) async(QUEUE)
    increase(field[0], COUNT, 1, QUEUE);
#pragma acc update self(field[0 : 1]) async(QUEUE)
}

CASE(captured_updates_copy_at_each_replay)
{
    CUstream stream = stream_of_the_queue();
    CUgraphExec graph = capture(stream, round_trip);
    for (int value = 10; value <= 30; value += 10) {
        assign_on_host(field[0], COUNT, value);
        CUDA(cuGraphLaunch(graph, stream));
        acc_wait(QUEUE);
        check_all(field[0], COUNT, value + 1);
    }
}

static void fork_and_join(void)
{
    increase(field[0], COUNT, 1, QUEUE);
    acc_wait_async(QUEUE, QUEUE + 1);
    increase(field[1], COUNT, 2, QUEUE + 1);
    acc_wait_async(QUEUE + 1, QUEUE);
}

CASE(a_capture_spreads_to_the_queues_that_wait_for_it)
{
    CUstream stream = stream_of_the_queue();
    replay(capture(stream, fork_and_join), stream);
    check_all(field[0], COUNT, REPLAYS * 1);
    check_all(field[1], COUNT, REPLAYS * 2);
}

static void reduce_to_a_local(void)
{
    double sum = 0, *row = field[0];
#pragma acc parallel loop present(row[0 : COUNT]) reduction(+ : sum) async(QUEUE)
    for (int i = 0; i < COUNT; i++)
        sum += row[i];
}

CASE(a_result_for_a_frame_that_may_be_gone_is_refused) // FAILS "copies back the local scalar" "data construct"
{
    capture(stream_of_the_queue(), reduce_to_a_local);
}
