/* A stand-in for NVML. It answers from the files of standins/driver.py. A handle is the GPU's PCI address. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define STATE "/run/standins/driver"

typedef unsigned int u32;
typedef unsigned long long u64;
typedef const char *gpu_t;

enum { OK, UNINITIALIZED, INVALID, NOT_SUPPORTED, NO_PERMISSION, NOT_FOUND = 6, TOO_SMALL, NOT_LOADED = 9, TIMEOUT };
enum { LOST = 15, MISMATCH = 18, WRONG_VERSION = 25, DEPRECATED, MAX_PROCESSES = 4000 };

struct pci { char legacy[16]; u32 domain, bus, device, id, subsystem; char address[32]; };
struct process { u32 pid; u64 memory; u32 gpu_instance, compute_instance; };
struct field { u32 id, scope; long long time, latency; u32 type, status; u64 value; };
struct fabric { u32 version; char cluster[16]; u32 status, clique, state, health; };
struct stats { u32 use, memory_use; u64 memory, ms, started_us; u32 running, spare[5]; };

static char addresses[16][16];
static u32 count, initialised;

static FILE *open_value(gpu_t gpu, const char *name, const char *mode)
{
    char path[256];
    snprintf(path, sizeof path, STATE "/%s/%s", gpu, name);
    return fopen(path, mode);
}

static int text(gpu_t gpu, const char *name, char *out, u32 size)
{
    FILE *file = open_value(gpu, name, "r");
    int found = file && fgets(out, size, file);
    if (file)
        fclose(file);
    out[found ? strcspn(out, "\n") : 0] = '\0';
    return found ? OK : NOT_FOUND;
}

static u64 number(gpu_t gpu, const char *name)
{
    char value[32];
    text(gpu, name, value, sizeof value);
    return strtoull(value, NULL, 10);
}

static int set(gpu_t gpu, const char *name, u32 value)
{
    FILE *file = geteuid() ? NULL : open_value(gpu, name, "r+");
    if (!file)
        return NO_PERMISSION;
    fprintf(file, "%u\n", value);
    fclose(file);
    return OK;
}

static int condition(gpu_t gpu)
{
    if (!initialised)
        return UNINITIALIZED;
    while (number(gpu, "hang"))
        sleep(1);
    return number(gpu, "lost") ? LOST : OK;
}

#define CALL(name, ...) int nvmlDevice##name(gpu_t gpu, ##__VA_ARGS__)
#define READY do { int status = condition(gpu); if (status) return status; } while (0)
#define GETTER(name, type, value) CALL(name, type *out) { READY; *out = (value); return OK; }

int nvmlInitWithFlags(u32 flags)
{
    struct dirent **entries;
    char device[32], loaded[32], library[4096];
    int found = scandir(STATE, &entries, NULL, alphasort);

    if (found < 0 || text(".", "version", loaded, sizeof loaded))
        return NOT_LOADED;
    if (!realpath("/usr/lib/libnvidia-ml.so.1", library) || !strstr(library, loaded))
        return MISMATCH;
    count = 0;
    for (int i = 0; i < found; i++) {
        if (!strchr(entries[i]->d_name, ':'))
            continue;
        snprintf(device, sizeof device, "/dev/nvidia%llu", number(entries[i]->d_name, "minor"));
        if (access(device, R_OK) == 0) /* a job sees only the GPUs of its cgroup */
            strcpy(addresses[count++], entries[i]->d_name);
    }
    initialised++;
    return OK;
}

int nvmlInit_v2(void) { return nvmlInitWithFlags(0); }
int nvmlShutdown(void) { return initialised ? initialised--, OK : UNINITIALIZED; }
int nvmlSystemGetDriverVersion(char *out, u32 size) { return text(".", "version", out, size); }
int nvmlDeviceGetCount_v2(u32 *out) { *out = count; return initialised ? OK : UNINITIALIZED; }
const char *nvmlErrorString(int status) { return "Unknown Error"; }

int nvmlDeviceGetHandleByIndex_v2(u32 index, gpu_t *out)
{
    return index < count ? condition(*out = addresses[index]) : INVALID;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, gpu_t *out)
{
    for (u32 i = 0; i < count && strlen(address) >= 12; i++)
        if (!strcasecmp(addresses[i], address + strlen(address) - 12))
            return nvmlDeviceGetHandleByIndex_v2(i, out);
    return NOT_FOUND;
}

