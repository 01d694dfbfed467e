/* A stand-in for the CUDA 13 runtime, which others only link to. */
int cudaGetDevice(int *device) { return *device = 0; }
