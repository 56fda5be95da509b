/* A shared library that knows nothing of OpenACC. */
void add_in_library(int *values, int count, int amount)
{
#pragma omp target teams distribute parallel for simd map(tofrom: values[0:count])
    for (int i = 0; i < count; i++)
        values[i] += amount;
}
