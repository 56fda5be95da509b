/* MPI sends and receives managed memory. */
#include <mpi.h>
#include <stdlib.h>

#include "check.h"

CASE(ranks_swap_what_their_regions_wrote)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int count = 10; count <= 1000000; count *= 10) {
        int *own = malloc(count * sizeof *own), *other = malloc(count * sizeof *other);
#pragma acc parallel loop
        for (int i = 0; i < count; i++)
            own[i] = i + rank;
        MPI_Sendrecv(own, count, MPI_INT, 1 - rank, 0, other, count, MPI_INT, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma acc parallel loop
        for (int i = 0; i < count; i++)
            own[i] += other[i];
        CHECK_EQ(own[count - 1], 2 * count - 1);
        free(own);
        free(other);
    }
    MPI_Finalize();
}