CALL(GetPciInfo_v3, struct pci *out)
{
    READY;
    sscanf(gpu, "%x:%x:%x", &out->domain, &out->bus, &out->device);
    snprintf(out->address, sizeof out->address, "%08X:%02X:%02X.0", out->domain, out->bus, out->device);
    return OK;
}

static u64 seconds_on(gpu_t gpu, u64 per_second)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return (now.tv_sec - number(gpu, "powered_since")) * per_second + now.tv_usec * per_second / 1000000;
}

CALL(GetUUID, char *out, u32 size) { READY; return text(gpu, "uuid", out, size); }
CALL(GetSerial, char *out, u32 size) { READY; return text(gpu, "serial", out, size); }
CALL(GetName, char *out, u32 size) { READY; return text(gpu, "model", out, size); }
GETTER(GetMinorNumber, u32, number(gpu, "minor"))
GETTER(GetPersistenceMode, u32, number(gpu, "persistence"))
GETTER(GetComputeMode, u32, number(gpu, "compute_mode"))
GETTER(GetCurrentClocksThrottleReasons, u64, number(gpu, "clock_events"))
GETTER(GetTotalEnergyConsumption, u64, seconds_on(gpu, 70000))
GETTER(GetAccountingBufferSize, u32, MAX_PROCESSES)
CALL(GetMigMode, u32 *now, u32 *pending) { READY; *now = *pending = number(gpu, "mig"); return OK; }
CALL(GetEccMode, u32 *now, u32 *next) { READY; *now = number(gpu, "ecc"); *next = number(gpu, "ecc_pending"); return OK; }
CALL(SetEccMode, u32 mode) { READY; return set(gpu, "ecc_pending", mode); }
CALL(SetComputeMode, u32 mode) { READY; return set(gpu, "compute_mode", mode); }
CALL(SetAccountingMode, u32 mode) { READY; return set(gpu, "accounting", mode); }
CALL(ResetGpuLockedClocks) { READY; return set(gpu, "locked_clocks", 0); }
CALL(ResetMemoryLockedClocks) { READY; return NOT_SUPPORTED; }
CALL(ResetApplicationsClocks) { READY; return DEPRECATED; }

CALL(GetViolationStatus, u32 policy, u64 out[2])
{
    READY;
    out[1] = policy == 1 && number(gpu, "clock_events") & 0x60 ? seconds_on(gpu, 900000000) : 0;
    return OK;
}

CALL(GetTotalEccErrors, u32 type, u32 counter, u64 *out)
{
    READY;
    *out = type == 1 ? number(gpu, "ecc_uncorrected") : 7;
    return number(gpu, "ecc") ? OK : NOT_SUPPORTED;
}

CALL(GetRemappedRows, u32 *corrected, u32 *uncorrected, u32 *pending, u32 *failed)
{
    READY;
    *corrected = *pending = 0;
    *uncorrected = *failed = number(gpu, "remap_failed");
    return OK;
}

CALL(GetNvLinkState, u32 link, u32 *out)
{
    READY;
    *out = link >= number(gpu, "nvlinks_down");
    return link < number(gpu, "nvlinks") ? OK : INVALID;
}

CALL(GetFieldValues, int wanted, struct field *fields)
{
    READY;
    for (struct field *field = fields; field < fields + wanted; field++) {
        const char *name = field->id == 230 ? "recovery_action" : field->id == 91 ? "nvlinks" : NULL;
        field->type = 1;
        field->status = name ? OK : NOT_SUPPORTED;
        field->value = name ? number(gpu, name) : 0;
    }
    return OK;
}

CALL(GetGpuFabricInfoV, struct fabric *out)
{
    READY;
    out->status = OK;
    char cluster[40];
    text(gpu, "cluster", cluster, sizeof cluster);
    for (u32 n = 0; n < 16; n++)
        sscanf(cluster + 2 * n, "%2hhx", (unsigned char *)&out->cluster[n]);
    out->clique = number(gpu, "clique");
    out->state = number(gpu, "fabric_state");
    out->health = number(gpu, "fabric_health");
    return out->version == 0x02000024 ? OK : WRONG_VERSION;
}

static int running(u32 pid)
{
    char path[32], target[8];
    snprintf(path, sizeof path, "/proc/%u/exe", pid);
    return readlink(path, target, sizeof target) >= 0 || (geteuid() && access(path, F_OK) && getpgid(pid) > 0);
}

