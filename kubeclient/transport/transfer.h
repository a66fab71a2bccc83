/* A request seen through to its end: it waits for credentials, is sent again where that is safe,
 * and hands over its body a little at a time. Everything that leaves the process passes here. */
#pragma once

#include "kubeclient/transport/round_trip.h"

/* With no fallback to application/json: a server that cannot oblige must not send Secrets whole. */
#define KUBE_ACCEPT_METADATA "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
#define KUBE_ACCEPT_METADATA_LIST "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

#define KUBE_WRITE_IN_DOUBT                                                                        \
    "the write was sent but not confirmed, so look at the object before trying again: "

typedef struct {
    KubeReply reply; /* `body` is set only on failure */
    bool abandoned;  /* a watch was cut short on purpose, and should simply be opened again */
    int retry_after; /* seconds; negative if not given */
} KubeOutcome;

/* Each may free the transfer. */
typedef struct {
    /* The server said yes. A KUBE_FOR_REPLY that breaks off may be opened again, from the start. */
    void (*opened)(void *data);
    void (*received)(const char *bytes, size_t length, void *data);
    void (*ended)(const KubeOutcome *outcome, void *data);
} KubeTransferHandler;

typedef struct KubeTransfer KubeTransfer;

/* Copies `spec`, and borrows `handler`. */
KubeTransfer *kube_transfer_new(KubeClient *client, const KubeTransferSpec *spec,
                                const KubeTransferHandler *handler, void *data);
void kube_transfer_free(KubeTransfer *transfer);

/* The steady time of the last sign that its connection was alive; 0 if there was none. */
gint64 kube_transfer_heard(const KubeTransfer *transfer);

/* Some transfer may have work to do. */
void kube_transfers_wake(KubeClient *client);
