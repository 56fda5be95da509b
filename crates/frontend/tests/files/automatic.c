void sweep(float *restrict a, int n)
{
#pragma acc parallel num_workers(4) present(a[0:64 * n])
    {
#pragma acc loop auto
        for (int j = 0; j < n; j++)
#pragma acc loop auto
            for (int i = 0; i < 64; i++) a[64 * j + i] = i;
    }
#pragma acc parallel num_workers(4) present(a[0:n])
    {
#pragma acc loop auto
        for (int j = 1; j < n; j++) a[j] = a[j - 1];
    }
}