static u32 list_pids(gpu_t gpu, u32 *pids)
{
    char path[256];
    u32 found = 0;
    snprintf(path, sizeof path, STATE "/%s/processes", gpu);
    DIR *directory = opendir(path);
    for (struct dirent *entry; directory && found < MAX_PROCESSES && (entry = readdir(directory));)
        if (atoi(entry->d_name))
            pids[found++] = atoi(entry->d_name);
    if (directory)
        closedir(directory);
    return found;
}

static int read_stats(gpu_t gpu, u32 pid, struct stats *out)
{
    char name[32], value[64];
    snprintf(name, sizeof name, "processes/%u", pid);
    *out = (struct stats){.running = running(pid)};
    text(gpu, name, value, sizeof value);
    return sscanf(value, "%llu %llu", &out->memory, &out->started_us) == 2 ? OK : NOT_FOUND;
}

CALL(GetComputeRunningProcesses_v3, u32 *room, struct process *out)
{
    u32 pids[MAX_PROCESSES], found = 0, size = *room;
    struct stats stats;
    READY;
    for (u32 i = 0, known = list_pids(gpu, pids); i < known; i++)
        if (read_stats(gpu, pids[i], &stats) == OK && (stats.running || number(gpu, "stuck")) && found++ < size)
            out[found - 1] = (struct process){pids[i], stats.memory, ~0u, ~0u};
    *room = found;
    return found > size ? TOO_SMALL : OK;
}

/* As on an H100: a collective that waits keeps the GPU busy, and its memory idle. */
CALL(GetUtilizationRates, u32 out[2])
{
    u32 pids[MAX_PROCESSES], busy = 0, waiting = number(gpu, "processes/waiting");
    READY;
    for (u32 i = 0, known = list_pids(gpu, pids); i < known; i++)
        busy |= running(pids[i]);
    out[0] = 100 * busy;
    out[1] = waiting && running(waiting) ? 0 : 40 * busy;
    return OK;
}

CALL(GetGraphicsRunningProcesses_v3, u32 *room, struct process *out) { READY; *room = 0; return OK; }
CALL(GetMPSComputeRunningProcesses_v3, u32 *room, struct process *out) { READY; *room = 0; return OK; }

CALL(GetAccountingPids, u32 *room, u32 *out)
{
    READY;
    if (!number(gpu, "accounting"))
        return NOT_SUPPORTED;
    *room = list_pids(gpu, out);
    return OK;
}

CALL(GetAccountingStats, u32 pid, struct stats *out)
{
    READY;
    return number(gpu, "accounting") ? read_stats(gpu, pid, out) : NOT_SUPPORTED;
}

CALL(ClearAccountingPids)
{
    u32 pids[MAX_PROCESSES];
    char path[256];
    READY;
    for (u32 i = 0, known = list_pids(gpu, pids); i < known; i++) {
        snprintf(path, sizeof path, STATE "/%s/processes/%u", gpu, pids[i]);
        if (!running(pids[i]))
            unlink(path);
    }
    return geteuid() ? NO_PERMISSION : OK;
}

/* Events. The driver's stand-in counts them for each GPU, and keeps the last. A process that waits holds the GPU. */
struct event { gpu_t gpu; u64 type, data; u32 gpu_instance, compute_instance; };
static struct { gpu_t gpu; u64 types, seen; } watched[16];
static int watched_count;

GETTER(GetSupportedEventTypes, u64, 0xf19f)
int nvmlEventSetCreate(void **out) { watched_count = 0; *out = watched; return initialised ? OK : UNINITIALIZED; }

CALL(RegisterEvents, u64 types, void *events)
{
    char name[32];
    READY;
    snprintf(name, sizeof name, "listeners/%d", getpid());
    FILE *note = open_value(gpu, name, "w");
    if (!note)
        return NO_PERMISSION;
    fclose(note);
    watched[watched_count].gpu = gpu;
    watched[watched_count].types = types;
    watched[watched_count++].seen = number(gpu, "events");
    return OK;
}

int nvmlEventSetWait_v2(void *events, struct event *out, u32 milliseconds)
{
    for (u32 waited = 0; waited < milliseconds; waited += 500, usleep(500000))
        for (int i = 0; i < watched_count; i++) {
            gpu_t gpu = watched[i].gpu;
            u64 now = number(gpu, "events"), before = watched[i].seen;

            watched[i].seen = now;
            if (now != before && number(gpu, "event_type") & watched[i].types) {
                *out = (struct event){gpu, number(gpu, "event_type"), number(gpu, "event_data"), ~0u, ~0u};
                return OK;
            }
        }
    return TIMEOUT;
}
