void shift(double *to, const double *from, int rows, int n)
{
#pragma acc kernels
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < n; j++)
            to[i * n + j] = from[i * n + j] + 1;
}

void scatter(double *restrict to, const int *restrict index, int n)
{
#pragma acc kernels present(to, index)
    for (int i = 0; i < n; i++)
        to[index[i]] = i;
}
