/* An Ingress or an HTTPRoute, reduced to the Services that it sends traffic to. */
#pragma once

#include "model/store/store.h"

#define INDEX_ROUTES "routes" /* By the name of each Service. */

/* The strings are interned. */
typedef struct {
    char *namespace;
    char *service;
    int port;        /* 0 if the port is given by name, or not at all. */
    char *port_name; /* Or NULL. */
} RouteBackend;

typedef struct {
    Object meta;
    GPtrArray *backends; /* RouteBackend */
    Time configured;     /* The latest time at which the backends can have been written. */
} Route;
