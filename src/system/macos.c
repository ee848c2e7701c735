#include <fcntl.h>
#include <sys/acl.h>
#include <unistd.h>

#include "system/posix.h"

int kf_usable_processors(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* Here fsync leaves the data in the disk's cache. Some file systems know no more than that. */
bool kf_os_sync(int file) {
    return fcntl(file, F_FULLFSYNC) == 0 || fsync(file) == 0;
}

/* These lists have no mask. The right to read a file is that to list a folder. */
kf_mask kf_os_copy_access_list(const char *like, int file, bool is_folder) {
    (void)is_folder;
    acl_t list = acl_get_file(like, ACL_TYPE_EXTENDED);
    list = list ? list : acl_init(0);
    if (list) {
        acl_set_fd_np(file, list, ACL_TYPE_EXTENDED);
        acl_free(list);
    }
    return KF_NO_MASK;
}
