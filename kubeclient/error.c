#include "kubeclient/error.h"

GQuark kube_error_quark(void)
{
    return g_quark_from_static_string("kube-error");
}
