#include "util/os.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#ifdef HAVE_SYS_PRCTL_H
#include <sys/prctl.h>
#endif

#ifdef STATIC_BINARY
static const bool is_static = true;
#else
static const bool is_static = false;
#endif

bool os_random(void *out, gsize size)
{
#ifdef HAVE_GETRANDOM
    return getrandom(out, size, 0) == (gssize)size;
#else
    return getentropy(out, size) == 0;
#endif
}

void os_wipe(void *memory, gsize size)
{
#ifdef HAVE_EXPLICIT_BZERO
    explicit_bzero(memory, size);
#else
    static void *(*const volatile fill)(void *, int, size_t) = memset;
    fill(memory, 0, size);
#endif
}

gint64 os_uptime(void)
{
#ifdef HAVE_CLOCK_BOOTTIME
    const clockid_t clock = CLOCK_BOOTTIME;
#else
    const clockid_t clock = CLOCK_MONOTONIC; /* On macOS, this one counts sleep. */
#endif
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        return g_get_monotonic_time();
    return (gint64)now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

bool os_lock_byte(int fd, gint64 offset)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = offset, .l_len = 1};
    return !fcntl(fd, F_OFD_SETLK, &range) || (errno != EAGAIN && errno != EACCES);
}

void os_end_with_parent(void)
{
#ifdef HAVE_SYS_PRCTL_H
    prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
}

void os_use_character_set(void)
{
    const char *name = setlocale(LC_CTYPE, "");
    /* musl takes every locale but C for UTF-8, even one whose name says otherwise. */
    if (is_static && name && strchr(name, '.') && !strcasestr(name, ".utf"))
        setlocale(LC_CTYPE, "C");
}

const char *os_ca_file(void)
{
    static const char *const files[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Alpine */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* Red Hat, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem",
    };
    const char *chosen = g_getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return chosen;
    for (gsize i = 0; is_static && i < G_N_ELEMENTS(files); i++) {
        if (access(files[i], R_OK) == 0)
            return files[i];
    }
    return NULL;
}

GTimeZone *os_time_zone(void)
{
    static GTimeZone *zone;
    /* GLib passes over an /etc/localtime that is a copy, as in a container, and not a link. */
    if (!zone && !g_getenv("TZ"))
        zone = g_time_zone_new_identifier("/etc/localtime");
    if (!zone)
        zone = g_time_zone_new_local();
    return zone;
}
