/*
 * A stand-in for pyxis. Like it, this enters the container in task_init, and then lays the image's variables over the
 * job's. An image is a directory. The few declarations of spank.h are repeated, so that the host needs no Slurm.
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

struct option { const char *name, *argument, *usage; int has_argument, value; int (*call)(int, const char *, int); };
int spank_option_register(void *spank, struct option *option);
int spank_setenv(void *spank, const char *name, const char *value, int overwrite);
int unshare(int flags);

const char plugin_name[] = "pyxis", plugin_type[] = "spank";
const unsigned int plugin_version = SLURM_VERSION, spank_plugin_version = 1;

enum { IMAGE, NAME, MOUNTS, IGNORED };
static char *given[IGNORED + 1];

static int on_option(int which, const char *text, int remote)
{
    given[which] = text ? strdup(text) : NULL;
    return 0;
}

int slurm_spank_init(void *spank, int argc, char **argv)
{
    static struct option options[] = {
        {"container-image", "PATH", "[pyxis] the image to use", 1, IMAGE, on_option},
        {"container-name", "NAME", "[pyxis] a container that later steps use again", 1, NAME, on_option},
        {"container-mounts", "SRC:DST[,SRC:DST]", "[pyxis] bind mounts", 1, MOUNTS, on_option},
        {"no-container-mount-home", NULL, "[pyxis] do not mount the home directory", 0, IGNORED, on_option},
        {"container-writable", NULL, "[pyxis] make the container writable", 0, IGNORED, on_option},
    };

    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        spank_option_register(spank, &options[i]);
    return 0;
}

static int write_file(const char *path, const char *format, unsigned id)
{
    int file = open(path, O_WRONLY);
    return file < 0 || dprintf(file, format, id) < 0 || close(file);
}

int slurm_spank_task_init(void *spank, int argc, char **argv)
{
    char root[4096], line[4096], *equals;
    unsigned uid = getuid(), gid = getgid();
    FILE *file;

    if (!given[IMAGE])
        return 0;
    setenv("IMAGE", given[IMAGE], 1);
    if (given[NAME])
        setenv("NAME", given[NAME], 1);
    if (given[MOUNTS])
        setenv("MOUNTS", given[MOUNTS], 1);
    if (!(file = popen("/usr/bin/enroot create \"$IMAGE\"", "r")) || fscanf(file, "%4095s", root) != 1)
        return -1;
    pclose(file);
    setenv("ROOT", root, 1);
    prctl(PR_SET_DUMPABLE, 1);
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) || write_file("/proc/self/setgroups", "deny", 0) ||
        write_file("/proc/self/uid_map", "0 %u 1", uid) || write_file("/proc/self/gid_map", "0 %u 1", gid) ||
        system("/usr/bin/enroot start \"$ROOT\"") || chroot(root) || chdir("/")) {
        perror("pyxis: couldn't start container");
        return -1;
    }
    for (file = fopen("/etc/environment", "r"); file && fgets(line, sizeof line, file);)
        if ((equals = strchr(line, '='))) {
            *equals++ = '\0';
            equals[strcspn(equals, "\n")] = '\0';
            spank_setenv(spank, line, equals, 1);
        }
    return 0;
}
