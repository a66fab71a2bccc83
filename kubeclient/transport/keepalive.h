/* Detects dead connections, by probing those that have been silent.
 *
 * Silence is counted in ticks of the main loop, not by the clock, so that a process that was
 * suspended first reads what arrived meanwhile. */
#pragma once

#include "kubeclient/transport/round_trip.h"

/* Limits on silence, in ticks of one second. */
#define KUBE_PROBE_AFTER 5
#define KUBE_DEAD_AFTER 10
#define KUBE_CONNECT_LIMIT 15
#define KUBE_REPLY_LIMIT 65 /* the server gives up on a request after 60 */

typedef enum { KUBE_WAIT, KUBE_SEND_PROBE, KUBE_GIVE_UP } KubeVerdict;

/* Decides what to do after `silence` ticks without data. `can_probe` says whether a probe or a ping
 * can test this round trip's connection. */
KubeVerdict kube_keepalive_verdict(KubePurpose purpose, bool sent, bool can_probe, int silence);

/* Whether the process has just resumed, after a suspension or the machine's sleep, and no tick has
 * run yet. */
bool kube_keepalive_was_suspended(const KubeClient *client);

/* Starts the ticker, which runs for as long as the client has round trips. */
void kube_keepalive_start(KubeClient *client);
