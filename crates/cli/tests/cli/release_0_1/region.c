/* Says where its one region ran. Only a device with memory of its own leaves `copied` at 0. */
#include <openacc.h>
#include <stdio.h>

int main(void)
{
    int copied[1] = {0};
#pragma acc parallel copyin(copied)
    copied[0] = 1;
    printf("%s %d\n", copied[0] ? "host" : "device", acc_get_device_num(acc_get_device_type()));
}
