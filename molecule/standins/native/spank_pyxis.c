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

static char *image;

static int on_image(int value, const char *text, int remote)
{
    image = strdup(text);
    return 0;
}

int slurm_spank_init(void *spank, int argc, char **argv)
{
    static struct option option = {"container-image", "PATH", "[pyxis] the image to use", 1, 0, on_image};
    return spank_option_register(spank, &option);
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

    if (!image)
        return 0;
    setenv("IMAGE", image, 1);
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
