/* Measures what launches cost in allocations, callbacks and uploads, on the fake driver. */
#ifndef METER_H
#define METER_H

/* Runs `launch` until it is warm. Fails if later ones allocate on the heap or from the driver, queue
   a host callback, or upload more than once each. Returns how often `launch` ran. */
int check_warm_launches(void (*launch)(void));

/* How many copies to a device the fake driver has been asked for. */
int uploads_so_far(void);

#endif
