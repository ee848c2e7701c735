/* How many processors this process may use. */
#ifndef KF_BASE_PROCESSORS_H
#define KF_BASE_PROCESSORS_H

/* Those that it may run on, or fewer if its container is given less time than they have. */
int kf_usable_processors(void);

/* The tightest quota, in processors rounded up, of the control groups that the file `memberships`
 * names and of their parents, all under `root`. INT_MAX if there is none. */
int kf_processor_quota(const char *memberships, const char *root);

#endif
