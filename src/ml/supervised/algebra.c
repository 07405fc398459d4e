#include "ml/supervised/algebra.h"

#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>

/* A job has its own team, and OpenBLAS's threads would make the last digits depend on the machine's cores. */
static void use_one_thread()
{
    openblas_set_num_threads(1);
}

static lapack_int prepared_size(triangle t)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, use_one_thread);
    return (lapack_int)t.size;
}

bool triangle_factor(triangle t)
{
    lapack_int size = prepared_size(t);
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, t.values, size) == 0;
}

void triangle_solve_factored(triangle r, double *values)
{
    lapack_int size = prepared_size(r);
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', size, 1, r.values, size, values, size);
}

void triangle_solve(triangle r, size_t count, double *values)
{
    lapack_int size = prepared_size(r);
    LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'U', 'N', 'N', (lapack_int)count, 1, r.values, size, values, size);
}

void triangle_absorb(triangle r, double *rows, size_t count, size_t stride, double *workspace)
{
    lapack_int size = prepared_size(r), panel = (lapack_int)size_min(r.size, ABSORB_WORKSPACE / 2);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (lapack_int)count, size, 0, panel, r.values, size, rows,
                        (lapack_int)stride, workspace, panel, workspace + (size_t)panel * r.size);
}
