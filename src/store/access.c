#include "store/access.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char LIST[] = "system.posix_acl_access";

enum { READ = 4, WRITE = 2, ENTER = 1 };

bool kf_access_of(const char *path, kf_access *access) {
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    access->owner = file.st_uid;
    access->group = file.st_gid;
    access->mode = file.st_mode & 07777;
    ssize_t size = getxattr(path, LIST, &access->list, sizeof access->list);
    access->list_bytes = size > 0 ? (size_t)size : 0;
    if (size < 0 && errno == ERANGE) /* the group's bits are the mask of a list that is lost */
        access->mode &= ~(mode_t)S_IRWXG;
    return true;
}

void kf_access_for_writing(kf_access *access) {
    access->mode |= S_IWUSR;
}

static unsigned in_folder(unsigned permissions, bool may_replace) {
    if (!(permissions & READ))
        return 0;
    return READ | ENTER | (may_replace ? WRITE : permissions & WRITE);
}

void kf_access_for_folder(kf_access *access, mode_t parent) {
    bool group_replaces = !(parent & S_ISVTX) && (parent & S_IWGRP);
    bool others_replace = !(parent & S_ISVTX) && (parent & S_IWOTH);
    access->mode = (parent & S_ISGID) | S_IRWXU |
                   in_folder(access->mode >> 3, group_replaces) << 3 |
                   in_folder(access->mode, others_replace);
    /* Granting the mode settles the entries of the owner, the mask and the others. */
    for (size_t i = 0; i < access->list_bytes / sizeof *access->list.entry; i++)
        access->list.entry[i].permissions =
            (uint16_t)in_folder(access->list.entry[i].permissions, false);
}

void kf_access_grant(const kf_access *access, int file) {
    bool has_group = fchown(file, access->owner, access->group) == 0 ||
                     fchown(file, (uid_t)-1, access->group) == 0;
    bool has_list =
        access->list_bytes > 0 && fsetxattr(file, LIST, &access->list, access->list_bytes, 0) == 0;
    if (!has_list)
        fremovexattr(file, LIST); /* which the folder may have handed down */
    /* The group's bits are meant for that group, or as the mask of that list. */
    bool suit = access->list_bytes > 0 ? has_list : has_group;
    mode_t as_others =
        (access->mode & ~(mode_t)S_IRWXG) | (access->mode & access->mode << 3 & S_IRWXG);
    fchmod(file, suit ? access->mode : as_others);
}
