#include "kubeclient/transport/descriptors.h"

#include "kubeclient/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The descriptors that must be free. A name lookup, or a new libwebsockets context, takes several
 * at once. */
#define NEEDED 4

/* Returns errno, or 0. */
static int try_opening(void)
{
    int opened[NEEDED];
    int count = 0;
    while (count < NEEDED && (opened[count] = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0)
        count++;
    int failure = count < NEEDED ? errno : 0;
    while (count > 0)
        close(opened[--count]);
    return failure;
}

bool kube_check_descriptors(GError **error)
{
    int failure = try_opening();
    if (failure == EMFILE)
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                    "too many open files for another connection; raise the limit of %ld with "
                    "`ulimit -n`, or watch fewer namespaces, or all of them with -A",
                    sysconf(_SC_OPEN_MAX));
    else if (failure == ENFILE)
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                    "this machine has too many open files for another connection; close some "
                    "programs");
    return failure != EMFILE && failure != ENFILE;
}
