/* A stand-in for NCCL. It knows only its version, which a test can choose. */
#include <stdlib.h>

int ncclGetVersion(int *code)
{
    *code = atoi(getenv("STANDIN_NCCL") ? getenv("STANDIN_NCCL") : "23004");
    return 0;
}
