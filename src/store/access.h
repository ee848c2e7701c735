/* Who may use a file: its owner, group, mode and access list. What lies beside a model is as open
 * as the model, and no more. */
#ifndef KF_STORE_ACCESS_H
#define KF_STORE_ACCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum { KF_MOST_ACCESS_ENTRIES = 508 }; /* what a block of ext4 holds */

typedef struct {
    uid_t owner;
    gid_t group;
    mode_t mode;
    size_t list_bytes; /* 0 without a list */
    struct {
        uint32_t version;
        struct {
            uint16_t tag, permissions;
            uint32_t id;
        } entry[KF_MOST_ACCESS_ENTRIES];
    } list; /* as Linux hands it over */
} kf_access;

/* Gives false, with errno set, if there is no such file. */
bool kf_access_of(const char *path, kf_access *access);

/* Lets the owner write, even if the model is read-only. */
void kf_access_for_writing(kf_access *access);

/* Whoever may read the file may enter the folder. They may add to it if they may write the file, or
 * replace it in its `parent` folder. */
void kf_access_for_folder(kf_access *access, mode_t parent);

/* Only root may give a file away, and some file systems have no permissions, so this does what it
 * can. The file should have been created for its owner alone. */
void kf_access_grant(const kf_access *access, int file);

#endif
