/* A stand-in for the CUDA 12 runtime, which others only link to. */
int cudaGetDevice(int *device) { return *device = 0; }
