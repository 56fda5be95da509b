static double total(const double *p, int count)
{
    double sum = 0;
    while (count--) sum += *p++;
    return sum;
}

static int tickets;
struct Ticket {
    int number;
    Ticket() { number = tickets++; }
};

struct Meter {
    double reading;
    double log(double x) { return reading += x; }

    // Each loop here must keep its order.
    void run(double *__restrict a, int n)
    {
        double sum = 0;
#pragma acc kernels deviceptr(a)
        {
            for (int i = 0; i < n; i++) a[i] = total(&a[i], 2);
            for (int i = 0; i < n; i++) { double &same = sum; same += 1; a[i] = sum; }
            for (int i = 0; i < n; i++) { int k = i, *p = &k; *p = i / 2; a[k] += 1; }
            for (int i = 0; i < n; i++) a[i] = log(1.0);
            for (int i = 0; i < n; i++) { Ticket ticket; a[i] = ticket.number; }
        }
    }
};
