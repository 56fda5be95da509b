template <typename T> struct Field {
    T *values;
    int size;

    void enter()
    {
#pragma acc enter data copyin(this) create(values[0:size])
    }

    void add_to(T &total) const
    {
#pragma acc parallel loop reduction(+ : total) present(values)
        for (int i = 0; i < size; i++)
            total += values[i];
    }
};
