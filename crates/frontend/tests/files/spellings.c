static double square(double x)
{
    return x * x;
}

double norm(double **rows, int m, int n)
{
    double sum = 0;
#pragma acc set device_num(0)
#pragma acc data region copyin(rows[0:m][0:n])
    {
#pragma acc parallel loop gang vector(128) tile(4, 4)
        for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++)
                sum += square(rows[i][j]);
    }
    return sum;
}
