#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "system/posix.h"

enum { PATH_BYTES = 1024 };

static int least(int a, int b) {
    return a < b ? a : b;
}

/* The file's first two numbers. What is absent, or a word such as "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[2 * PATH_BYTES], line[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

/* Version 2 has the quota and its period in one file, and version 1 in two. */
static int quota_of_group(const char *folder, bool is_version_2) {
    long long first[2], second[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", first);
    if (!is_version_2)
        read_numbers(folder, "cpu.cfs_period_us", second);
    long long quota = first[0], period = is_version_2 ? first[1] : second[0];
    if (quota <= 0 || period <= 0 || quota / period >= INT_MAX)
        return INT_MAX;
    return (int)((quota - 1) / period + 1);
}

/* A container may see its own group as the root, so folders on the way need not exist. */
static int quota_of_lineage(const char *root, const char *group, bool is_version_2) {
    char folder[PATH_BYTES];
    snprintf(folder, sizeof folder, "%s%s%s", root, is_version_2 ? "" : "/cpu", group);
    int quota = INT_MAX;
    for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(root);
         end = strrchr(folder, '/')) {
        *end = '\0';
        quota = least(quota, quota_of_group(folder, is_version_2));
    }
    return quota;
}

static bool lists_cpu(char *controllers) {
    char *rest;
    for (char *each = strtok_r(controllers, ",", &rest); each; each = strtok_r(NULL, ",", &rest))
        if (strcmp(each, "cpu") == 0)
            return true;
    return false;
}

/* Each line is NUMBER:CONTROLLERS:GROUP, and that of version 2 names no controllers. */
int kf_processor_quota(const char *memberships, const char *root) {
    FILE *file = fopen(memberships, "re");
    int quota = INT_MAX;
    for (char line[PATH_BYTES / 2]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        bool is_version_2 = *controllers == '\0';
        if (is_version_2 || lists_cpu(controllers))
            quota = least(quota, quota_of_lineage(root, group, is_version_2));
    }
    if (file)
        fclose(file);
    return quota;
}

static int own_quota;

static void find_own_quota(void) {
    own_quota = kf_processor_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

static int allowed_processors(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* The quota is read once, since that takes longer than a small prediction does. */
int kf_usable_processors(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_quota);
    return least(allowed_processors(), own_quota);
}

bool kf_os_sync(int file) {
    return fsync(file) == 0;
}

kf_mask kf_os_copy_access_list(const char *like, int file, bool is_folder) {
    static const char NAME[] = "system.posix_acl_access";
    enum { MOST_ENTRIES = 508 }; /* what a block of ext4 holds */
    struct {
        uint32_t version;
        struct {
            uint16_t tag, permissions;
            uint32_t id;
        } entry[MOST_ENTRIES];
    } list;
    ssize_t size = getxattr(like, NAME, &list, sizeof list);
    bool has_list = size > 0 || (size < 0 && errno == ERANGE);
    /* Granting the mode settles the entries of the owner, the mask and the others. */
    for (ssize_t i = 0; is_folder && i < size / (ssize_t)sizeof *list.entry; i++)
        list.entry[i].permissions =
            (uint16_t)kf_permissions_in_folder(list.entry[i].permissions, false);
    if (size > 0 && fsetxattr(file, NAME, &list, (size_t)size, 0) == 0)
        return KF_MASK_COPIED;
    fremovexattr(file, NAME); /* which the folder may have handed down */
    return has_list ? KF_MASK_LOST : KF_NO_MASK;
}
