/* What posix.c needs from linux.c or macos.c. */
#ifndef KF_SYSTEM_POSIX_H
#define KF_SYSTEM_POSIX_H

#include "system/system.h"

/* Has the disk itself store the file. */
bool kf_os_sync(int file);

/* Where an access list has a mask, the group's bits of the mode are that mask. */
typedef enum { KF_NO_MASK, KF_MASK_COPIED, KF_MASK_LOST } kf_mask;

/* Gives `file` the access list of `like`, and no other. */
kf_mask kf_os_copy_access_list(const char *like, int file, bool is_folder);

/* Whoever may read a model may enter its folder of versions. They may add to it if they may write
 * the model, or replace it. */
static inline unsigned kf_permissions_in_folder(unsigned permissions, bool may_replace) {
    enum { READ = 4, WRITE = 2, ENTER = 1 };
    if (!(permissions & READ))
        return 0;
    return READ | ENTER | (may_replace ? WRITE : permissions & WRITE);
}

/* On Linux: the tightest quota, in processors rounded up, of the control groups that the file
 * `memberships` names and of their parents, all under `root`. INT_MAX if there is none. */
int kf_processor_quota(const char *memberships, const char *root);

#endif
