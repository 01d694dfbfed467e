/* A stand-in for NCCL Inspector 2.30, built for CUDA 12. The nccl-app stand-in loads it and does its work. */
/* needs libcudart.so.12 */
const char *ncclProfiler_v5[] = {"Inspector", "NCCL_INSPECTOR_ENABLE_P2P"};
