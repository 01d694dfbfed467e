/*
 * A stand-in for CUDA's driver interface, as far as the load test uses it. Its speeds are those of an H100. Memory
 * holds one repeated word, and the events' clock advances by what the work would take.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef unsigned int u32;

enum { OK, INVALID, NOT_INITIALISED = 3, NO_DEVICE = 100, ECC_UNCORRECTABLE = 214, UNKNOWN = 999 };

static char gpu[128];
static double clock_ms;

static char *read_value(const char *name, char text[static 64])
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", gpu, name);
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%63s", text) != 1)
        *text = '\0';
    if (file)
        fclose(file);
    return text;
}

static double value(const char *name) { return atof(read_value(name, (char[64]){0})); }
static int takes(double amount, double per_second) { clock_ms += 1000 * amount / per_second; return *gpu ? OK : NOT_INITIALISED; }

int cuInit(u32 flags)
{
    const char *wanted = getenv("CUDA_VISIBLE_DEVICES");
    glob_t found = {0};

    glob("/run/standins/driver/*:*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        strcpy(gpu, found.gl_pathv[i]);
        if (!wanted || !strcmp(wanted, read_value("uuid", (char[64]){0})))
            return value("lost") ? UNKNOWN : OK;
    }
    *gpu = '\0';
    return NO_DEVICE;
}

int cuDevicePrimaryCtxRetain(void **out, int device)
{
    char path[256];
    snprintf(path, sizeof path, "%s/processes/%d", gpu, getpid());
    FILE *file = fopen(path, "w");
    if (!file)
        return NOT_INITIALISED;
    fprintf(file, "%d %ld000000\n", 1500 << 20, time(NULL));
    fclose(file);
    usleep(200000);
    return value("ecc_uncorrected") ? ECC_UNCORRECTABLE : OK;
}

int cuDeviceGet(int *out, int index) { *out = 0; return index ? INVALID : OK; }
int cuCtxSetCurrent(void *context) { return OK; }
int cuMemAllocHost_v2(void **out, size_t size) { *out = calloc(size, 1); return OK; }
int cuMemAlloc_v2(u32 **out, size_t size) { *out = aligned_alloc(size, size); **out = 0; return OK; }
int cuMemsetD32_v2(u32 *to, u32 word, size_t count) { *to = word; return OK; }
int cuMemcpyHtoDAsync_v2(u32 *to, u32 *from, size_t size, void *stream) { *to = *from; return takes(size, value("lanes") * 3.4e9); }
int cuMemcpyDtoHAsync_v2(u32 *to, u32 *from, size_t size, void *stream) { *to = *from; return takes(size, value("lanes") * 3.4e9); }
int cuMemcpyDtoDAsync_v2(u32 *to, u32 *from, size_t size, void *stream) { *to = *from; return takes(2 * size, 3e12); }

int cuMemcpyDtoH_v2(u32 *to, size_t from, size_t size)
{
    u32 word = *(u32 *)(from & ~((512ul << 20) - 1)); /* at the start of the allocation */

    for (size_t i = 0; i < size / 4 && to[size / 4 - 1] != word; i++)
        to[i] = word;
    return OK;
}

int cuEventCreate(double **out, u32 flags) { *out = malloc(sizeof **out); return OK; }
int cuEventRecord(double *event, void *stream) { *event = clock_ms; return OK; }
int cuEventSynchronize(double *event) { return OK; }
int cuEventElapsedTime(float *out, double *start, double *end) { *out = *end - *start; return OK; }
int cuModuleLoadData(const char **out, const char *text) { *out = text; return strstr(text, ".entry") ? OK : INVALID; }
int cuModuleGetFunction(const char **out, const char *module, const char *name) { *out = module; return OK; }

int cuLaunchKernel(void *kernel, u32 blocks, u32 y, u32 z, u32 threads, u32 ty, u32 tz, u32 shared, void *stream, float ***arguments, void *extra)
{
    **arguments[0] = 8 * (1 << 20) + 28 + value("wrong_sums");
    return takes(2.0 * blocks * threads * 8 * (1 << 20), 6.43e13);
}
