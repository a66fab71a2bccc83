/* Tells a quiet connection from a dead one.
 *
 * Silence is counted in ticks of the main loop, not by the clock, so that a process that was
 * suspended first reads what arrived meanwhile. */
#pragma once

#include "kubeclient/transport/round_trip.h"

/* In ticks of a second. */
#define KUBE_ASK_AFTER 5
#define KUBE_DEAD_AFTER 10
#define KUBE_CONNECT_LIMIT 15
#define KUBE_REPLY_LIMIT 65 /* the server gives up on a request after 60 */

typedef enum { KUBE_WAIT, KUBE_ASK, KUBE_GIVE_UP } KubeVerdict;

/* `can_ask`: there is a way to make the other end answer on this very connection. */
KubeVerdict kube_keepalive_verdict(KubePurpose purpose, bool sent, bool can_ask, int silence);

/* Whether the process has just woken, from the machine's sleep or a suspension, and not yet ticked.
 */
bool kube_keepalive_overslept(const KubeClient *client);

/* Ticks for as long as the client has exchanges. */
void kube_keepalive_start(KubeClient *client);
